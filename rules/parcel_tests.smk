rule test_parcels:
    """Parcel-wise tests of one measure, as a table and as maps."""
    input:
        unpack(plan.inputs("test_parcels")),
    output:
        **plan.outputs("test_parcels"),
    log:
        plan.log("test_parcels"),
    conda:
        "../envs/brain.yaml"
    resources:
        mem_mb=plan.growing("test_parcels", 1000, 4),
        runtime=plan.growing("test_parcels", 10, 0.05),
    params:
        task=plan.task("test_parcels"),
    script:
        "../scripts/warps/test_parcels.py"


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
        mem_mb=plan.growing("summarise_parcels", 1000, 3),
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
