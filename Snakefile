from snakemake.utils import min_version

min_version("9.27")

# Snakemake merges configs, so the example is loaded only when there are no other studies.
if "studies" not in config:

    configfile: f"{workflow.current_basedir}/config/config.yaml"


include: "rules/common.smk"
include: "rules/prepare.smk"
include: "rules/train.smk"
include: "rules/explain.smk"
include: "rules/judge.smk"
include: "rules/report.smk"


rule all:
    default_target: True
    input:
        final_outputs,


onstart:
    plan.begin(jobs_run_here=not (workflow.non_local_exec or in_conda))


onsuccess:
    plan.end()


onerror:
    plan.end(runs.failures())
