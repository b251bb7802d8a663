rule test_parcels:
    """Parcel-wise tests of one measure, as a table and as maps."""
    input:
        design=DESIGN,
        labels=rules.parcellate.output.labels,
        parcels=rules.parcellate.output.table,
        measured=measure_batches,
    output:
        table=f"{OUT}/parcels/{{voxels}}/tests/{{measure}}.tsv",
        measured=f"{OUT}/parcels/{{voxels}}/values/{{measure}}.npz",
        t=f"{OUT}/parcels/{{voxels}}/maps/{{measure}}_t.nii.gz",
        g=f"{OUT}/parcels/{{voxels}}/maps/{{measure}}_g.nii.gz",
        q=f"{OUT}/parcels/{{voxels}}/maps/{{measure}}_q.nii.gz",
    log:
        f"{LOGS}/test_parcels/{{voxels}}/{{measure}}.log",
    conda:
        "../envs/brain.yaml"
    resources:
        mem_mb=growing(1000, 4),
        runtime=growing(10, 0.05),
    params:
        settings=settings("groups", "permutations"),
        seed=project.seed,
        code=code_of("test_parcels"),
    script:
        "../scripts/warps/test_parcels.py"


rule summarise_parcels:
    """Findings by measure, region and compartment, and the agreement between analyses."""
    input:
        tests=per_analysis(rules.test_parcels.output.table),
        labels=per_analysis(rules.parcellate.output.labels),
    output:
        findings=f"{OUT}/findings.tsv",
        top_parcels=f"{OUT}/top_parcels.tsv",
        regions=f"{OUT}/regions.tsv",
        compartments=f"{OUT}/compartments.tsv",
        agreement=f"{OUT}/agreement.tsv",
    log:
        f"{LOGS}/summarise_parcels.log",
    conda:
        "../envs/brain.yaml"
    resources:
        mem_mb=growing(1000, 3),
        runtime=growing(10),
    params:
        analyses=related_analyses,
        alpha=setting("alpha"),
        code=code_of("summarise_parcels"),
    script:
        "../scripts/warps/summarise_parcels.py"


rule find_communities:
    """Label maps of parcels with similar profiles, from each group's mean."""
    input:
        design=DESIGN,
        labels=rules.parcellate.output.labels,
        profiles=every_batch(rules.profile_warps.output.profiles),
    output:
        folder=directory(f"{OUT}/parcels/{{voxels}}/communities"),
    log:
        f"{LOGS}/find_communities/{{voxels}}.log",
    conda:
        "../envs/brain.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(15, 0.01),
    params:
        settings=setting("communities"),
        seed=project.seed,
        code=code_of("find_communities"),
    script:
        "../scripts/warps/find_communities.py"
