rule read_graphs:
    """A batch of files to graphs in normal form."""
    input:
        unpack(plan.inputs("read_graphs")),
    output:
        **plan.outputs("read_graphs"),
    log:
        plan.log("read_graphs"),
    conda:
        "../envs/graphs.yaml"
    resources:
        mem_mb=plan.growing("read_graphs", 2000, 30),
        runtime=plan.growing("read_graphs", 15, 1),
    params:
        task=plan.task("read_graphs"),
    script:
        "../scripts/graphs/read_graphs.py"


rule check_quality:
    """Which graphs are kept, and the design that they go on with."""
    input:
        unpack(plan.inputs("check_quality")),
    output:
        **plan.outputs("check_quality"),
    log:
        plan.log("check_quality"),
    wildcard_constraints:
        dataset=plan.datasets_with("check_quality"),
    localrule: True
    conda:
        "../envs/cohort.yaml"
    resources:
        mem_mb=plan.growing("check_quality", 500, 20),
        runtime=plan.growing("check_quality", 10),
    params:
        task=plan.task("check_quality"),
    script:
        "../scripts/graphs/check_quality.py"


rule overlay_masks:
    """Each graph drawn on its mask."""
    input:
        unpack(plan.inputs("overlay_masks")),
    output:
        **plan.outputs("overlay_masks"),
    log:
        plan.log("overlay_masks"),
    conda:
        "../envs/graphs.yaml"
    resources:
        mem_mb=plan.growing("overlay_masks", 2000, 1),
        runtime=plan.growing("overlay_masks", 15, 0.5),
    params:
        task=plan.task("overlay_masks"),
    script:
        "../scripts/graphs/overlay_masks.py"


rule sample_clouds:
    """Evenly spread points on every graph, for the neural classifiers."""
    input:
        unpack(plan.inputs("sample_clouds")),
    output:
        **plan.outputs("sample_clouds"),
    log:
        plan.log("sample_clouds"),
    conda:
        "../envs/graphs.yaml"
    resources:
        mem_mb=plan.growing("sample_clouds", 1000, 3),
        runtime=plan.growing("sample_clouds", 10, 0.05),
    params:
        task=plan.task("sample_clouds"),
    script:
        "../scripts/graphs/sample_clouds.py"


rule sample_spaces:
    """Distances between evenly spread points on every graph, for Gromov-Wasserstein."""
    input:
        unpack(plan.inputs("sample_spaces")),
    output:
        **plan.outputs("sample_spaces"),
    log:
        plan.log("sample_spaces"),
    conda:
        "../envs/graphs.yaml"
    resources:
        mem_mb=plan.growing("sample_spaces", 1000, 3),
        runtime=plan.growing("sample_spaces", 10, 0.05),
    params:
        task=plan.task("sample_spaces"),
    script:
        "../scripts/graphs/sample_spaces.py"
