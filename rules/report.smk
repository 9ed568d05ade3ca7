rule figures:
    input:
        findings="results/{study}/work/findings.zip",
        summary="results/{study}/work/summary.zip",
    output:
        folder=report(
            directory("results/{study}/figures"),
            patterns=["{figure}.svg"],
            category="{study}",
            subcategory="Figures",
        ),
        captions="results/{study}/work/captions.zip",
    log:
        "results/{study}/logs/figures.log",
    conda:
        "../envs/core.yaml"
    threads: 1
    resources:
        **needs(1000),
    params:
        **job("figures"),
    message:
        "{params.title}"
    shell:
        "{params.command} {log:q}"


rule report:
    input:
        overview="results/{study}/work/overview.zip",
        findings="results/{study}/work/findings.zip",
        summary="results/{study}/work/summary.zip",
        figures="results/{study}/figures",
        captions="results/{study}/work/captions.zip",
        made=made_sources,
    output:
        page=report("results/{study}/report.html", category="{study}"),
    log:
        "results/{study}/logs/report.log",
    conda:
        "../envs/core.yaml"
    threads: 1
    resources:
        **needs(500),
    params:
        **job("report"),
    message:
        "{params.title}"
    shell:
        "{params.command} {log:q}"


rule index:
    input:
        overviews=expand("results/{study}/work/overview.zip", study=plan.studies),
        summaries=expand("results/{study}/work/summary.zip", study=plan.studies),
    output:
        page="results/index.html",
    log:
        "results/_sources/logs/index.log",
    conda:
        "../envs/core.yaml"
    threads: 1
    resources:
        **needs(500),
    params:
        **job("index"),
    message:
        "{params.title}"
    shell:
        "{params.command} {log:q}"
