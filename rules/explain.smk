rule explain:
    input:
        data="results/{study}/work/data.zip",
        models="results/{study}/work/models.zip",
        second_models=second_models,
    output:
        findings="results/{study}/work/findings/{label}/{part}.zip",
    log:
        "results/{study}/logs/explain/{label}/{part}.log",
    priority: 20
    conda:
        "../envs/core.yaml"
    threads: lambda wildcards: share_of_cores(len(all_findings(wildcards)))
    resources:
        **needs(1500, per_input_mb=5, minutes=120),
    params:
        **job("explain"),
    message:
        "{params.title}"
    shell:
        "{params.command} {log:q}"


rule collect:
    input:
        findings=all_findings,
        overview="results/{study}/work/overview.zip",
    output:
        table="results/{study}/importance.csv",
        findings="results/{study}/work/findings.zip",
    log:
        "results/{study}/logs/collect.log",
    conda:
        "../envs/core.yaml"
    threads: 1
    resources:
        **needs(1000),
    params:
        **job("collect"),
    message:
        "{params.title}"
    shell:
        "{params.command} {log:q}"
