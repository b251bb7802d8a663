rule report_graphs:
    """Figures and the page of a graph dataset."""
    input:
        unpack(graph_results),
    output:
        page=REPORT,
        summary=f"{OUT}/summary.txt",
        figures=report(
            directory(f"{OUT}/figures"), patterns=["{name}.svg"], category="{dataset}", labels={"figure": "{name}"}
        ),
    log:
        f"{LOGS}/report_graphs.log",
    wildcard_constraints:
        dataset=datasets_where(lambda own: not own.is_warp),
    conda:
        "../envs/report.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(15),
    params:
        settings=lambda wildcards: dataset(wildcards).settings,
        seed=project.seed,
        code=code_of("report_graphs"),
    script:
        "../scripts/graphs/report_graphs.py"


rule report_warps:
    """Figures and the page of a warp dataset."""
    input:
        unpack(brain_results),
    output:
        page=REPORT,
        summary=f"{OUT}/summary.txt",
        figures=report(
            directory(f"{OUT}/figures"), patterns=["{name}.svg"], category="{dataset}", labels={"figure": "{name}"}
        ),
    log:
        f"{LOGS}/report_warps.log",
    wildcard_constraints:
        dataset=datasets_where(lambda own: own.is_warp),
    conda:
        "../envs/report.yaml"
    resources:
        mem_mb=growing(2000, 4),
        runtime=growing(15),
    params:
        settings=lambda wildcards: dataset(wildcards).settings,
        stage_logs=stage_logs,
        seed=project.seed,
        code=code_of("report_warps"),
    script:
        "../scripts/warps/report_warps.py"
