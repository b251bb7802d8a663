rule reduce_graphs:
    """Every level of a batch of graphs, with its size and fidelity."""
    input:
        graphs=rules.read_graphs.output.graphs,
    output:
        graphs=f"{WORK}/graphs/reduced/{{batch}}.npz",
        sizes=f"{WORK}/reduction/{{batch}}.tsv",
    log:
        f"{LOGS}/reduce_graphs/{{batch}}.log",
    conda:
        "../envs/graphs.yaml"
    resources:
        mem_mb=growing(2500, 10),
        runtime=growing(20, 1),
    params:
        settings=setting("reduce"),
        code=code_of("reduce_graphs"),
    script:
        "../scripts/graphs/reduce_graphs.py"


rule export_graphs:
    """One level's graphs as GraphML, and its trees as SWC too."""
    input:
        graphs=every_batch(rules.reduce_graphs.output.graphs),
    output:
        folder=directory(f"{OUT}/graphs/{{level}}"),
    log:
        f"{LOGS}/export_graphs/{{level}}.log",
    conda:
        "../envs/graphs.yaml"
    resources:
        mem_mb=growing(1500),
        runtime=growing(10, 0.05),
    params:
        code=code_of("export_graphs"),
    script:
        "../scripts/graphs/export_graphs.py"
