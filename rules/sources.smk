checkpoint fetch_samples:
    """Download or synthesise the samples of a dataset that has a `source`."""
    input:
        places=lambda wildcards: dataset(wildcards).source_files,
    output:
        sheet=f"{OUT}/source/samples.tsv",
    log:
        f"{LOGS}/fetch_samples.log",
    wildcard_constraints:
        dataset=datasets_where(lambda own: own.has_source),
    localrule: True
    conda:
        "../envs/sources.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(600),
    params:
        settings=settings("kind", "source", "network_type"),
        seed=project.seed,
        code=code_of("fetch_samples"),
    script:
        "../scripts/sources/fetch_samples.py"


rule register_image:
    """Affine and SyN registration of one brain image to the template."""
    input:
        image=lambda wildcards: planned(wildcards).samples.registrations[wildcards.key],
        template=setting("template"),
    output:
        warp=f"{OUT}/registered/{{key}}_1Warp.nii.gz",
        affine=f"{OUT}/registered/{{key}}_0GenericAffine.mat",
    log:
        f"{LOGS}/register_image/{{key}}.log",
    conda:
        "../envs/ants.yaml"
    resources:
        mem_mb=growing(3000, 400),
        runtime=growing(60, 20),
    params:
        seed=project.seed + 1,
        version=lambda wildcards: planned(wildcards).image_version(wildcards.key),
    script:
        "../scripts/sources/register_image.py"
