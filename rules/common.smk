# The checked config, and the helpers that all rules share.

import re
import time

from snakemake.settings.types import DeploymentMethod

from morphograph import InputError
from morphograph.config.catalogue import CURVES, GROMOV_WASSERSTEIN, NEURAL_MODELS
from morphograph.plan.jobs import problems
from morphograph.plan.config import load_project
from morphograph.plan.dataset import READING
from morphograph.plan.fingerprint import code_of

try:
    project = load_project(
        config,
        workflow.configfiles,
        DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method,
    )
except InputError as error:
    raise WorkflowError(str(error)) from None

STARTED = time.time()
OUT = f"{project.results}/{{dataset}}"
WORK = f"{OUT}/work"
LOGS = f"{OUT}/logs"
REPORT = f"{OUT}/report.html"
GRAPHS = f"{WORK}/graphs/{{store}}/{{batch}}.npz"
DESIGN = f"{WORK}/design.tsv"

# Jobs spread their own work over their threads. Threaded BLAS would make the last digits depend on the core count.
shell.prefix("set -euo pipefail; export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1; ")


wildcard_constraints:
    dataset=r"[^/]+",
    batch=r"b[01]*",
    level=r"[^/]+",
    feature_set=r"\w+",
    measure=r"[^/]+",
    model=r"\w+",
    part=r"\d+",
    store="full|reduced",
    voxels=r"\d+",


def one_of(names):
    """A wildcard constraint."""
    return "|".join(map(re.escape, names)) or "(?!)"


def datasets_where(test):
    return one_of(name for name, own in project.datasets.items() if test(own))


def dataset(wildcards):
    return project.datasets[wildcards.dataset]


def planned(wildcards):
    """The dataset once its sheet exists, which for a `source` is after the download."""
    own = dataset(wildcards)
    if own.has_source:
        checkpoints.fetch_samples.get(dataset=own.name)
    try:
        own.samples
    except InputError as error:
        raise WorkflowError(str(error)) from None
    return own


def settings(*keys):
    return lambda wildcards: dataset(wildcards).pick(*keys)


def setting(key):
    return lambda wildcards: dataset(wildcards).settings[key]


def classify_settings(*keys):
    return lambda wildcards: {key: dataset(wildcards).settings["classify"][key] for key in keys}


def batch(field):
    return lambda wildcards: getattr(planned(wildcards).batches[wildcards.batch], field)


def fill(pattern, wildcards, **more):
    """The pattern at a job's own wildcards, for every combination of `more`."""
    return expand(str(pattern), **{**dict(wildcards.items()), **more})


def every_batch(pattern, **more):
    return lambda wildcards: fill(pattern, wildcards, batch=planned(wildcards).batches, **more)


def level_batches(pattern):
    """All batches of the store that holds the job's level."""
    return lambda wildcards: every_batch(pattern, store="full" if wildcards.level == "full" else "reduced")(wildcards)


def growing(base, per_megabyte=0):
    """A resource that follows the size of the job's input and doubles with each retry."""
    return lambda wildcards, input, attempt: round((base + per_megabyte * input.size_mb) * 2 ** (attempt - 1))


def threads_by_cohort(wildcards):
    return 4 if len(planned(wildcards).samples.members) > 1000 else 1


def print_summaries():
    for own in project.datasets.values():
        summary = own.folder / "summary.txt"
        if summary.exists():
            print(f"\n{summary.read_text('utf-8')}", file=sys.stderr)
            print(f"Report: {own.folder.absolute()}/report.html", file=sys.stderr)


def print_problems():
    """Last on the screen, and the only place there for jobs that ran on a cluster."""
    for own in project.datasets.values():
        for problem in problems(own.folder / "logs", STARTED):
            print(f"\n{own.name}: {problem}", file=sys.stderr)
