rule read_graphs:
    """A batch of files to graphs in normal form."""
    input:
        batch("files"),
    output:
        graphs=f"{WORK}/graphs/full/{{batch}}.npz",
        records=f"{WORK}/graphs/records/{{batch}}.npz",
    log:
        f"{LOGS}/read_graphs/{{batch}}.log",
    conda:
        "../envs/graphs.yaml"
    resources:
        mem_mb=growing(2000, 30),
        runtime=growing(15, 1),
    params:
        members=batch("members"),
        stamp=batch("stamp"),
        settings=settings(*READING),
        code=code_of("read_graphs"),
    message:
        "Reading batch {wildcards.batch} of {wildcards.dataset}"
    script:
        "../scripts/graphs/read_graphs.py"


rule check_quality:
    """Which samples are kept, and their groups and subjects."""
    input:
        sheet=sheet,
        records=every_batch(rules.read_graphs.output.records),
    output:
        table=f"{OUT}/qc.tsv",
        design=DESIGN,
    log:
        f"{LOGS}/check_quality.log",
    wildcard_constraints:
        dataset=datasets_where(lambda own: not own.is_warp),
    localrule: True
    conda:
        "../envs/cohort.yaml"
    resources:
        mem_mb=growing(500, 20),
        runtime=growing(10),
    params:
        stamp=lambda wildcards: planned(wildcards).samples.stamp,
        settings=settings("kind", "group", "subject", "objects"),
        code=code_of("check_quality"),
    script:
        "../scripts/graphs/check_quality.py"


rule overlay_masks:
    """Each graph drawn on its mask."""
    input:
        graphs=every_batch(rules.read_graphs.output.graphs),
    output:
        folder=directory(f"{OUT}/overlays"),
    log:
        f"{LOGS}/overlay_masks.log",
    conda:
        "../envs/graphs.yaml"
    resources:
        mem_mb=growing(2000, 1),
        runtime=growing(15, 0.5),
    params:
        members=lambda wildcards: [member.job for member in planned(wildcards).samples.members],
        settings=settings(*READING),
        code=code_of("overlay_masks"),
    script:
        "../scripts/graphs/overlay_masks.py"


rule sample_clouds:
    """Evenly spread points on every graph, for the neural classifiers."""
    input:
        design=DESIGN,
        graphs=level_batches(GRAPHS),
    output:
        clouds=f"{WORK}/clouds/{{level}}.npz",
    log:
        f"{LOGS}/sample_clouds/{{level}}.log",
    conda:
        "../envs/graphs.yaml"
    resources:
        mem_mb=growing(1000, 3),
        runtime=growing(10, 0.05),
    params:
        points=lambda wildcards: dataset(wildcards).settings["classify"]["points"],
        code=code_of("sample_clouds"),
    script:
        "../scripts/graphs/sample_clouds.py"


rule sample_spaces:
    """Distances between evenly spread points on every graph, for Gromov-Wasserstein."""
    input:
        design=DESIGN,
        graphs=level_batches(GRAPHS),
    output:
        spaces=f"{WORK}/spaces/{{level}}.npz",
    log:
        f"{LOGS}/sample_spaces/{{level}}.log",
    conda:
        "../envs/graphs.yaml"
    resources:
        mem_mb=growing(1000, 3),
        runtime=growing(10, 0.05),
    params:
        settings=setting("gromov_wasserstein"),
        code=code_of("sample_spaces"),
    script:
        "../scripts/graphs/sample_spaces.py"
