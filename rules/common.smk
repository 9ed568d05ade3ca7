import atexit
import os
import re
import sys
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

# The plan must come from the same copy of the package as the scripts that it starts.
sys.path.insert(0, f"{workflow.current_basedir}/../workflow_scripts")

from xai_audit.config.files import read_yaml
from xai_audit.config.sources import path_of
from xai_audit.core.errors import InputError
from xai_audit.metrics.base import Requires
from xai_audit.plan import outcome, runs
from xai_audit.plan.explained import CHANCE
from xai_audit.plan.workflow import Plan

try:
    for config_file in workflow.configfiles:
        read_yaml(Path(config_file))
    plan = Plan(config)
    plan.check(getattr(workflow.global_resources.get("mem_mb"), "value", None))
except InputError as error:
    sys.exit(str(error))

logger.addFilter(outcome.is_news)

CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
PYTHON = "python" if CONDA else sys.executable
# A job on a cluster reads these rules again, and must come to the threads that it was given.
CORES = int(
    os.environ.setdefault("XAI_AUDIT_CORES", str(workflow.global_resources["_cores"].value or 1))
)


wildcard_constraints:
    study=plan.pattern(),
    label="[^/]+",
    part="[^/]+",
    number="[0-9]+",
    name="[^/]+",
    shard="[0-9]+",


def job(rule_name):
    """A rule's params. Snakemake compares `key` between runs, but not the others, which take
    more than the wildcards."""

    def spec(wildcards):
        return plan.spec(rule_name, dict(wildcards.items()))

    return {
        "key": lambda wildcards: plan.key(rule_name, dict(wildcards.items())),
        "title": lambda wildcards, input: spec(wildcards).title,
        "command": lambda wildcards, input, output, threads: spec(wildcards).command(
            rule_name, PYTHON, dict(input.items()), dict(output.items()), threads, plan.digest
        ),
    }


def needs(memory_mb, per_input_mb=0, minutes=30, network=False):
    """A rule's resources, which grow with its input and with each retry. With `network`, it takes
    a GPU in a text or image study, if there is one."""

    def size_mb(input):
        # Snakemake asks again when the job starts, by which time its inputs exist.
        return sum(map(size_of, input)) / 1e6

    def on_gpu(wildcards):
        return network and plan.slurm.gpu_partition and is_kind(wildcards, "text", "image")

    wanted = {
        "mem_mb": lambda wildcards, input, attempt: attempt
        * int(memory_mb + per_input_mb * size_mb(input) + extra_memory(wildcards, network)),
        "runtime": lambda wildcards, input, attempt: attempt
        * int(minutes * (1 + size_mb(input) / 500)),
    }
    if plan.slurm.account:
        wanted["slurm_account"] = plan.slurm.account
    if plan.slurm.partition or plan.slurm.gpu_partition:
        wanted["slurm_partition"] = lambda w: (
            plan.slurm.gpu_partition if on_gpu(w) else plan.slurm.partition
        )
    if network and plan.slurm.gpu_partition:
        wanted["gpu"] = lambda wildcards: 1 if on_gpu(wildcards) else None
    return wanted


def size_of(path):
    try:
        return os.stat(path).st_size
    except OSError:
        return 0


def extra_memory(wildcards, network):
    return 6000 if network and is_kind(wildcards, "text") else 0


def short_jobs(wildcards, name):
    """On a cluster, one method's jobs on the subsets of a ranker share their submissions."""
    if is_kind(wildcards, "ranking"):
        group = f"{wildcards.study}.{name}"
        # The profile sizes all these groups by one name.
        workflow.parent_groupids[group] = "short"
        return group


def share_of_cores(jobs):
    """Threads for each of this many jobs that can run side by side."""
    return max(1, min(8, CORES // max(1, jobs)))


def explaining_threads(wildcards):
    study = study_of(wildcards)
    return share_of_cores(len(study.parts) * len(study.methods))


def study_of(wildcards):
    return plan.studies[wildcards.study]


def judging_threads(wildcards):
    study = study_of(wildcards)
    return share_of_cores(
        len(study.parts) * (1 if wildcards.label == CHANCE else len(study.methods))
    )


def is_kind(wildcards, *kinds):
    return study_of(wildcards).study.kind in kinds


def models_environment(wildcards):
    return "../envs/torch.yaml" if is_kind(wildcards, "text") else "../envs/core.yaml"


include: "inputs.smk"
