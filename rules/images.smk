rule example_photographs:
    output:
        folder=directory("results/_sources/examples/photographs"),
    log:
        "results/_sources/logs/photographs.log",
    priority: 40
    conda:
        "../envs/torch.yaml"
    threads: 1
    resources:
        **needs(500),
    params:
        **job("example_photographs"),
    message:
        "{params.title}"
    shell:
        "{params.command} {log:q}"


rule read_images:
    input:
        files=source_files,
        memory=outcome.memory_marker(),
    output:
        images="results/{study}/work/images.zip",
        overview="results/{study}/work/overview.zip",
    log:
        "results/{study}/logs/prepare.log",
    wildcard_constraints:
        study=plan.pattern("image"),
    priority: 40
    conda:
        "../envs/core.yaml"
    threads: share_of_cores(2)
    resources:
        **needs(2000, minutes=60),
    params:
        **job("read_images"),
    message:
        "{params.title}"
    shell:
        "{params.command} {log:q}"


rule explain_images:
    """One pass per image gives every method's map."""
    input:
        images="results/{study}/work/images.zip",
        model=model_folder,
    output:
        shard="results/{study}/work/shards/{shard}.zip",
        maps="results/{study}/maps/{shard}.npz",
    log:
        "results/{study}/logs/explain_images/{shard}.log",
    priority: 20
    conda:
        "../envs/torch.yaml"
    threads: lambda wildcards: share_of_cores(len(study_of(wildcards).shards))
    resources:
        **needs(4000, minutes=60, network=True),
    params:
        **job("explain_images"),
    message:
        "{params.title}"
    shell:
        "{params.command} {log:q}"


rule remove_pixels:
    input:
        images="results/{study}/work/images.zip",
        model=model_folder,
        shard=shard_of_judged,
    output:
        removals="results/{study}/work/removals/{shard}.zip",
    log:
        "results/{study}/logs/remove_pixels/{shard}.log",
    priority: 10
    conda:
        "../envs/torch.yaml"
    threads: share_of_cores(1)
    resources:
        **needs(4000, minutes=120, network=True),
    params:
        **job("remove_pixels"),
    message:
        "{params.title}"
    shell:
        "{params.command} {log:q}"


rule randomise_weights:
    input:
        images="results/{study}/work/images.zip",
        model=model_folder,
        shard=shard_of_judged,
    output:
        randomised="results/{study}/work/randomised/{shard}.zip",
    log:
        "results/{study}/logs/randomise_weights/{shard}.log",
    conda:
        "../envs/torch.yaml"
    threads: share_of_cores(1)
    resources:
        **needs(4000, network=True),
    params:
        **job("randomise_weights"),
    message:
        "{params.title}"
    shell:
        "{params.command} {log:q}"


rule collect_images:
    input:
        images="results/{study}/work/images.zip",
        shards=all_shards,
    output:
        table="results/{study}/prediction_change.csv",
        maps="results/{study}/work/maps.zip",
        findings="results/{study}/work/findings.zip",
    log:
        "results/{study}/logs/collect.log",
    wildcard_constraints:
        study=plan.pattern("image"),
    conda:
        "../envs/core.yaml"
    threads: 1
    resources:
        **needs(1000),
    params:
        **job("collect_images"),
    message:
        "{params.title}"
    shell:
        "{params.command} {log:q}"
