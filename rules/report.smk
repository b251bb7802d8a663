rule report_cohort:
    """Figures and the page of a dataset of graphs or features."""
    input:
        unpack(plan.inputs("report_cohort")),
    output:
        **with_figures(plan.outputs("report_cohort")),
    log:
        plan.log("report_cohort"),
    wildcard_constraints:
        dataset=plan.datasets_with("report_cohort"),
    conda:
        "../envs/report.yaml"
    resources:
        mem_mb=plan.growing("report_cohort", 2000),
        runtime=plan.growing("report_cohort", 15),
    params:
        task=plan.task("report_cohort"),
    script:
        "../scripts/cohort/report_cohort.py"


rule report_warps:
    """Figures and the page of a warp dataset."""
    input:
        unpack(plan.inputs("report_warps")),
    output:
        **with_figures(plan.outputs("report_warps")),
    log:
        plan.log("report_warps"),
    wildcard_constraints:
        dataset=plan.datasets_with("report_warps"),
    conda:
        "../envs/report.yaml"
    resources:
        mem_mb=plan.growing("report_warps", 2000, 4),
        runtime=plan.growing("report_warps", 15),
    params:
        task=plan.task("report_warps"),
    script:
        "../scripts/warps/report_warps.py"
