rule reduce_graphs:
    """Every level of a batch of graphs, with its size and fidelity."""
    input:
        unpack(plan.inputs("reduce_graphs")),
    output:
        **plan.outputs("reduce_graphs"),
    log:
        plan.log("reduce_graphs"),
    conda:
        "../envs/graphs.yaml"
    resources:
        mem_mb=plan.growing("reduce_graphs", 2500, 10),
        runtime=plan.growing("reduce_graphs", 20, 1),
    params:
        task=plan.task("reduce_graphs"),
    script:
        "../scripts/graphs/reduce_graphs.py"


rule export_graphs:
    """One level's graphs as GraphML, and its trees as SWC too."""
    input:
        unpack(plan.inputs("export_graphs")),
    output:
        **plan.outputs("export_graphs"),
    log:
        plan.log("export_graphs"),
    conda:
        "../envs/graphs.yaml"
    resources:
        mem_mb=plan.growing("export_graphs", 1500),
        runtime=plan.growing("export_graphs", 10, 0.05),
    params:
        task=plan.task("export_graphs"),
    script:
        "../scripts/graphs/export_graphs.py"
