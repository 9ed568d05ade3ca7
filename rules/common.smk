import atexit
import os
import sys
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

# The plan must come from the same copy of the package as the scripts that it starts.
sys.path.insert(0, f"{workflow.current_basedir}/../workflow_scripts")

from xai_audit.config.files import read_yaml
from xai_audit.core.errors import InputError
from xai_audit.plan import outcome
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


def source_files(wildcards):
    # The user's files count by their content, which is in the job's key, and not by their date.
    study = study_of(wildcards)
    paths = map(path_of, study.sources)
    return [ancient(str(path)) if path in study.own_files else str(path) for path in paths]


def second_models(wildcards):
    study = study_of(wildcards)
    wanted = study.methods[wildcards.label].method.train_second_model
    datasets = study.parts[wildcards.part] if wanted else []
    return expand(rules.train_second_model.output.model, dataset=datasets, **wildcards)


def trained_ranker(wildcards):
    return rules.train_ranker.output.ranker if study_of(wildcards).trains else []


def base_model(wildcards):
    study = study_of(wildcards)
    return ancient(str(study.base_model)) if study.model_files else str(study.base_model)


def classifier(wildcards):
    if study_of(wildcards).study.fine_tunes:
        return "results/{study}/models/{part}"
    return base_model(wildcards)


def models_environment(wildcards):
    return "../envs/torch.yaml" if study_of(wildcards).study.kind == "text" else "../envs/core.yaml"


def shared_coalitions(wildcards):
    wanted = study_of(wildcards).methods[wildcards.label].method.uses_coalitions
    return rules.coalitions.output.coalitions if wanted else []


def all_findings(wildcards):
    study = study_of(wildcards)
    if not study.methods:
        return rules.read_importances.output.findings
    return expand(
        rules.explain.output.findings, label=study.methods, part=study.parts, study=study.name
    )


def all_qualities(wildcards):
    study = study_of(wildcards)
    if study.study.kind == "text":
        return expand(rules.prepare_classifier.output.qualities, part=study.parts, **wildcards)
    return "results/{study}/work/qualities.zip" if study.trains else []


def all_references(wildcards):
    return [
        rules.drop_column.output.reference.format(study=wildcards.study, part=part, number=number)
        for part, number in study_of(wildcards).reference_datasets
    ]


def all_curves(wildcards):
    study = study_of(wildcards)
    return expand(
        rules.drop_cumulative.output.curves,
        label=study.curve_labels,
        part=study.parts,
        study=study.name,
    )


def final_outputs(wildcards):
    retrained = [name for name, study in plan.studies.items() if study.reference_datasets]
    return [
        rules.index.output.page,
        *expand(rules.report.output.page, study=plan.studies),
        *expand(rules.collect.output.table, study=plan.studies),
        *expand(rules.evaluate.output, study=plan.studies),
        *expand(rules.tabulate_reference.output.table, study=retrained),
    ]
