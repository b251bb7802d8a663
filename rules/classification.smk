rule classify:
    """Held-out predictions and importances of one model on one feature table."""
    input:
        design=DESIGN,
        features=rules.feature_table.output.table,
    output:
        held_out=f"{WORK}/classify/{{level}}/{{feature_set}}/{{model}}/held_out.tsv",
        importances=f"{WORK}/classify/{{level}}/{{feature_set}}/{{model}}/importances.tsv",
        unlabelled=f"{WORK}/classify/{{level}}/{{feature_set}}/{{model}}/unlabelled.tsv",
    log:
        f"{LOGS}/classify/{{level}}/{{feature_set}}/{{model}}.log",
    conda:
        "../envs/cohort.yaml"
    threads: threads_by_cohort
    resources:
        mem_mb=growing(1500, 15),
        runtime=growing(30, 2),
    params:
        settings=classify_settings("balance", "splits"),
        seed=project.seed,
        code=code_of("classify"),
    script:
        "../scripts/cohort/classify.py"


rule train_network:
    """One split of a neural classifier."""
    input:
        design=DESIGN,
        clouds=rules.sample_clouds.output.clouds,
    output:
        held_out=f"{WORK}/classify/{{level}}/{{feature_set}}/{{model}}/held_out-{{part}}.tsv",
        unlabelled=f"{WORK}/classify/{{level}}/{{feature_set}}/{{model}}/unlabelled-{{part}}.tsv",
    log:
        f"{LOGS}/train_network/{{level}}/{{feature_set}}/{{model}}/{{part}}.log",
    conda:
        "../envs/neural.yaml"
    resources:
        mem_mb=growing(4000, 4),
        runtime=growing(60, 10),
    params:
        settings=classify_settings("epochs", "splits"),
        seed=project.seed,
        code=code_of("train_network"),
    script:
        "../scripts/cohort/train_network.py"


rule search_paper_grid:
    """Accuracy at each of the reduction paper's 4,500 SVM settings."""
    input:
        design=DESIGN,
        features=rules.feature_table.output.table,
    output:
        svm_grid=f"{WORK}/svm_grid/{{level}}/{{feature_set}}.tsv",
    log:
        f"{LOGS}/search_paper_grid/{{level}}/{{feature_set}}.log",
    conda:
        "../envs/cohort.yaml"
    resources:
        mem_mb=growing(1000, 200),
        runtime=growing(30, 300),
    params:
        seed=project.seed,
        code=code_of("search_paper_grid"),
    script:
        "../scripts/cohort/search_paper_grid.py"


rule score_classifiers:
    """Accuracy with its uncertainty, per-class scores and confusion, for all models alike."""
    input:
        held_out=lambda wildcards: classifier_outputs(wildcards, "held_out"),
    output:
        classification=f"{OUT}/classification.tsv",
        per_class=f"{OUT}/per_class.tsv",
        confusion=f"{OUT}/confusion.tsv",
    log:
        f"{LOGS}/score_classifiers.log",
    localrule: True
    conda:
        "../envs/cohort.yaml"
    resources:
        mem_mb=growing(500, 20),
        runtime=growing(10),
    params:
        code=code_of("score_classifiers"),
    script:
        "../scripts/cohort/score_classifiers.py"
