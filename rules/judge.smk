rule judge:
    """Fidelity on the fixed model. After a method is added, only its orders are scored."""
    input:
        shard=rules.train.output.shard,
        attributions=attributions,
    output:
        "results/{study}/work/removals/{shard}.pkl",
    log:
        "results/{study}/logs/judge/{shard}.log",
    priority: 10
    group:
        for_subsets
    conda:
        environment
    threads: lambda w: plan.share_of_cores(len(work(w).judged(Requires.REMOVALS, Requires.GAINS)))
    resources:
        **needs(2500, per_input_mb=5, minutes=240, network=has_network),
    params:
        **told("judge", lambda w: judging_of(study(w), work(w).chosen)),
    message:
        "{wildcards.study}: remove the top features in {wildcards.shard}"
    shell:
        stage("judge --shard {input.shard:q} --attributions {input.attributions:q}")


rule measure:
    """A metric that asks the model further, about each method's values per row."""
    input:
        shard=rules.train.output.shard,
        attributions=attributions,
    output:
        "results/{study}/work/asked/{metric}/{shard}.pkl",
    log:
        "results/{study}/logs/measure/{metric}/{shard}.log",
    group:
        for_subsets
    conda:
        environment
    threads: lambda w: plan.share_of_cores(len(work(w).shards) * len(work(w).chosen.asking))
    resources:
        **needs(2500, per_input_mb=5, minutes=240, network=has_network),
    params:
        **told("measure", lambda w: (*for_further_rows(w), work(w).chosen.asking[w.metric])),
    message:
        "{wildcards.study}: measure {wildcards.metric} on {wildcards.shard}"
    shell:
        stage("measure --shard {input.shard:q} --attributions {input.attributions:q}")


rule subgroups:
    """Fidelity within each level, with more rows of those that have few."""
    input:
        shard=rules.train.output.shard,
        attributions=attributions,
        removals=rules.judge.output,
    output:
        "results/{study}/work/subgroups/{shard}.pkl",
    log:
        "results/{study}/logs/subgroups/{shard}.log",
    conda:
        environment
    threads: plan.share_of_cores()
    resources:
        **needs(2500, per_input_mb=5, minutes=240),
    params:
        **told("subgroups", for_further_rows),
    message:
        "{wildcards.study}: judge the subgroups"
    shell:
        stage(
            "subgroups --shard {input.shard:q} --attributions {input.attributions:q} "
            "--removals {input.removals:q}"
        )


rule randomise:
    """The maps or the words' values again, after the network's weights are shuffled."""
    input:
        shard=rules.train.output.shard,
        attributions=attributions,
    output:
        "results/{study}/work/randomised/{shard}.pkl",
    log:
        "results/{study}/logs/randomise/{shard}.log",
    conda:
        "../envs/torch.yaml"
    threads: plan.share_of_cores()
    resources:
        **needs(4000, minutes=60, network=has_network),
    params:
        **told(
            "randomise",
            lambda w: (list(work(w).chosen.methods.values()), JudgeOptions.of(study(w))),
        ),
    message:
        "{wildcards.study}: shuffle the weights for shard {wildcards.shard}"
    shell:
        stage("randomise --shard {input.shard:q} --attributions {input.attributions:q}")


rule drop_column:
    """Retraining without each feature in turn."""
    input:
        shard=rules.train.output.shard,
        learner=rules.train.output.learner,
    output:
        "results/{study}/work/reference/{shard}/{number}.pkl",
    log:
        "results/{study}/logs/drop_column/{shard}/{number}.log",
    conda:
        environment
    threads: lambda w: plan.share_of_cores(len(work(w).retrained(Requires.REFERENCE)))
    resources:
        **needs(1000, per_input_mb=15, minutes=240, network=has_network),
    params:
        **told("drop_column", lambda w: DropColumnOptions.of(study(w))),
    message:
        "{wildcards.study}: retrain model {wildcards.number} without each feature"
    shell:
        stage(
            "drop_column --shard {input.shard:q} --learner {input.learner:q} "
            "--number {wildcards.number}"
        )


rule retrain:
    """Retraining without the top features of every order. Each set is trained for only once."""
    input:
        shard=rules.train.output.shard,
        learner=rules.train.output.learner,
        attributions=attributions,
    output:
        "results/{study}/work/retrained/{shard}/{number}.pkl",
    log:
        "results/{study}/logs/retrain/{shard}/{number}.log",
    priority: 10
    conda:
        environment
    threads: plan.share_of_cores()
    resources:
        **needs(1500, per_input_mb=15, minutes=480, network=has_network),
    params:
        **told("retrain", lambda w: CumulativeOptions.of(study(w))),
    message:
        "{wildcards.study}: retrain model {wildcards.number} without the top features"
    shell:
        stage(
            "retrain --shard {input.shard:q} --learner {input.learner:q} "
            "--attributions {input.attributions:q} --number {wildcards.number}"
        )
