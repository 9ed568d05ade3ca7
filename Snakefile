from snakemake.utils import min_version

min_version("9.27")

# Snakemake merges configs, so the example is loaded only when there are no other studies.
if "studies" not in config:

    configfile: f"{workflow.current_basedir}/config/config.yaml"


include: "rules/common.smk"
include: "rules/data.smk"
include: "rules/train.smk"
include: "rules/explain.smk"
include: "rules/retrain.smk"
include: "rules/images.smk"
include: "rules/evaluate.smk"
include: "rules/report.smk"


rule all:
    default_target: True
    input:
        final_outputs,


onstart:
    runs.begin()
    outcome.clear_failures()


# At exit, so that Snakemake's own last lines do not bury these.
onsuccess:
    outcome.clear_outdated(plan)
    if reports := outcome.reports(plan):
        atexit.register(print, reports)


onerror:
    waiting = (job for job in workflow.dag.needrun_jobs() if job.rule.name == "evaluate")
    outcome.withdraw_verdicts(job.wildcards.study for job in waiting)
    atexit.register(print, outcome.failures(), file=sys.stderr)
