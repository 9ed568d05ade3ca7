rule train_ranker:
    """The built-in ranker, which all subsets share."""
    input:
        data="results/{study}/work/data.pkl",
    output:
        ranker="results/{study}/work/ranker.pkl",
        qualities="results/{study}/work/ranker_quality.pkl",
    log:
        "results/{study}/logs/train_ranker.log",
    priority: 30
    conda:
        "../envs/core.yaml"
    threads: 1
    resources:
        **needs(1500, per_input_mb=10, minutes=60),
    params:
        **told("train_ranker", lambda w: study(w).only(study(w).trained_by)),
    message:
        "{wildcards.study}: train the ranker"
    shell:
        stage("train_ranker --data {input.data:q}")


rule fine_tune:
    """A killed job goes on from its last checkpoint."""
    input:
        data="results/{study}/work/data.pkl",
        model=model_files,
    output:
        directory("results/{study}/models/{shard}"),
    log:
        "results/{study}/logs/fine_tune/{shard}.log",
    wildcard_constraints:
        study=plan.pattern("text"),
    priority: 30
    conda:
        "../envs/torch.yaml"
    threads: lambda wildcards: study(wildcards).training.threads
    resources:
        **needs(10000, minutes=1440, network=has_network),
    params:
        **told("fine_tune", lambda w: study(w).only(study(w).tuned_by)),
    message:
        "{wildcards.study}: fine-tune on {wildcards.shard}"
    shell:
        stage(
            "fine_tune --data {input.data:q} --model {input.model:q} "
            "--shard {wildcards.shard:q}"
        )


rule train:
    """A model for each data set of the shard, trained here or given, and its held-out score."""
    input:
        data=shard_data,
        model=model_files,
        fitted=fitted,
    output:
        shard="results/{study}/work/shards/{shard}.pkl",
        learner="results/{study}/work/learners/{shard}.pkl",
        qualities="results/{study}/work/qualities/{shard}.pkl",
    log:
        "results/{study}/logs/train/{shard}.log",
    priority: 30
    group:
        for_subsets
    conda:
        environment
    threads: lambda w: plan.share_of_cores(len(work(w).shards))
    resources:
        **needs(3000, per_input_mb=20, minutes=120, network=lambda w: study(w).kind == "text"),
    params:
        **told("train", lambda w: study(w).only(study(w).trained_by)),
    message:
        "{wildcards.study}: train or assess the model on {wildcards.shard}"
    shell:
        stage(
            "train --data {input.data:q} --model {input.model:q} "
            "--fitted {input.fitted:q} --shard {wildcards.shard:q}"
        )


rule augment:
    """Hybrid Feature Dropout's zeroed copies of the rows, and the model trained on them."""
    input:
        shard=rules.train.output.shard,
        learner=rules.train.output.learner,
    output:
        "results/{study}/work/second_models/{method}/{shard}/{number}.pkl",
    log:
        "results/{study}/logs/augment/{method}/{shard}/{number}.log",
    priority: 25
    conda:
        environment
    threads: 1
    resources:
        **needs(2500, per_input_mb=10, minutes=240),
    params:
        **told("augment", lambda w: (chosen_methods(w), RetrainOptions.of(study(w)))),
    message:
        "{wildcards.study}: train model {wildcards.number} of {wildcards.method}"
    shell:
        stage(
            "augment --shard {input.shard:q} --learner {input.learner:q} "
            "--number {wildcards.number}"
        )
