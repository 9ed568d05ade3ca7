OTHER_TABLES = [
    *("scores_by_dataset", "standings", "top_features", "agreement", "disputed_rows"),
    *("drop_curves", "removal_curves", "row_fidelity", "subgroups", "logs/effort"),
]


rule tabulate:
    """The importances, images' prediction changes, words' values, or the drop-column importances."""
    input:
        overview="results/{study}/work/overview.pkl",
        values=tabulated,
    output:
        "results/{study}/{table}.csv",
    log:
        "results/{study}/logs/tabulate/{table}.log",
    wildcard_constraints:
        table="importance|prediction_change|words|reference",
    group:
        "report"
    conda:
        "../envs/core.yaml"
    threads: 1
    resources:
        **needs(1000),
    params:
        **told("tabulate", lambda w: (work(w).labels, work(w).shards)),
    message:
        "{wildcards.study}: write {wildcards.table}.csv"
    shell:
        stage("tabulate --overview {input.overview:q} --values {input.values:q}")


rule evaluate:
    """The metrics and the verdict."""
    input:
        overview="results/{study}/work/overview.pkl",
        attributions=attributions,
        qualities=qualities,
        removals=judged(rules.judge.output[0], Requires.REMOVALS, Requires.GAINS),
        asked=asked,
        subgroups=by_subgroup,
        randomised=judged(rules.randomise.output[0], Requires.RANDOMISED),
        reference=retrained(rules.drop_column.output[0], Requires.REFERENCE),
        retrained=retrained(rules.retrain.output[0], Requires.CURVES),
    output:
        summary="results/{study}/work/summary.pkl",
        verdict=report("results/{study}/verdict.json", category="{study}"),
        scores=report("results/{study}/scores.csv", category="{study}"),
        tables=expand("results/{{study}}/{table}.csv", table=OTHER_TABLES),
    log:
        "results/{study}/logs/evaluate.log",
    group:
        "report"
    conda:
        "../envs/core.yaml"
    threads: 1
    resources:
        **needs(1000),
    params:
        **told("evaluate", lambda w: (criteria_of(study(w), work(w).chosen), work(w).current_files)),
    message:
        "{wildcards.study}: compute the metrics"
    shell:
        stage(
            "evaluate --overview {input.overview:q} "
            "--attributions {input.attributions:q} --qualities {input.qualities:q} "
            "--removals {input.removals:q} --randomised {input.randomised:q} --asked {input.asked:q} "
            "--reference {input.reference:q} --retrained {input.retrained:q} "
            "--subgroups {input.subgroups:q}"
        )


rule reasons:
    """Each row's reasons, by the method that the verdict recommends."""
    input:
        shard=f"results/{{study}}/work/shards/{TABLE_SHARD}.pkl",
        attributions=attributions,
        summary=rules.evaluate.output.summary,
    output:
        facts="results/{study}/work/reasons.pkl",
        table=report("results/{study}/reasons.csv", category="{study}"),
    log:
        "results/{study}/logs/reasons.log",
    group:
        "report"
    conda:
        environment
    threads: plan.share_of_cores()
    resources:
        **needs(2500, per_input_mb=10, minutes=120),
    params:
        **told("reasons", for_further_rows),
    message:
        "{wildcards.study}: give each row's reasons"
    shell:
        stage(
            "reasons --shard {input.shard:q} --attributions {input.attributions:q} "
            "--summary {input.summary:q}"
        )


rule figures:
    """It also writes them to figures/."""
    input:
        summary=rules.evaluate.output.summary,
    output:
        drawn="results/{study}/work/figures.pkl",
        copies=report(
            directory("results/{study}/work/figures"),
            patterns=["{figure}.svg"],
            category="{study}",
            subcategory="Figures",
        ),
    log:
        "results/{study}/logs/figures.log",
    group:
        "report"
    conda:
        "../envs/core.yaml"
    threads: 1
    resources:
        **needs(1000),
    params:
        **told("figures", lambda w: None),
    message:
        "{wildcards.study}: draw the figures"
    shell:
        stage("figures --summary {input.summary:q}")


rule rows:
    """The page that looks up single rows, texts or images."""
    input:
        summary=rules.evaluate.output.summary,
        reasons=reasons,
        attributions=lambda w: [] if reasons(w) or work(w).outline.has_one_row else attributions(w),
    output:
        "results/{study}/rows.html",
    log:
        "results/{study}/logs/rows.log",
    group:
        "report"
    conda:
        "../envs/core.yaml"
    threads: 1
    resources:
        **needs(1000),
    params:
        **told("rows", lambda w: study(w).report.title or w.study),
    message:
        "{wildcards.study}: write the page of single rows"
    shell:
        stage(
            "rows --summary {input.summary:q} --reasons {input.reasons:q} "
            "--attributions {input.attributions:q}"
        )


rule report:
    """The study's page."""
    input:
        summary=rules.evaluate.output.summary,
        figures=rules.figures.output.drawn,
        tables=tables,
        rows=lambda w: rules.rows.output if work(w).has_rows_page else [],
        reasons=reasons,
    output:
        page=report("results/{study}/report.html", category="{study}"),
        record="results/{study}/logs/record.json",
    log:
        "results/{study}/logs/report.log",
    group:
        "report"
    conda:
        "../envs/core.yaml"
    threads: 1
    resources:
        **needs(1000),
    params:
        **told("report", lambda w: described(w.study, study(w), work(w).chosen)),
    message:
        "{wildcards.study}: write the report"
    shell:
        stage(
            "report --summary {input.summary:q} --figures {input.figures:q} --reasons {input.reasons:q}"
        )


rule index:
    """The page that links the studies, and all their standings."""
    input:
        summaries=expand(rules.evaluate.output.summary, study=plan.studies),
    output:
        page="results/index.html",
        standings="results/standings.csv",
    log:
        "results/_sources/logs/index.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    threads: 1
    resources:
        **needs(1000),
    params:
        **told("index", lambda w: {name: one.kind for name, one in plan.studies.items()}),
    message:
        "write the index"
    shell:
        stage("index --summaries {input.summaries:q}")
