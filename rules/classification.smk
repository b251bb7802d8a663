rule classify:
    """Held-out predictions and importances of one model on one feature table."""
    input:
        unpack(plan.inputs("classify")),
    output:
        **plan.outputs("classify"),
    log:
        plan.log("classify"),
    conda:
        "../envs/cohort.yaml"
    threads: plan.threads("classify")
    resources:
        mem_mb=plan.growing("classify", 1500, 15),
        runtime=plan.growing("classify", 30, 2),
    params:
        task=plan.task("classify"),
    script:
        "../scripts/cohort/classify.py"


rule match_cohorts:
    """Whether an earlier cohort was measured like this one, and which features the two share."""
    input:
        unpack(plan.inputs("match_cohorts")),
    output:
        **plan.outputs("match_cohorts"),
    log:
        plan.log("match_cohorts"),
    localrule: True
    conda:
        "../envs/cohort.yaml"
    resources:
        mem_mb=plan.growing("match_cohorts", 500, 20),
        runtime=plan.growing("match_cohorts", 5),
    params:
        task=plan.task("match_cohorts"),
    script:
        "../scripts/cohort/match_cohorts.py"


rule classify_new:
    """Predictions of one model that has learnt from an earlier cohort's feature table."""
    input:
        unpack(plan.inputs("classify_new")),
    output:
        **plan.outputs("classify_new"),
    log:
        plan.log("classify_new"),
    conda:
        "../envs/cohort.yaml"
    resources:
        mem_mb=plan.growing("classify_new", 1500, 15),
        runtime=plan.growing("classify_new", 30, 2),
    params:
        task=plan.task("classify_new"),
    script:
        "../scripts/cohort/classify_new.py"


rule train_network:
    """Some splits of a neural classifier."""
    input:
        unpack(plan.inputs("train_network")),
    output:
        **plan.outputs("train_network"),
    log:
        plan.log("train_network"),
    conda:
        "../envs/neural.yaml"
    resources:
        mem_mb=plan.growing("train_network", 4000, 4),
        runtime=plan.growing("train_network", 60, 10),
    params:
        task=plan.task("train_network"),
    script:
        "../scripts/cohort/train_network.py"


rule search_paper_grid:
    """Accuracy at each of the reduction paper's 4,500 SVM settings."""
    input:
        unpack(plan.inputs("search_paper_grid")),
    output:
        **plan.outputs("search_paper_grid"),
    log:
        plan.log("search_paper_grid"),
    conda:
        "../envs/cohort.yaml"
    resources:
        mem_mb=plan.growing("search_paper_grid", 1000, 200),
        runtime=plan.growing("search_paper_grid", 30, 300),
    params:
        task=plan.task("search_paper_grid"),
    script:
        "../scripts/cohort/search_paper_grid.py"


rule score_classifiers:
    """Accuracy with its uncertainty, per-class scores and confusion, for all models alike."""
    input:
        unpack(plan.inputs("score_classifiers")),
    output:
        **plan.outputs("score_classifiers"),
    log:
        plan.log("score_classifiers"),
    localrule: True
    conda:
        "../envs/cohort.yaml"
    resources:
        mem_mb=plan.growing("score_classifiers", 500, 20),
        runtime=plan.growing("score_classifiers", 10),
    params:
        task=plan.task("score_classifiers"),
    script:
        "../scripts/cohort/score_classifiers.py"
