rule measure_graphs:
    """One feature set for a batch of graphs."""
    input:
        graphs=GRAPHS,
    output:
        features=f"{WORK}/features/{{store}}/{{feature_set}}/{{batch}}.npz",
    log:
        f"{LOGS}/measure_graphs/{{store}}/{{feature_set}}/{{batch}}.log",
    conda:
        "../envs/graphs.yaml"
    resources:
        mem_mb=growing(1500, 4),
        runtime=growing(15, 0.5),
    params:
        bending_scale=setting("bending_scale"),
        code=code_of("measure_graphs"),
    script:
        "../scripts/graphs/measure_graphs.py"


rule feature_table:
    """The features of all kept samples at one level."""
    input:
        design=DESIGN,
        features=level_batches(rules.measure_graphs.output.features),
    output:
        table=f"{OUT}/features/{{level}}/{{feature_set}}.tsv",
    log:
        f"{LOGS}/feature_table/{{level}}/{{feature_set}}.log",
    localrule: True
    conda:
        "../envs/graphs.yaml"
    resources:
        mem_mb=growing(500, 5),
        runtime=growing(10),
    params:
        code=code_of("feature_table"),
    script:
        "../scripts/graphs/feature_table.py"


rule list_branches:
    """A row for each branch of a batch of graphs."""
    input:
        graphs=rules.read_graphs.output.graphs,
    output:
        table=f"{WORK}/branches/{{batch}}.tsv",
    log:
        f"{LOGS}/list_branches/{{batch}}.log",
    conda:
        "../envs/graphs.yaml"
    resources:
        mem_mb=growing(1000, 10),
        runtime=growing(10, 0.1),
    params:
        bending_scale=setting("bending_scale"),
        code=code_of("list_branches"),
    script:
        "../scripts/graphs/list_branches.py"
