rule check_features:
    """Whether the primary and the excluded features are among those measured."""
    input:
        unpack(plan.inputs("check_features")),
    output:
        **plan.outputs("check_features"),
    log:
        plan.log("check_features"),
    localrule: True
    conda:
        "../envs/cohort.yaml"
    resources:
        mem_mb=plan.growing("check_features", 200),
        runtime=plan.growing("check_features", 5),
    params:
        task=plan.task("check_features"),
    script:
        "../scripts/cohort/check_features.py"


rule compare_groups:
    """The effect on every feature, and the morphological distance between groups."""
    input:
        unpack(plan.inputs("compare_groups")),
    output:
        **plan.outputs("compare_groups"),
    log:
        plan.log("compare_groups"),
    conda:
        "../envs/cohort.yaml"
    resources:
        mem_mb=plan.growing("compare_groups", 1000, 15),
        runtime=plan.growing("compare_groups", 15, 1),
    params:
        task=plan.task("compare_groups"),
    script:
        "../scripts/cohort/compare_groups.py"


rule correct_cohort:
    """The comparisons of all feature tables together, with one family-wise p across all that was tested."""
    input:
        unpack(plan.inputs("correct_cohort")),
    output:
        **plan.outputs("correct_cohort"),
    log:
        plan.log("correct_cohort"),
    conda:
        "../envs/cohort.yaml"
    resources:
        mem_mb=plan.growing("correct_cohort", 1000, 15),
        runtime=plan.growing("correct_cohort", 10),
    params:
        task=plan.task("correct_cohort"),
    script:
        "../scripts/cohort/correct_cohort.py"


rule gromov_wasserstein:
    """A share of the pairwise Gromov-Wasserstein distances."""
    input:
        unpack(plan.inputs("gromov_wasserstein")),
    output:
        **plan.outputs("gromov_wasserstein"),
    log:
        plan.log("gromov_wasserstein"),
    conda:
        "../envs/cohort.yaml"
    resources:
        mem_mb=plan.growing("gromov_wasserstein", 1000, 2),
        runtime=plan.growing("gromov_wasserstein", 30, 1),
    params:
        task=plan.task("gromov_wasserstein"),
    script:
        "../scripts/cohort/gromov_wasserstein.py"


rule cluster:
    """t-SNE and Ward's clusters, and their agreement with the groups."""
    input:
        unpack(plan.inputs("cluster")),
    output:
        **plan.outputs("cluster"),
    log:
        plan.log("cluster"),
    conda:
        "../envs/cohort.yaml"
    threads: plan.threads("cluster")
    resources:
        mem_mb=plan.growing("cluster", 1500, 10),
        runtime=plan.growing("cluster", 20),
    params:
        task=plan.task("cluster"),
    script:
        "../scripts/cohort/cluster.py"


rule gather_table:
    """One tidy table from the parts that jobs wrote."""
    input:
        unpack(plan.inputs("gather_table")),
    output:
        **plan.outputs("gather_table"),
    log:
        plan.log("gather_table"),
    wildcard_constraints:
        table="|".join(GATHERED_TABLES),
    localrule: True
    conda:
        "../envs/cohort.yaml"
    resources:
        mem_mb=plan.growing("gather_table", 500, 10),
        runtime=plan.growing("gather_table", 10),
    params:
        task=plan.task("gather_table"),
    script:
        "../scripts/cohort/gather_table.py"
