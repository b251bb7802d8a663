"""Which samples are alike, whatever their groups."""

from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np
import pandas as pd

from morphograph.arrays import Array
from morphograph.config.catalogue import MAX_EMBEDDED
from morphograph.config.schema import checked
from morphograph.config.settings import Cluster, Compare, Features, Study
from morphograph.errors import InputError, StrPath
from morphograph.interface.keywords import StudyKeywords, features_of, seed_of, study_of
from morphograph.interface.notices import with_warnings
from morphograph.interface.results import MainTable
from morphograph.interface.tables import Analysed, analysed
from morphograph.interface.working import cores_to_use, long_work
from morphograph.stats import embedding
from morphograph.stats.cohort import make_cohort
from morphograph.stats.subtypes import Subtypes, find_subtypes


class Clusters(MainTable):
    """What `cluster` returns: a row for each sample, and these further tables."""

    _metadata = ["scores", "subtype_summary", "subtype_markers", "subtype_shares", "subtype_tests"]  # noqa: RUF012
    scores: pd.DataFrame
    subtype_summary: pd.DataFrame
    subtype_markers: pd.DataFrame
    subtype_shares: pd.DataFrame
    subtype_tests: pd.DataFrame


@with_warnings
def cluster(
    table: pd.DataFrame,
    sheet: pd.DataFrame | StrPath | None = None,
    *,
    clusters: int | None = None,
    starts: int | None = None,
    features: Mapping[str, Any] | None = None,
    permutations: int | None = None,
    seed: int = 0,
    cores: int | None = None,
    **study: Unpack[StudyKeywords],
) -> Clusters:
    """Embed the samples by t-SNE, cut them into clusters, and look for subtypes that a gap sets apart.

    Clusters are always found, even in noise. Subtypes are not: there is only one unless the data show a gap.

    Parameters
    ----------
    table
        Features, as for `effects`, or a square DataFrame of distances such as `gromov_wasserstein` returns.
    sheet, features
        As for `effects`. A sheet is not needed. With one, clusters are scored against its groups.
    clusters
        How many clusters and subtypes to make. By default there are as many clusters as groups, or without groups the
        number with the best silhouette.
    starts
        The random starts of t-SNE; by default 5, or 2 for over 1,000 samples.
    permutations
        The relabellings behind the tests of the subtypes' shares; by default 999.
    seed
        Seeds the starts and the relabellings.
    cores
        The most threads to use; by default one for each core. The result does not depend on it.
    **study
        The design, as for `effects`.

    Returns
    -------
    pandas.DataFrame
        A row for each sample, in the table's order: `group`, the embedding's `x` and `y`, `cluster` (of the embedding),
        `cluster_direct` (of the features) and `subtype`. Its attributes are the workflow's tables: `scores`
        (clustering.tsv), `subtype_summary`, `subtype_markers`, `subtype_shares` and `subtype_tests`. Distances give
        no subtypes.

    Raises
    ------
    InputError
        For a wrong argument, a mistake in the sheet, fewer than five samples, or no feature that varies.

    Examples
    --------
    >>> import morphograph as mg
    >>> sheet = mg.synthetic_cohort("swc")
    >>> found = mg.cluster(mg.measure_all(sheet, "invariant"), sheet, starts=1)
    >>> found.columns.tolist()
    ['sample', 'group', 'x', 'y', 'cluster', 'cluster_direct', 'subtype']
    >>> found.scores[["method", "clusters"]]
       method  clusters
    0    tsne         3
    1  direct         3
    """
    settings, seed, cores = checked(Cluster, clusters=clusters, starts=starts), seed_of(seed), cores_to_use(cores)
    relabellings, design = checked(Compare, permutations=permutations).permutations, study_of(cluster, study)
    if _is_matrix(table):
        data, matrix = _with_matrix(table, sheet, design, features_of(features))
    else:
        data, matrix = analysed(table, sheet, design, features_of(features)), None
    _check_size(len(data.design), settings)
    subtypes = Subtypes(*(pd.DataFrame() for _ in Subtypes._fields))
    with long_work(2, "Clustering") as bar:
        found = embedding.cluster(make_cohort(data.design, data.numbers), settings, seed, cores, matrix)
        if found.embedding.empty:
            raise InputError("the samples of `table` are all alike, so there is nothing to cluster.")
        bar.update()
        samples = found.embedding
        if matrix is None:
            subtypes = find_subtypes(data.numbers, data.design, settings.clusters, relabellings, seed)
            samples = samples.merge(subtypes.subtypes)
    in_order = samples.set_index("sample").loc[[record.sample for record in data.records]].reset_index()
    return Clusters.of(in_order, scores=found.scores, **subtypes._asdict())


def _check_size(count: int, settings: Cluster) -> None:
    if count < embedding.MIN_SAMPLES:
        raise InputError(f"clustering needs {embedding.MIN_SAMPLES} samples or more, and there are {count}.")
    if settings.clusters and settings.clusters >= count:
        raise InputError(f"`clusters` is {settings.clusters:,}, and must be fewer than the {count:,} samples.")


def _is_matrix(table: Any) -> bool:
    return isinstance(table, pd.DataFrame) and len(table) > 0 and table.index.tolist() == table.columns.tolist()


def _with_matrix(table: pd.DataFrame, sheet: Any, study: Study, choice: Features) -> tuple[Analysed, Array]:
    """The design of a matrix's samples, and the distances in its order."""
    values = table.apply(pd.to_numeric, errors="coerce").to_numpy(float, na_value=np.nan)
    if not (np.isfinite(values).all() and (values >= 0).all() and np.allclose(values, values.T)) or values.trace():
        raise InputError("`table` is square, but distances are symmetric, not negative, and 0 on the diagonal.")
    if len(values) > MAX_EMBEDDED:
        raise InputError(
            f"a matrix of distances may have {MAX_EMBEDDED:,} samples, not {len(values):,}. Take a subset."
        )
    names = pd.DataFrame({"sample": table.index, "row": range(len(table))})
    names.attrs = table.attrs
    data = analysed(names, sheet, study, choice)
    rows = data.numbers.pop("row").to_numpy(int)
    return data, values[np.ix_(rows, rows)]
