"""Whether an earlier cohort was measured like this one, and which features the two share."""

import json
from typing import Any

from morphograph.errors import ProblemsError, log
from morphograph.io.files import write_text
from morphograph.plan.running import running
from morphograph.study.conditions import mismatches
from morphograph.study.earlier import (
    CohortFiles,
    about_earlier,
    measurement_of,
    read_qc,
    usable_features,
    usable_problems,
)

snakemake: Any

with running(snakemake) as job:
    told, earlier = job.params, job.params.earlier
    files, own_files = CohortFiles(**told.files), CohortFiles(**told.own_files)
    there, here = earlier.conditions.having_read(read_qc(files.qc)), told.conditions.having_read(read_qc(own_files.qc))
    usable = usable_features(earlier, measurement_of(files), measurement_of(own_files), told.exclude)
    if problems := [*mismatches(there, here)] or [*usable_problems(usable)]:
        raise ProblemsError([about_earlier(earlier.name, text) for text in problems])
    for notice in [*told.notices, *usable.notices]:
        log.warning(notice)
    write_text(snakemake.output.features, json.dumps(usable.features))
