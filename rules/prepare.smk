rule fetch_file:
    """A download or an example. Nodes need no internet, since this runs on the submitting host."""
    output:
        "results/_sources/{path}",
    log:
        "results/_sources/logs/fetch/{path}.log",
    wildcard_constraints:
        path=plan.paths_to_fetch(folders=False),
    priority: 40
    localrule: True
    conda:
        "../envs/core.yaml"
    threads: 1
    resources:
        **needs(500),
    params:
        **told("fetch", lambda w: plan.fetched[f"results/_sources/{w.path}"]),
    message:
        "fetch {wildcards.path}"
    shell:
        stage("fetch")


rule fetch_folder:
    """A corpus, a network or the example's photographs."""
    output:
        directory("results/_sources/{path}"),
    log:
        "results/_sources/logs/fetch/{path}.log",
    wildcard_constraints:
        path=plan.paths_to_fetch(folders=True),
    priority: 40
    localrule: True
    conda:
        "../envs/torch.yaml"
    threads: 1
    resources:
        **needs(500),
    params:
        **told("fetch", lambda w: plan.fetched[f"results/_sources/{w.path}"]),
    message:
        "fetch {wildcards.path}"
    shell:
        stage("fetch")


checkpoint prepare:
    """Reads and splits the data, and tries the model. What it finds can decide the other jobs."""
    input:
        data=data_files,
        model=model_files,
        memory=memory_marker(),
    output:
        outline="results/{study}/work/outline.pkl",
        overview="results/{study}/work/overview.pkl",
        data="results/{study}/work/data.pkl",
    log:
        "results/{study}/logs/prepare.log",
    wildcard_constraints:
        study=plan.pattern("table", "text", "image", "importances"),
    priority: 40
    conda:
        environment
    threads: 1
    resources:
        **needs(2000, per_input_mb=30, minutes=60),
    params:
        **told("prepare", lambda w: study(w).only(study(w).prepared_by)),
    message:
        "{wildcards.study}: read and split the data"
    shell:
        stage("prepare --model {input.model:q}")


for ranking in plan.of_kind("ranking"):

    checkpoint:
        """The same for a ranker, whose papers go into a file per subset."""
        name:
            papers_rule(ranking)
        input:
            data=fetched_data,
            model=model_files,
            memory=memory_marker(),
        output:
            outline="results/{study}/work/outline.pkl",
            overview="results/{study}/work/overview.pkl",
            data="results/{study}/work/data.pkl",
            subsets=expand(
                "results/{{study}}/work/subsets/{shard}.jsonl",
                shard=plan.studies[ranking].best_case.shards,
            ),
        log:
            "results/{study}/logs/prepare.log",
        wildcard_constraints:
            study=re.escape(ranking),
        priority: 40
        conda:
            environment
        threads: 1
        resources:
            **needs(3000, minutes=120),
        params:
            **told("prepare", lambda w: study(w).only(study(w).prepared_by)),
        message:
            "{wildcards.study}: read and split the data"
        shell:
            stage("prepare --model {input.model:q}")
