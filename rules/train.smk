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
        model="results/{study}/work/second_models/{label}/{number}.zip",
    log:
        "results/{study}/logs/train_second_model/{label}/{number}.log",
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


rule fetch_model:
    output:
        folder=directory("results/_sources/models/{name}"),
    log:
        "results/_sources/logs/fetch_model/{name}.log",
    priority: 35
    localrule: True
    conda:
        "../envs/torch.yaml"
    threads: 1
    resources:
        **needs(500),
    params:
        **job("fetch_model"),
    message:
        "{params.title}"
    shell:
        "{params.command} {log:q}"


rule fine_tune:
    input:
        texts="results/{study}/work/texts",
        base=model_folder,
    output:
        model=directory("results/{study}/models/{part}"),
    log:
        "results/{study}/logs/fine_tune/{part}.log",
    wildcard_constraints:
        study=plan.pattern("text"),
    priority: 30
    conda:
        "../envs/torch.yaml"
    threads: lambda wildcards: study_of(wildcards).study.training.threads
    resources:
        **needs(10000, minutes=1440, network=True),
    params:
        **job("fine_tune"),
    message:
        "{params.title}"
    shell:
        "{params.command} {log:q}"


rule prepare_classifier:
    """Tokenises each part of each text once, and measures the model on the held-out ones."""
    input:
        texts="results/{study}/work/texts",
        model=classifier,
    output:
        data="results/{study}/work/data/{part}.zip",
        models="results/{study}/work/models/{part}.zip",
        qualities="results/{study}/work/qualities/{part}.zip",
    log:
        "results/{study}/logs/prepare_classifier/{part}.log",
    wildcard_constraints:
        study=plan.pattern("text"),
    priority: 25
    conda:
        "../envs/torch.yaml"
    threads: lambda wildcards: share_of_cores(len(study_of(wildcards).parts))
    resources:
        **needs(4000, minutes=120, network=True),
    params:
        **job("prepare_classifier"),
    message:
        "{params.title}"
    shell:
        "{params.command} {log:q}"
