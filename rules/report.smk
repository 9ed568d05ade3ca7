rule figures:
    input:
        summary=WORK + "/summary.zip",
    output:
        folder=directory(STUDY + "/figures"),
        captions=WORK + "/captions.zip",
    log:
        LOGS + "/figures.log",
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
        overview=WORK + "/overview.zip",
        findings=WORK + "/findings.zip",
        summary=WORK + "/summary.zip",
        figures=STUDY + "/figures",
        captions=WORK + "/captions.zip",
    output:
        page=STUDY + "/report.html",
    log:
        LOGS + "/report.log",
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
        overviews=expand(WORK + "/overview.zip", study=plan.studies),
        reports=expand(STUDY + "/report.html", study=plan.studies),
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
