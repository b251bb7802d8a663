# The plan, and what all rules share. A rule's files are listed in plan/steps/, and its jobs come from a planner.

from morphograph.plan.binding import Binding
from morphograph.plan.steps.cohort import GATHERED_TABLES

plan = Binding(workflow, config, checkpoints)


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


def with_figures(outputs):
    """The outputs of a page, with its figures marked for `snakemake --report`."""
    folder = directory(outputs["figures"])
    return outputs | {
        "figures": report(folder, patterns=["{name}.svg"], category="{dataset}", labels={"figure": "{name}"})
    }
