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
