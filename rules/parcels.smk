rule parcellate:
    """Cut the labels into parcels, on the warps' grid."""
    input:
        labels=label_files,
        warps=grid_voters("files"),
    output:
        labels=f"{OUT}/parcels/{{voxels}}/labels.nii.gz",
        table=f"{OUT}/parcels/{{voxels}}/parcels.tsv",
    log:
        f"{LOGS}/parcellate/{{voxels}}.log",
    conda:
        "../envs/brain.yaml"
    resources:
        mem_mb=growing(2000, 4),
        runtime=growing(15),
    params:
        warps=grid_voters("members"),
        stamp=grid_voters("stamp"),
        label_stamp=lambda wildcards: planned(wildcards).label_stamp,
        settings=settings("labels", "label_table", "compartments"),
        code=code_of("parcellate"),
    script:
        "../scripts/warps/parcellate.py"


rule profile_warps:
    """A batch of warps to log-Jacobian profiles of each parcel."""
    input:
        batch("files"),
        labels=rules.parcellate.output.labels,
    output:
        profiles=f"{WORK}/parcels/{{voxels}}/profiles/{{batch}}.npz",
        records=f"{WORK}/parcels/{{voxels}}/records/{{batch}}.npz",
    log:
        f"{LOGS}/profile_warps/{{voxels}}/{{batch}}.log",
    conda:
        "../envs/brain.yaml"
    resources:
        mem_mb=growing(1000, 3),
        runtime=growing(10, 0.02),
    params:
        members=batch("members"),
        stamp=batch("stamp"),
        settings=settings("input", "jacobian", "include_affine"),
        code=code_of("profile_warps"),
    script:
        "../scripts/warps/profile_warps.py"


rule check_subjects:
    """Which subjects are kept, their folds and outlier scores, and their design."""
    input:
        sheet=sheet,
        records=first_size_batches(rules.profile_warps.output.records),
        profiles=first_size_batches(rules.profile_warps.output.profiles),
    output:
        table=f"{OUT}/qc.tsv",
        design=DESIGN,
    log:
        f"{LOGS}/check_subjects.log",
    wildcard_constraints:
        dataset=datasets_where(lambda own: own.is_warp),
    conda:
        "../envs/brain.yaml"
    resources:
        mem_mb=growing(1000, 0.5),
        runtime=growing(10),
    params:
        stamp=lambda wildcards: planned(wildcards).samples.stamp,
        settings=settings("kind", "group", "subject", "groups", "covariates", "template"),
        code=code_of("check_subjects"),
    script:
        "../scripts/warps/check_subjects.py"


rule measure_parcels:
    """A weighted degree, the mean or the spread of each parcel, for a batch of subjects."""
    input:
        profiles=rules.profile_warps.output.profiles,
    output:
        measured=f"{WORK}/parcels/{{voxels}}/measures/{{measure}}/{{batch}}.npz",
    log:
        f"{LOGS}/measure_parcels/{{voxels}}/{{measure}}/{{batch}}.log",
    conda:
        "../envs/brain.yaml"
    resources:
        mem_mb=growing(800, 6),
        runtime=growing(10, 0.5),
    params:
        recipe=lambda wildcards: dataset(wildcards).measures[wildcards.measure],
        code=code_of("measure_parcels"),
    script:
        "../scripts/warps/measure_parcels.py"


rule pool_controls:
    """The fixed pool of control parcels that reference degree compares with."""
    input:
        design=DESIGN,
        profiles=every_batch(rules.profile_warps.output.profiles),
    output:
        pool=f"{WORK}/parcels/{{voxels}}/pool.npz",
    log:
        f"{LOGS}/pool_controls/{{voxels}}.log",
    conda:
        "../envs/brain.yaml"
    resources:
        mem_mb=growing(1000),
        runtime=growing(10, 0.01),
    params:
        groups=setting("groups"),
        seed=project.seed,
        code=code_of("pool_controls"),
    script:
        "../scripts/warps/pool_controls.py"


rule reference_degree:
    """Each parcel's similarity to the controls' pool, for a batch of subjects."""
    input:
        design=DESIGN,
        profiles=rules.profile_warps.output.profiles,
        pool=rules.pool_controls.output.pool,
    output:
        measured=f"{WORK}/parcels/{{voxels}}/reference/{{batch}}.npz",
    log:
        f"{LOGS}/reference_degree/{{voxels}}/{{batch}}.log",
    conda:
        "../envs/brain.yaml"
    resources:
        mem_mb=growing(800, 6),
        runtime=growing(10, 0.1),
    params:
        recipe=lambda wildcards: dataset(wildcards).measures["reference"],
        code=code_of("reference_degree"),
    script:
        "../scripts/warps/reference_degree.py"
