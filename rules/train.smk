rule train:
    input:
        data="results/{study}/work/data.zip",
    output:
        models="results/{study}/work/models.zip",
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
        data="results/{study}/work/data.zip",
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
