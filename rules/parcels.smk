rule parcellate:
    """Check the labels, and cut them into parcels on the warps' grid."""
    input:
        unpack(plan.inputs("parcellate")),
    output:
        **plan.outputs("parcellate"),
    log:
        plan.log("parcellate"),
    conda:
        "../envs/brain.yaml"
    resources:
        mem_mb=plan.growing("parcellate", 2000, 6),
        runtime=plan.growing("parcellate", 15),
    params:
        task=plan.task("parcellate"),
    script:
        "../scripts/warps/parcellate.py"


rule profile_warps:
    """A batch of warps to log-Jacobian profiles of each parcel, and the volume of each region."""
    input:
        unpack(plan.inputs("profile_warps")),
    output:
        **plan.outputs("profile_warps"),
    log:
        plan.log("profile_warps"),
    conda:
        "../envs/brain.yaml"
    resources:
        mem_mb=plan.growing("profile_warps", 1000, 3),
        runtime=plan.growing("profile_warps", 10, 0.02),
    params:
        task=plan.task("profile_warps"),
    script:
        "../scripts/warps/profile_warps.py"


rule check_subjects:
    """Which subjects are kept, their folds and outlier scores, their design, and their regional volumes."""
    input:
        unpack(plan.inputs("check_subjects")),
    output:
        **plan.outputs("check_subjects"),
    log:
        plan.log("check_subjects"),
    wildcard_constraints:
        dataset=plan.datasets_with("check_subjects"),
    conda:
        "../envs/brain.yaml"
    resources:
        mem_mb=plan.growing("check_subjects", 1000, 0.5),
        runtime=plan.growing("check_subjects", 10),
    params:
        task=plan.task("check_subjects"),
    script:
        "../scripts/warps/check_subjects.py"


rule pool_controls:
    """The fixed pool of control parcels that reference degree compares with."""
    input:
        unpack(plan.inputs("pool_controls")),
    output:
        **plan.outputs("pool_controls"),
    log:
        plan.log("pool_controls"),
    conda:
        "../envs/brain.yaml"
    resources:
        mem_mb=plan.growing("pool_controls", 1000),
        runtime=plan.growing("pool_controls", 10, 0.01),
    params:
        task=plan.task("pool_controls"),
    script:
        "../scripts/warps/pool_controls.py"


rule measure_parcels:
    """One measure of each parcel, for a batch of subjects."""
    input:
        unpack(plan.inputs("measure_parcels")),
    output:
        **plan.outputs("measure_parcels"),
    log:
        plan.log("measure_parcels"),
    conda:
        "../envs/brain.yaml"
    resources:
        mem_mb=plan.growing("measure_parcels", 800, 6),
        runtime=plan.growing("measure_parcels", 10, 0.5),
    params:
        task=plan.task("measure_parcels"),
    script:
        "../scripts/warps/measure_parcels.py"


rule export_sparse_graphs:
    """Each parcel's strongest edges, as an edge list for each subject of a batch."""
    input:
        unpack(plan.inputs("export_sparse_graphs")),
    output:
        **plan.outputs("export_sparse_graphs"),
    log:
        plan.log("export_sparse_graphs"),
    conda:
        "../envs/brain.yaml"
    resources:
        mem_mb=plan.growing("export_sparse_graphs", 1500, 3),
        runtime=plan.growing("export_sparse_graphs", 10, 0.1),
    params:
        task=plan.task("export_sparse_graphs"),
    script:
        "../scripts/warps/export_sparse_graphs.py"
