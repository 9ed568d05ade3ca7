rule evaluate:
    input:
        findings=WORK + "/findings.zip",
        overview=WORK + "/overview.zip",
        qualities=all_qualities,
        reference=all_references,
        curves=all_curves,
    output:
        summary=WORK + "/summary.zip",
        scores=STUDY + "/scores.csv",
        by_dataset=STUDY + "/scores_by_dataset.csv",
        distances=STUDY + "/distances.csv",
        curves=STUDY + "/drop_curves.csv",
    log:
        LOGS + "/evaluate.log",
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
