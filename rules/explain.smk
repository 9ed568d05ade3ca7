rule coalitions:
    """One table of outputs, which Shapley, KernelSHAP and both Preddiffs read."""
    input:
        shard=rules.train.output.shard,
    output:
        "results/{study}/work/coalitions/{shard}.pkl",
    log:
        "results/{study}/logs/coalitions/{shard}.log",
    priority: 22
    group:
        for_subsets
    conda:
        environment
    threads: lambda w: plan.share_of_cores(len(work(w).shards))
    resources:
        **needs(1500, per_input_mb=10, minutes=120, network=has_network),
    params:
        **told("coalitions", lambda w: ExplainOptions.of(study(w))),
    message:
        "{wildcards.study}: score the coalitions of {wildcards.shard}"
    shell:
        stage("coalitions --shard {input.shard:q}")


rule explain:
    """One method on one shard, or all on a shard of images or words. It also writes the method's
    files in explanations/, or the maps."""
    input:
        shard=rules.train.output.shard,
        coalitions=shared_coalitions,
        second_models=second_models,
    output:
        "results/{study}/work/attributions/{method}/{shard}.pkl",
    log:
        "results/{study}/logs/explain/{method}/{shard}.log",
    # Anchor is one long job, which should not be left for last.
    priority: lambda wildcards: 26 if wildcards.method == "anchor" else 20
    group:
        for_subsets
    conda:
        environment
    threads: threads_to_explain
    resources:
        **needs(2500, per_input_mb=5, minutes=120, network=asks_a_network),
    params:
        **told("explain", lambda w: (chosen_methods(w), ExplainOptions.of(study(w)))),
    message:
        "{wildcards.study}: explain {wildcards.shard} by {wildcards.method}"
    shell:
        stage(
            "explain --shard {input.shard:q} --coalitions {input.coalitions:q} "
            "--second-models {input.second_models:q}"
        )
