rule compare_groups:
    """Morphological distance between every pair of groups, and which features differ."""
    input:
        design=DESIGN,
        features=rules.feature_table.output.table,
    output:
        distances=f"{WORK}/distances/{{level}}/{{feature_set}}.tsv",
        differences=f"{WORK}/differences/{{level}}/{{feature_set}}.tsv",
        correlations=f"{OUT}/correlations/{{level}}/{{feature_set}}.tsv",
    log:
        f"{LOGS}/compare_groups/{{level}}/{{feature_set}}.log",
    conda:
        "../envs/cohort.yaml"
    resources:
        mem_mb=growing(1000, 15),
        runtime=growing(15, 1),
    params:
        settings=setting("compare"),
        seed=project.seed,
        code=code_of("compare_groups"),
    script:
        "../scripts/cohort/compare_groups.py"


rule gromov_wasserstein:
    """A share of the pairwise Gromov-Wasserstein distances."""
    input:
        spaces=rules.sample_spaces.output.spaces,
    output:
        distances=f"{WORK}/gromov_wasserstein/{{level}}/{{part}}.npz",
    log:
        f"{LOGS}/gromov_wasserstein/{{level}}/{{part}}.log",
    conda:
        "../envs/cohort.yaml"
    resources:
        mem_mb=growing(1000, 2),
        runtime=growing(30, 1),
    params:
        settings=setting("gromov_wasserstein"),
        parts=lambda wildcards: planned(wildcards).distance_parts,
        seed=project.seed,
        code=code_of("gromov_wasserstein"),
    script:
        "../scripts/cohort/gromov_wasserstein.py"


rule cluster:
    """t-SNE and Ward's clusters, and their agreement with the groups."""
    input:
        unpack(cluster_data),
        design=DESIGN,
    output:
        clustering=f"{WORK}/clustering/{{level}}/{{feature_set}}.tsv",
        embedding=f"{WORK}/embedding/{{level}}/{{feature_set}}.tsv",
    log:
        f"{LOGS}/cluster/{{level}}/{{feature_set}}.log",
    conda:
        "../envs/cohort.yaml"
    threads: threads_by_cohort
    resources:
        mem_mb=growing(1500, 10),
        runtime=growing(20),
    params:
        settings=setting("cluster"),
        seed=project.seed,
        code=code_of("cluster"),
    script:
        "../scripts/cohort/cluster.py"


rule gather_table:
    """One tidy table from the parts that jobs wrote."""
    input:
        parts=table_parts,
    output:
        table=f"{OUT}/{{table}}.tsv",
    log:
        f"{LOGS}/gather_table/{{table}}.log",
    wildcard_constraints:
        table="distances|differences|clustering|embedding|importances|predictions|svm_grid|reduction|branches",
    localrule: True
    conda:
        "../envs/cohort.yaml"
    resources:
        mem_mb=growing(500, 10),
        runtime=growing(10),
    params:
        code=code_of("gather_table"),
    script:
        "../scripts/cohort/gather_table.py"
