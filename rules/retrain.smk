rule drop_column:
    input:
        data=WORK + "/data.zip",
        models=WORK + "/models.zip",
    output:
        reference=WORK + "/reference/{dataset}.zip",
    log:
        LOGS + "/drop_column/{dataset}.log",
    conda:
        "../envs/core.yaml"
    threads: lambda wildcards: share_of_cores(len(study_of(wildcards).reference_datasets))
    resources:
        **needs(1000, per_input_mb=15, minutes=240),
    params:
        **job("drop_column"),
    message:
        "{params.title}"
    shell:
        "{params.command} {log:q}"


rule drop_cumulative:
    input:
        data=WORK + "/data.zip",
        models=WORK + "/models.zip",
        findings=WORK + "/findings/{label}/{part}.zip",
    output:
        curves=WORK + "/curves/{label}/{part}.zip",
    log:
        LOGS + "/drop_cumulative/{label}/{part}.log",
    priority: 10
    conda:
        "../envs/core.yaml"
    threads: lambda wildcards: share_of_cores(len(study_of(wildcards).curve_labels))
    resources:
        **needs(1000, per_input_mb=15, minutes=240),
    params:
        **job("drop_cumulative"),
    message:
        "{params.title}"
    shell:
        "{params.command} {log:q}"


rule tabulate_reference:
    input:
        reference=all_references,
        overview=WORK + "/overview.zip",
    output:
        table=STUDY + "/reference.csv",
    log:
        LOGS + "/tabulate_reference.log",
    conda:
        "../envs/core.yaml"
    threads: 1
    resources:
        **needs(500),
    params:
        **job("tabulate_reference"),
    message:
        "{params.title}"
    shell:
        "{params.command} {log:q}"
