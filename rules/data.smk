rule download:
    output:
        file="results/_sources/downloads/{name}",
    log:
        "results/_sources/logs/{name}.log",
    priority: 40
    localrule: True
    conda:
        "../envs/core.yaml"
    threads: 1
    resources:
        **needs(500),
    params:
        **job("download"),
    message:
        "{params.title}"
    shell:
        "{params.command} {log:q}"


rule example:
    output:
        file="results/_sources/examples/{name}.csv",
    log:
        "results/_sources/logs/{name}.log",
    priority: 40
    conda:
        "../envs/core.yaml"
    threads: 1
    resources:
        **needs(500),
    params:
        **job("example"),
    message:
        "{params.title}"
    shell:
        "{params.command} {log:q}"


rule prepare_table:
    input:
        files=source_files,
        memory=outcome.memory_marker(),
    output:
        data="results/{study}/work/data/folds.zip",
        overview="results/{study}/work/overview.zip",
    log:
        "results/{study}/logs/prepare.log",
    wildcard_constraints:
        study=plan.pattern("table"),
    priority: 40
    conda:
        "../envs/core.yaml"
    threads: 1
    resources:
        **needs(1000, per_input_mb=30),
    params:
        **job("prepare_table"),
    message:
        "{params.title}"
    shell:
        "{params.command} {log:q}"


rule read_importances:
    input:
        files=source_files,
        memory=outcome.memory_marker(),
    output:
        findings="results/{study}/work/given.zip",
        overview="results/{study}/work/overview.zip",
    log:
        "results/{study}/logs/prepare.log",
    wildcard_constraints:
        study=plan.pattern("importances"),
    priority: 40
    conda:
        "../envs/core.yaml"
    threads: 1
    resources:
        **needs(1000, per_input_mb=30),
    params:
        **job("read_importances"),
    message:
        "{params.title}"
    shell:
        "{params.command} {log:q}"


for ranking in plan.of_kind("ranking"):

    rule:
        name:
            ranking.reading_rule
        input:
            downloads=fetched_files,
            memory=outcome.memory_marker(),
        output:
            **subset_files(ranking),
            judgements="results/{study}/work/judgements.zip",
            overview="results/{study}/work/overview.zip",
        log:
            "results/{study}/logs/prepare.log",
        wildcard_constraints:
            study=re.escape(ranking.name),
        priority: 40
        conda:
            "../envs/core.yaml"
        threads: 1
        resources:
            **needs(3000, minutes=120),
        params:
            **job("read_papers"),
        message:
            "{params.title}"
        shell:
            "{params.command} {log:q}"


rule prepare_subset:
    """Also binds the ranker to the subset's query, which is the one time that texts are matched."""
    input:
        subset="results/{study}/work/subsets/{part}.jsonl",
        ranker=trained_ranker,
    output:
        data="results/{study}/work/data/{part}.zip",
        models="results/{study}/work/models/{part}.zip",
    log:
        "results/{study}/logs/prepare_subset/{part}.log",
    wildcard_constraints:
        study=plan.pattern("ranking"),
    priority: 30
    group:
        lambda wildcards: short_jobs(wildcards, "prepare")
    conda:
        "../envs/core.yaml"
    threads: 1
    resources:
        **needs(3000),
    params:
        **job("prepare_subset"),
    message:
        "{params.title}"
    shell:
        "{params.command} {log:q}"


rule checkout:
    output:
        folder=directory("results/_sources/checkouts/{commit}"),
    log:
        "results/_sources/logs/checkout/{commit}.log",
    priority: 40
    localrule: True
    conda:
        "../envs/core.yaml"
    threads: 1
    resources:
        **needs(500),
    params:
        **job("checkout"),
    message:
        "{params.title}"
    shell:
        "{params.command} {log:q}"


rule read_texts:
    input:
        files=source_files,
        memory=outcome.memory_marker(),
    output:
        texts=directory("results/{study}/work/texts"),
        overview="results/{study}/work/overview.zip",
    log:
        "results/{study}/logs/prepare.log",
    wildcard_constraints:
        study=plan.pattern("text"),
    priority: 40
    conda:
        "../envs/torch.yaml"
    threads: 1
    resources:
        **needs(3000, minutes=60),
    params:
        **job("read_texts"),
    message:
        "{params.title}"
    shell:
        "{params.command} {log:q}"
