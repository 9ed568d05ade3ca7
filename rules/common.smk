import atexit
import os
import sys
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

# The plan must come from the same copy of the package as the scripts that it starts.
sys.path.insert(0, f"{workflow.current_basedir}/../workflow_scripts")

from xai_audit.config.files import read_yaml
from xai_audit.core.errors import InputError
from xai_audit.metrics.base import Requires
from xai_audit.plan import outcome
from xai_audit.plan.explained import CHANCE
from xai_audit.plan.paths import path_of
from xai_audit.plan.workflow import Plan

try:
    for config_file in workflow.configfiles:
        read_yaml(Path(config_file))
    plan = Plan(config)
    plan.check()
except InputError as error:
    sys.exit(str(error))

logger.addFilter(outcome.is_news)

CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
PYTHON = "python" if CONDA else sys.executable


wildcard_constraints:
    study=plan.pattern(),
    label="[^/]+",
    part="[^/]+",
    dataset="[^/]+",
    name="[^/]+",
    shard="[0-9]+",


def job(rule_name):
    """A rule's params. Snakemake compares `key` between runs, but not the others, which take
    more than the wildcards."""

    def spec(wildcards):
        return plan.spec(rule_name, dict(wildcards.items()))

    return {
        "key": lambda wildcards: spec(wildcards).key(rule_name),
        "title": lambda wildcards, input: spec(wildcards).title,
        "command": lambda wildcards, input, output, threads: spec(wildcards).command(
            rule_name, PYTHON, dict(input.items()), dict(output.items()), threads
        ),
    }


def needs(memory_mb, per_input_mb=0, minutes=30):
    """A rule's resources, which grow with its input and with each retry."""

    def memory(wildcards, input, attempt):
        # Snakemake asks again when the job starts, by which time its inputs exist.
        size_mb = sum(os.path.getsize(path) for path in input if os.path.exists(path)) / 1e6
        return attempt * int(memory_mb + per_input_mb * size_mb)

    return {"mem_mb": memory, "runtime": lambda wildcards, attempt: attempt * minutes}


def share_of_cores(jobs):
    """Threads for each of this many jobs that can run side by side."""
    return max(1, min(8, (workflow.cores or 1) // max(1, jobs)))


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
