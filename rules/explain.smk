rule coalitions:
    input:
        data="results/{study}/work/data/{part}.zip",
        models="results/{study}/work/models/{part}.zip",
    output:
        coalitions="results/{study}/work/coalitions/{part}.zip",
    log:
        "results/{study}/logs/coalitions/{part}.log",
    priority: 22
    group:
        lambda wildcards: short_jobs(wildcards, "coalitions")
    conda:
        models_environment
    threads: lambda wildcards: share_of_cores(len(study_of(wildcards).parts))
    resources:
        **needs(1500, per_input_mb=10, minutes=120, network=True),
    params:
        **job("coalitions"),
    message:
        "{params.title}"
    shell:
        "{params.command} {log:q}"


rule explain:
    input:
        data="results/{study}/work/data/{part}.zip",
        models="results/{study}/work/models/{part}.zip",
        second_models=second_models,
        coalitions=shared_coalitions,
    output:
        findings="results/{study}/work/findings/{label}/{part}.zip",
        details=directory("results/{study}/explanations/{label}/{part}"),
    log:
        "results/{study}/logs/explain/{label}/{part}.log",
    priority: 20
    group:
        lambda wildcards: short_jobs(wildcards, f"explain.{wildcards.label}")
    conda:
        models_environment
    threads: explaining_threads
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
    wildcard_constraints:
        study=plan.pattern("table", "ranking", "text", "importances"),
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
