rule figures:
    input:
        findings="results/{study}/work/findings.zip",
        summary="results/{study}/work/summary.zip",
    output:
        folder=directory("results/{study}/figures"),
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
    output:
        page="results/{study}/report.html",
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
        reports=expand("results/{study}/report.html", study=plan.studies),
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
