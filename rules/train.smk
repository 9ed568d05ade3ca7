rule train:
    input:
        data="results/{study}/work/data/folds.zip",
    output:
        models="results/{study}/work/models/folds.zip",
        qualities="results/{study}/work/qualities.zip",
    log:
        "results/{study}/logs/train.log",
    wildcard_constraints:
        study=plan.pattern("table"),
    priority: 30
    conda:
        "../envs/core.yaml"
    threads: lambda wildcards: min(8, len(study_of(wildcards).study.datasets))
    resources:
        **needs(1000, per_input_mb=20, minutes=120),
    params:
        **job("train"),
    message:
        "{params.title}"
    shell:
        "{params.command} {log:q}"


rule train_second_model:
    """Hybrid Feature Dropout's augmentation and retraining."""
    input:
        data="results/{study}/work/data/folds.zip",
    output:
        model="results/{study}/work/second_models/{label}/{dataset}.zip",
    log:
        "results/{study}/logs/train_second_model/{label}/{dataset}.log",
    priority: 25
    conda:
        "../envs/core.yaml"
    threads: 1
    resources:
        **needs(2500, per_input_mb=10, minutes=240),
    params:
        **job("train_second_model"),
    message:
        "{params.title}"
    shell:
        "{params.command} {log:q}"


rule train_ranker:
    input:
        judgements="results/{study}/work/judgements.zip",
    output:
        ranker="results/{study}/work/ranker.zip",
        qualities="results/{study}/work/qualities.zip",
    log:
        "results/{study}/logs/train.log",
    wildcard_constraints:
        study=plan.pattern("ranking"),
    priority: 30
    conda:
        "../envs/core.yaml"
    threads: 1
    resources:
        **needs(1500, per_input_mb=10, minutes=60),
    params:
        **job("train_ranker"),
    message:
        "{params.title}"
    shell:
        "{params.command} {log:q}"
