# morphograph: morphometry of cohorts, from a sample sheet to a report.

import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

# The package is beside the scripts, so a bare clone runs with nothing installed.
sys.path.insert(0, str(Path(workflow.basedir, "scripts")))

# The demo stands in only when no config is given; Snakemake would otherwise merge it into the user's.
if not workflow.configfiles and "datasets" not in config:

    configfile: Path(workflow.basedir, "config", "config.yaml")


include: "rules/common.smk"
include: "rules/sources.smk"
include: "rules/graphs.smk"
include: "rules/reduction.smk"
include: "rules/features.smk"
include: "rules/cohort.smk"
include: "rules/classification.smk"
include: "rules/parcels.smk"
include: "rules/parcel_tests.smk"
include: "rules/report.smk"


rule all:
    default_target: True
    input:
        plan.reports(),


onstart:
    plan.start()


onsuccess:
    plan.end(succeeded=True)


onerror:
    plan.end(succeeded=False)
