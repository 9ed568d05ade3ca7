"""What the workflow does before its first job, and says after its last."""

import json
import logging
import re
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from xai_audit.core.errors import listing
from xai_audit.core.job import EXPLAINED_FAILURE, FAILURES
from xai_audit.core.state import STATE
from xai_audit.plan.workflow import Plan

_first_step: list[bool] = []


def memory_marker() -> str:
    """A file as old as Snakemake's memory of the jobs' keys.

    It is an input of each study's first job. So results that have outlived that memory, and
    cannot be known to be current, are made again.
    """
    if not (marker := STATE / "remembered-since").exists():
        STATE.mkdir(parents=True, exist_ok=True)
        marker.touch()
    return str(marker)


@contextmanager
def as_a_first_step() -> Iterator[None]:
    """For a run that another will follow at once, and that so has no reports to name."""
    _first_step.append(True)
    try:
        yield
    finally:
        _first_step.clear()


def withdraw_verdicts(unfinished: Iterable[str]) -> None:
    """An earlier verdict would hide that a method has failed. If the data could not be read, no
    method has run, and the earlier results stay whole."""
    for name in unfinished:
        if Path("results", name, "work", "overview.zip").exists():
            for file in ("verdict.json", "standings.csv", "report.html", "../index.html"):
                Path("results", name, file).unlink(missing_ok=True)


def clear_failures() -> None:
    shutil.rmtree(FAILURES, ignore_errors=True)


def clear_outdated(plan: Plan) -> None:
    """No job would replace these files, and they would pass for part of the new results."""
    for name, study in plan.studies.items():
        if not study.reference_datasets:
            Path("results", name, "reference.csv").unlink(missing_ok=True)
        for shard in Path("results", name).glob("maps/*.npz"):
            if shard.stem not in map(str, getattr(study, "shards", [])):
                shard.unlink()
        for method in Path("results", name).glob("explanations/*/"):
            gone = [part for part in method.glob("*/") if part.name not in study.parts]
            for folder in gone if method.name in study.methods else [method]:
                shutil.rmtree(folder)


def failures() -> str:
    """Why jobs failed, in their own words. A reason that several share is given once."""
    titles = defaultdict[str, list[str]](list)
    for note in sorted(FAILURES.glob("*")):
        # On a full disk, a note can be cut short.
        with suppress(ValueError):
            title, reason = json.loads(note.read_text())
            if title not in titles[reason]:
                titles[reason].append(title)
    return "".join(f"\nError in {listing(some, 3)}: {reason}" for reason, some in titles.items())


def reports(plan: Plan) -> str:
    pages = [Path("results", name, "report.html") for name in plan.studies]
    written = [page.resolve() for page in pages if page.exists() and not _first_step]
    return "".join(f"\nReport: {page}" for page in written)


def is_news(record: logging.LogRecord) -> bool:
    """False for the dump of a failed command whose job has said why it failed."""
    return not re.search(rf"exit status {EXPLAINED_FAILURE}\b", record.getMessage())
