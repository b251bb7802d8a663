"""The features of a dataset of kind `table`, which come with its sheet."""

import pandas as pd

from morphograph.io.sheets import number
from morphograph.stats.copies import row_checksums
from morphograph.stats.outliers import with_outliers
from morphograph.study.exclusions import Record
from morphograph.study.quality import PlannedStudy


def given_features(study: PlannedStudy, headings: dict[str, str]) -> tuple[pd.DataFrame, list[Record], PlannedStudy]:
    """The features of the samples that have any, a record of every sample, and the study without those columns.

    `headings` maps the sheet's columns of features to their names.
    """
    columns = {heading: [number(row[column]) for row in study.rows.values()] for column, heading in headings.items()}
    features = pd.DataFrame(columns, index=list(study.rows), dtype=float)
    defined = features.count(axis=1)
    records = [
        Record(name, name, {"features": count}, checksum, "" if count else "has no number in the table. Add its row.")
        for name, count, checksum in zip(study.rows, defined.tolist(), row_checksums(features.to_numpy()), strict=True)
    ]
    rows = {name: {key: cell for key, cell in row.items() if key not in headings} for name, row in study.rows.items()}
    return features[defined > 0], with_outliers(records, features, study.design), study._replace(rows=rows)
