checkpoint fetch_samples:
    """Download or synthesise the samples of a dataset that has a `source`."""
    input:
        unpack(plan.inputs("fetch_samples")),
    output:
        **plan.outputs("fetch_samples"),
    log:
        plan.log("fetch_samples"),
    wildcard_constraints:
        dataset=plan.datasets_with("fetch_samples"),
    localrule: True
    conda:
        "../envs/sources.yaml"
    resources:
        mem_mb=plan.growing("fetch_samples", 2000),
        runtime=plan.growing("fetch_samples", 600),
    params:
        task=plan.task("fetch_samples"),
    script:
        "../scripts/sources/fetch_samples.py"


rule register_image:
    """Affine and SyN registration of one brain image to the template."""
    input:
        unpack(plan.inputs("register_image")),
    output:
        **plan.outputs("register_image"),
    log:
        plan.log("register_image"),
    conda:
        "../envs/ants.yaml"
    resources:
        mem_mb=plan.growing("register_image", 3000, 400),
        runtime=plan.growing("register_image", 60, 20),
    params:
        task=plan.task("register_image"),
    script:
        "../scripts/sources/register_image.py"
