"""One function per rule. Each loads its inputs, calls a stage, and writes the outputs."""

import itertools
import sys
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

from xai_audit import pipeline
from xai_audit.common.results import Overview
from xai_audit.report.ledger import STUDY_FILES
from xai_audit.report.method_tables import detail_files, importance_table, reference_table
from xai_audit.report.record import record_of
from xai_audit.support.files import as_json, load
from xai_audit.support.privacy import public
from xai_audit.support.versions import LIBRARIES, versions_of
from xai_audit.workflow import runs
from xai_audit.workflow.runner import Job

type Sources = tuple[dict[str, str], dict[str, str]]
"""The checksums of the files that a job has read, and the versions of its libraries."""


def fetch(job: Job) -> None:
    from xai_audit.workflow.fetching import fetch

    fetch(job.settings, job.temporary(job.outputs[0]))


def prepare(job: Job) -> None:
    """Any outputs after the first three are the files of a ranker's subsets."""
    from xai_audit.settings.sources import path_of

    outline, overview, data, *subsets = job.outputs
    job.recorder.watch(map(path_of, job.settings.sources), contents=False)
    job.recorder.watch(job.paths("model"))
    prepared = pipeline.prepare(job.settings, {path.stem: job.temporary(path) for path in subsets})
    job.ask_again(prepared.probe)
    job.write(outline, prepared.outline)
    job.write(overview, _with_sources(prepared.overview, _sources(job)))
    job.write(data, prepared.data)


def train_ranker(job: Job) -> None:
    from xai_audit.ranking.stages import fit

    ranker, quality = fit(job.settings, job.load("data"))
    job.write(job.outputs[0], ranker)
    job.write(job.outputs[1], ([quality], _sources(job)))


def fine_tune(job: Job) -> None:
    from xai_audit.text.stages import fit

    job.recorder.watch(job.paths("model"))
    # A killed job has left no receipt, so all that it could depend on names its checkpoint.
    checkpoint = job.kept_file([*job.paths("data"), *job.paths("model")], job.code)
    texts = job.load("data")[job.value("shard")]
    fit(job.settings, texts, job.temporary(job.outputs[0]), checkpoint)


def train(job: Job) -> None:
    """A pickle comes as its value, and a subset's file or a network's folder as its path."""
    data, fitted = (
        next(
            (
                load(path) if path.suffix == ".pkl" and path.is_file() else path
                for path in job.paths(name)
            ),
            None,
        )
        for name in ("data", "fitted")
    )
    job.recorder.watch([*job.paths("model"), *filter(Path.is_dir, job.paths("fitted"))])
    trained = pipeline.train(job.settings, data, job.value("shard"), fitted, job.threads)
    job.ask_again(trained.probe)
    values = trained.shard, trained.learner, (trained.qualities, _sources(job))
    for path, value in zip(job.outputs, values, strict=True):
        job.write(path, value)


def augment(job: Job) -> None:
    (choice,), options = _methods(job)
    models = pipeline.augment(job.load("shard"), job.load("learner"), job.number, choice, options)
    job.write(job.outputs[0], models)


def coalitions(job: Job) -> None:
    job.write(job.outputs[0], pipeline.coalitions(job.load("shard"), job.settings, job.threads))


def explain(job: Job) -> None:
    (choices, options), shard = _methods(job), job.load("shard")
    tables, second = (
        {name: value for path in job.paths(which) for name, value in load(path).items()}
        for which in ("coalitions", "second-models")
    )
    with job.memo() as memo:
        attributions = pipeline.explain(shard, choices, options, job.threads, tables, second, memo)
    features = list(shard.split(shard.names[0]).schema.units)
    name = job.outputs[0].stem
    for label in (choice.label for choice in choices):
        job.ledger.remove((job.ledger.folder / "explanations" / label / name).glob("*.csv"))
    for file, value in detail_files(name, features, attributions).items():
        job.write(job.ledger.folder / file, value)
    job.write(
        job.outputs[0],
        [attribution.first_rows(options.most_judged) for attribution in attributions],
    )


def judge(job: Job) -> None:
    given = job.load("shard"), job.load_all("attributions"), job.settings, job.threads
    with job.memo() as memo:
        job.write(job.outputs[0], pipeline.judge(*given, memo))


def measure(job: Job) -> None:
    choices, options, metric = _methods(job)
    given = job.load("shard"), metric, choices, job.load_all("attributions"), options
    job.write(job.outputs[0], pipeline.measure(*given, job.threads))


def randomise(job: Job) -> None:
    (choices, options), shard, attributions = (
        _methods(job),
        job.load("shard"),
        job.load_all("attributions"),
    )
    job.write(
        job.outputs[0], pipeline.randomise(shard, choices, attributions, options, job.threads)
    )


def drop_column(job: Job) -> None:
    given = job.load("shard"), job.load("learner"), job.number
    job.write(job.outputs[0], pipeline.drop_column(*given, job.settings, job.threads))


def retrain(job: Job) -> None:
    given = job.load("shard"), job.load("learner"), job.number, job.load_all("attributions")
    with job.memo() as memo:
        job.write(job.outputs[0], pipeline.retrain(*given, job.settings, job.threads, memo))


def subgroups(job: Job) -> None:
    choices, options = _methods(job)
    given = {c.label: c for c in choices}, job.load_all("attributions"), job.load("removals")
    job.write(job.outputs[0], pipeline.subgroups(job.load("shard"), *given, options, job.threads))


def reasons(job: Job) -> None:
    from xai_audit.report.tables import reason_files

    choices, options = _methods(job)
    given = (
        job.load("summary").explainer,
        {c.label: c for c in choices},
        job.load_all("attributions"),
    )
    found = pipeline.reasons(job.load("shard"), *given, options, job.threads)
    for name, value in reason_files(found).items():
        job.write(job.ledger.folder / name, value)
    job.write(job.outputs[0], replace(found, columns={}))


def tabulate(job: Job) -> None:
    table = reference_table if job.outputs[0].stem == "reference" else importance_table
    job.write(job.outputs[0], table(job.load("overview").features, job.load_all("values")))


def evaluate(job: Job) -> None:
    from xai_audit.report.tables import summary_tables
    from xai_audit.report.verdict_file import verdict_of
    from xai_audit.verdict.evidence import Measured

    overview, assessed = job.load("overview"), list(map(load, job.paths("qualities")))
    measured = Measured(
        job.load_all("attributions"),
        list(itertools.chain(*(qualities for qualities, _ in assessed))),
        *map(
            job.load_all, ("removals", "retrained", "reference", "randomised", "asked", "subgroups")
        ),
    )
    overview = reduce(_with_sources, (sources for _, sources in assessed), overview)
    summary = pipeline.evaluate(overview, measured, job.settings[0])
    job.write(job.outputs[0], summary)
    for name, value in (summary_tables(summary) | {"verdict.json": verdict_of(summary)}).items():
        job.write(job.ledger.folder / name, value)
    # No job would replace these, and they would pass for part of the new results.
    tables = "reasons|reference|importance|prediction_change|words|rows"
    outdated = rf"(?!{job.settings[1]})(explanations/|maps/|{tables}).*"
    job.ledger.remove(job.ledger.matching(rf"(?=(?:{STUDY_FILES})$){outdated}"))


def figures(job: Job) -> None:
    """Snakemake owns a folder whole, so its own report gets copies in a private one."""
    from xai_audit.report.figures.drawing import draw_all

    drawn = draw_all(job.load("summary"))
    job.write(job.outputs[0], drawn)
    (copies := job.temporary(job.outputs[1])).mkdir()
    job.ledger.remove((job.ledger.folder / "figures").glob("*.svg"))
    for caption, picture in drawn:
        (copies / f"{caption.name}.svg").write_bytes(picture)
        job.write(job.ledger.folder / "figures" / f"{caption.name}.svg", picture)


def report(job: Job) -> None:
    from xai_audit.report.study_page import study_page

    summary, reasons = job.load("summary"), next(map(load, job.paths("reasons")), None)
    record = record_of(job.settings, summary.overview, runs.notes()["command"])
    record["versions"] |= versions_of(["snakemake"])
    job.write(
        job.outputs[0], study_page(job.settings, summary, job.load("figures"), record, reasons)
    )
    job.write(job.outputs[1], as_json(record))


def rows(job: Job) -> None:
    from xai_audit.report.rows_page import rows_page

    reasons = next(map(load, job.paths("reasons")), None)
    job.write(
        job.outputs[0],
        rows_page(job.settings, job.load("summary"), reasons, job.load_all("attributions")),
    )


def index(job: Job) -> None:
    from xai_audit.report.index_page import index_files

    files = index_files(job.settings, map(load, job.paths("summaries")))
    for path, value in zip(job.outputs, files, strict=True):
        job.write(path, value)


def _methods(job: Job) -> Any:
    """The job's settings, which open with its methods."""
    for choice in job.settings[0]:
        job.recorder.watch(choice.files)
        job.recorder.watch_package(choice.method.module)
    return job.settings


def _sources(job: Job) -> Sources:
    checksums = {public(name): digest for name, digest in job.recorder.checksums().items()}
    return checksums, versions_of(library for library in LIBRARIES if library in sys.modules)


def _with_sources(overview: Overview, sources: Sources) -> Overview:
    checksums, versions = overview.checksums | sources[0], overview.versions | sources[1]
    return replace(overview, checksums=checksums, versions=versions)
