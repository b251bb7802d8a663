rule measure_graphs:
    """One feature set for a batch of graphs."""
    input:
        unpack(plan.inputs("measure_graphs")),
    output:
        **plan.outputs("measure_graphs"),
    log:
        plan.log("measure_graphs"),
    conda:
        "../envs/graphs.yaml"
    resources:
        mem_mb=plan.growing("measure_graphs", 1500, 4),
        runtime=plan.growing("measure_graphs", 15, 0.5),
    params:
        task=plan.task("measure_graphs"),
    script:
        "../scripts/graphs/measure_graphs.py"


rule measure_masks:
    """One feature set for the pixels of a batch of masks."""
    input:
        unpack(plan.inputs("measure_masks")),
    output:
        **plan.outputs("measure_masks"),
    log:
        plan.log("measure_masks"),
    conda:
        "../envs/boxcount.yaml"
    resources:
        mem_mb=plan.growing("measure_masks", 2000, 30),
        runtime=plan.growing("measure_masks", 15, 2),
    params:
        task=plan.task("measure_masks"),
    script:
        "../scripts/graphs/measure_masks.py"


rule survey_graphs:
    """What counts as a whole cell in this cohort, and every sample's Sholl curves."""
    input:
        unpack(plan.inputs("survey_graphs")),
    output:
        **plan.outputs("survey_graphs"),
    log:
        plan.log("survey_graphs"),
    conda:
        "../envs/graphs.yaml"
    resources:
        mem_mb=plan.growing("survey_graphs", 1500, 2),
        runtime=plan.growing("survey_graphs", 10, 0.05),
    params:
        task=plan.task("survey_graphs"),
    script:
        "../scripts/graphs/survey_graphs.py"


rule compare_curves:
    """Sholl curves by subject, the effect at each radius, and the test of each whole curve."""
    input:
        unpack(plan.inputs("compare_curves")),
    output:
        **plan.outputs("compare_curves"),
    log:
        plan.log("compare_curves"),
    conda:
        "../envs/cohort.yaml"
    resources:
        mem_mb=plan.growing("compare_curves", 1000, 60),
        runtime=plan.growing("compare_curves", 15, 1),
    params:
        task=plan.task("compare_curves"),
    script:
        "../scripts/graphs/compare_curves.py"


rule feature_table:
    """The features of all kept samples at one level, and their means by subject."""
    input:
        unpack(plan.inputs("feature_table")),
    output:
        **plan.outputs("feature_table"),
    log:
        plan.log("feature_table"),
    wildcard_constraints:
        dataset=plan.datasets_with("feature_table"),
    localrule: True
    conda:
        "../envs/graphs.yaml"
    resources:
        mem_mb=plan.growing("feature_table", 500, 5),
        runtime=plan.growing("feature_table", 10),
    params:
        task=plan.task("feature_table"),
    script:
        "../scripts/graphs/feature_table.py"


rule read_table:
    """Another tool's features, their means by subject, and their design."""
    input:
        unpack(plan.inputs("read_table")),
    output:
        **plan.outputs("read_table"),
    log:
        plan.log("read_table"),
    wildcard_constraints:
        dataset=plan.datasets_with("read_table"),
    localrule: True
    conda:
        "../envs/cohort.yaml"
    resources:
        mem_mb=plan.growing("read_table", 500, 40),
        runtime=plan.growing("read_table", 10),
    params:
        task=plan.task("read_table"),
    script:
        "../scripts/cohort/read_table.py"


rule list_branches:
    """A row for each branch of a batch of graphs."""
    input:
        unpack(plan.inputs("list_branches")),
    output:
        **plan.outputs("list_branches"),
    log:
        plan.log("list_branches"),
    conda:
        "../envs/graphs.yaml"
    resources:
        mem_mb=plan.growing("list_branches", 1000, 10),
        runtime=plan.growing("list_branches", 10, 0.1),
    params:
        task=plan.task("list_branches"),
    script:
        "../scripts/graphs/list_branches.py"
