rule evaluate:
    input:
        findings="results/{study}/work/findings.zip",
        overview="results/{study}/work/overview.zip",
        qualities=all_qualities,
        reference=all_references,
        curves=all_curves,
    output:
        summary="results/{study}/work/summary.zip",
        scores="results/{study}/scores.csv",
        by_dataset="results/{study}/scores_by_dataset.csv",
        distances="results/{study}/distances.csv",
        curves="results/{study}/drop_curves.csv",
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
