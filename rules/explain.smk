rule explain:
    input:
        data=WORK + "/data.zip",
        models=WORK + "/models.zip",
        second_models=second_models,
    output:
        findings=WORK + "/findings/{label}/{part}.zip",
    log:
        LOGS + "/explain/{label}/{part}.log",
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
        overview=WORK + "/overview.zip",
    output:
        table=STUDY + "/importance.csv",
        findings=WORK + "/findings.zip",
    log:
        LOGS + "/collect.log",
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
