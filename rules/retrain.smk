rule drop_column:
    input:
        data="results/{study}/work/data/{part}.zip",
        models="results/{study}/work/models/{part}.zip",
    output:
        reference="results/{study}/work/reference/{part}/{number}.zip",
    log:
        "results/{study}/logs/drop_column/{part}/{number}.log",
    conda:
        models_environment
    threads: lambda wildcards: share_of_cores(len(study_of(wildcards).reference_datasets))
    resources:
        **needs(1000, per_input_mb=15, minutes=240, network=True),
    params:
        **job("drop_column"),
    message:
        "{params.title}"
    shell:
        "{params.command} {log:q}"


rule drop_cumulative:
    input:
        data="results/{study}/work/data/{part}.zip",
        models="results/{study}/work/models/{part}.zip",
        findings=judged_findings,
    output:
        retrained="results/{study}/work/retrained/{label}/{part}.zip",
    log:
        "results/{study}/logs/drop_cumulative/{label}/{part}.log",
    priority: 10
    conda:
        models_environment
    threads: judging_threads
    resources:
        **needs(1000, per_input_mb=15, minutes=240, network=True),
    params:
        **job("drop_cumulative"),
    message:
        "{params.title}"
    shell:
        "{params.command} {log:q}"


rule tabulate_reference:
    input:
        reference=all_references,
        overview="results/{study}/work/overview.zip",
    output:
        table="results/{study}/reference.csv",
    log:
        "results/{study}/logs/tabulate_reference.log",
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
