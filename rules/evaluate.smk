rule remove_features:
    """Deletion and insertion on the fixed model, for one method or for the random orders."""
    input:
        data="results/{study}/work/data/{part}.zip",
        models="results/{study}/work/models/{part}.zip",
        findings=judged_findings,
    output:
        removals="results/{study}/work/removals/{label}/{part}.zip",
    log:
        "results/{study}/logs/remove_features/{label}/{part}.log",
    priority: 10
    group:
        lambda wildcards: short_jobs(wildcards, "remove_features")
    conda:
        models_environment
    threads: judging_threads
    resources:
        **needs(1500, per_input_mb=5, minutes=60, network=True),
    params:
        **job("remove_features"),
    message:
        "{params.title}"
    shell:
        "{params.command} {log:q}"


rule evaluate:
    input:
        findings="results/{study}/work/findings.zip",
        overview="results/{study}/work/overview.zip",
        qualities=all_qualities,
        reference=all_references,
        retrained=all_retrained,
        removals=all_removals,
        maps=all_maps,
        randomised=all_randomised,
    output:
        summary="results/{study}/work/summary.zip",
        verdict=report("results/{study}/verdict.json", category="{study}"),
        scores=report("results/{study}/scores.csv", category="{study}"),
        by_dataset="results/{study}/scores_by_dataset.csv",
        standings="results/{study}/standings.csv",
        top_features="results/{study}/top_features.csv",
        agreement="results/{study}/agreement.csv",
        disputes="results/{study}/disputed_rows.csv",
        drop_curves="results/{study}/drop_curves.csv",
        removal_curves="results/{study}/removal_curves.csv",
        effort="results/{study}/logs/effort.csv",
    log:
        "results/{study}/logs/evaluate.log",
    conda:
        "../envs/core.yaml"
    threads: 1
    resources:
        **needs(1000),
    params:
        **job("evaluate"),
    message:
        "{params.title}"
    shell:
        "{params.command} {log:q}"
