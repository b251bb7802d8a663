rule test_parcels:
    """The tests of one measure: by parcel, by TFCE and by region."""
    input:
        unpack(plan.inputs("test_parcels")),
    output:
        **plan.outputs("test_parcels"),
    log:
        plan.log("test_parcels"),
    conda:
        "../envs/brain.yaml"
    resources:
        mem_mb=plan.growing("test_parcels", 1500, 4),
        runtime=plan.growing("test_parcels", 15, 0.1),
    params:
        task=plan.task("test_parcels"),
    script:
        "../scripts/warps/test_parcels.py"


rule correct_study:
    """One family-wise p across all scales and measures; the finished tables of parcels, regions, clusters and threats."""
    input:
        unpack(plan.inputs("correct_study")),
    output:
        **plan.outputs("correct_study"),
    log:
        plan.log("correct_study"),
    conda:
        "../envs/brain.yaml"
    resources:
        mem_mb=plan.growing("correct_study", 1500, 1),
        runtime=plan.growing("correct_study", 10, 0.02),
    params:
        task=plan.task("correct_study"),
    script:
        "../scripts/warps/correct_study.py"


rule compare_subjects:
    """Each subject against the controls: a z map of its parcels, and its deviant regions."""
    input:
        unpack(plan.inputs("compare_subjects")),
    output:
        **plan.outputs("compare_subjects"),
    log:
        plan.log("compare_subjects"),
    conda:
        "../envs/brain.yaml"
    resources:
        mem_mb=plan.growing("compare_subjects", 1000, 8),
        runtime=plan.growing("compare_subjects", 10, 0.1),
    params:
        task=plan.task("compare_subjects"),
    script:
        "../scripts/warps/compare_subjects.py"


rule summarise_parcels:
    """Findings by measure, region and compartment, and the agreement between analyses."""
    input:
        unpack(plan.inputs("summarise_parcels")),
    output:
        **plan.outputs("summarise_parcels"),
    log:
        plan.log("summarise_parcels"),
    conda:
        "../envs/brain.yaml"
    resources:
        mem_mb=plan.growing("summarise_parcels", 2000, 50),
        runtime=plan.growing("summarise_parcels", 10),
    params:
        task=plan.task("summarise_parcels"),
    script:
        "../scripts/warps/summarise_parcels.py"


rule find_communities:
    """Label maps of parcels with similar profiles, from each group's mean."""
    input:
        unpack(plan.inputs("find_communities")),
    output:
        **plan.outputs("find_communities"),
    log:
        plan.log("find_communities"),
    conda:
        "../envs/brain.yaml"
    resources:
        mem_mb=plan.growing("find_communities", 2000),
        runtime=plan.growing("find_communities", 15, 0.01),
    params:
        task=plan.task("find_communities"),
    script:
        "../scripts/warps/find_communities.py"
