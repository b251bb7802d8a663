"""Whether `features.primary` and `features.exclude` fit the features that were measured."""

from typing import Any

from morphograph.errors import ProblemsError
from morphograph.io.files import write_text
from morphograph.plan.running import running
from morphograph.study.feature_choice import choice_problems
from morphograph.study.feature_table import stored_features

snakemake: Any

with running(snakemake) as job:
    columns = dict(zip(job.params.feature_sets, map(stored_features, snakemake.input.tables), strict=True))
    if problems := list(choice_problems(job.params.choice, columns)):
        raise ProblemsError(problems)
    write_text(snakemake.output.passed, "")
