import os
import re
import sys
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

# The plan must come from the same copy of the package as the jobs that it starts.
sys.path.insert(0, f"{workflow.current_basedir}/../workflow_scripts")

from xai_audit.common.options import CumulativeOptions, DropColumnOptions, ExplainOptions
from xai_audit.common.options import JudgeOptions, RetrainOptions
from xai_audit.config.files import read_yaml
from xai_audit.config.record import described
from xai_audit.support.errors import InputError
from xai_audit.core.metric import Requires
from xai_audit.pipeline import criteria_of, judging_of
from xai_audit.table.settings import SHARD as TABLE_SHARD
from xai_audit.workflow import runs, warm
from xai_audit.workflow.plan import SCRIPT, Plan, memory_marker

LIMITS = workflow.resource_settings.resources
try:
    for config_file in workflow.configfiles:
        read_yaml(Path(config_file))
    memory_mb = getattr(LIMITS.get("mem_mb"), "value", LIMITS.get("mem_mb"))
    plan = Plan(config, workflow.resource_settings.cores, memory_mb)
except InputError as error:
    sys.exit(str(error))

# A job that has said why it failed needs no dump of its command.
logger.addFilter(lambda record: f"exit status {runs.EXPLAINED_FAILURE}." not in record.getMessage())

# These paths are not in the commands, since Snakemake would run everything again when they move.
in_conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
os.environ.update(XAI_PYTHON="python" if in_conda else sys.executable, XAI_STAGE=str(SCRIPT))
if runs.is_a_job() and "SLURM_STEP_ID" in os.environ and not in_conda:
    # One submission holds many jobs of a ranker.
    plan.start_jobs_warm(plan.of_kind("ranking"))
ALLOCATOR = " ".join(f"{name}={value}" for name, value in warm.ALLOCATOR.items())
JOB = "--settings {params.settings} --key {params.key:q} --threads {threads} --log {log:q}"


wildcard_constraints:
    study=plan.pattern(),
    method="[^/]+",
    metric="[^/]+",
    shard="[^/]+",
    number="[0-9]+",


def stage(arguments):
    """The command of stage.py, which calls the function of the first word in workflow/jobs.py."""
    return " ".join([ALLOCATOR, '"$XAI_PYTHON" "$XAI_STAGE"', arguments, JOB, "--to {output:q}"])


def study(wildcards):
    return plan.studies[wildcards.study]


def work(wildcards):
    """The study's shards, methods and metrics. Where its data or model decide, this waits."""
    name = wildcards.study
    return plan.work(name, lambda: prepared_by(name).get(study=name).output.outline)


def prepared_by(name):
    is_ranking = plan.studies[name].kind == "ranking"
    return getattr(checkpoints, papers_rule(name) if is_ranking else "prepare")


def papers_rule(name):
    return re.sub(r"\W", lambda found: f"_{ord(found[0])}_", f"prepare_{name}")


def told(name, settings):
    """A rule's params, which Snakemake compares between runs. `settings` takes the wildcards, and
    gives all that the job may read. The key changes when the job's receipt no longer holds."""

    def key(wildcards):
        rest = [value for wildcard, value in wildcards.items() if wildcard != "study"]
        return plan.rerun_key(str(Path(getattr(wildcards, "study", "_sources"), name, *rest)))

    return {
        "settings": lambda wildcards: plan.settings_file(settings(wildcards)),
        "key": key,
    }


def needs(memory_mb, per_input_mb=0, minutes=30, network=lambda wildcards: False):
    """A rule's resources, which grow with its input and with each retry. Where `network` holds,
    it takes a GPU if the config has a partition for those, or `--resources` counts them."""

    def size_mb(input):
        # Snakemake asks again when the job starts, by which time its inputs exist.
        return sum(os.path.getsize(path) for path in input if os.path.exists(path)) / 1e6

    def for_network(wildcards):
        return 6000 if network(wildcards) and study(wildcards).kind == "text" else 0

    slurm = plan.slurm
    wanted = {
        "mem_mb": lambda wildcards, input, attempt: attempt
        * int(memory_mb + per_input_mb * size_mb(input) + for_network(wildcards)),
        "runtime": lambda wildcards, input, attempt: attempt
        * int(minutes * (1 + size_mb(input) / 500)),
    }
    if slurm.account:
        wanted["slurm_account"] = slurm.account
    if slurm.partition or slurm.gpu_partition:
        wanted["slurm_partition"] = (
            lambda w: (network(w) and slurm.gpu_partition) or slurm.partition
        )
    if slurm.gpu_partition or "gpu" in LIMITS:
        wanted["gpu"] = lambda wildcards: 1 if network(wildcards) else None
    return wanted


def has_network(wildcards):
    return study(wildcards).kind in ("text", "image")


def asks_a_network(wildcards):
    return has_network(wildcards) and work(wildcards).asks_the_model(wildcards.method)


def environment(wildcards):
    return "../envs/torch.yaml" if has_network(wildcards) else "../envs/core.yaml"


def for_subsets(wildcards):
    """On a cluster, a ranker's short jobs share their submissions. The profile says how many."""
    if runs.is_a_job() and workflow.group_settings:
        # The SLURM plugin does not pass this on, and would start Snakemake anew for each subset.
        workflow.group_settings.group_components = {"subsets": sys.maxsize}
    return "subsets" if study(wildcards).kind == "ranking" else None


include: "inputs.smk"
