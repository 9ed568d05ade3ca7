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
        "{STAGE} fetch "
        "--settings {params.settings} --key {params.key:q} --threads {threads} --log {log:q} "
        "--to {output:q}"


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
        "{STAGE} fetch "
        "--settings {params.settings} --key {params.key:q} --threads {threads} --log {log:q} "
        "--to {output:q}"


checkpoint prepare:
    """Reads and splits the data, and tries the model. What it finds can decide the other jobs."""
    input:
        data=data_files,
        model=model_files,
        memory=memory_marker(),
    output:
        outline=f"{WORK}/outline.pkl",
        overview=f"{WORK}/overview.pkl",
        data=f"{WORK}/data.pkl",
    log:
        f"{LOGS}/prepare.log",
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
        "{STAGE} prepare "
        "--model {input.model:q} "
        "--settings {params.settings} --key {params.key:q} --threads {threads} --log {log:q} "
        "--to {output:q}"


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
            outline=f"{WORK}/outline.pkl",
            overview=f"{WORK}/overview.pkl",
            data=f"{WORK}/data.pkl",
            subsets=[
                f"{WORK}/subsets/{shard}.jsonl" for shard in plan.studies[ranking].best_case.shards
            ],
        log:
            f"{LOGS}/prepare.log",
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
            "{STAGE} prepare "
            "--model {input.model:q} "
            "--settings {params.settings} --key {params.key:q} --threads {threads} --log {log:q} "
            "--to {output:q}"
