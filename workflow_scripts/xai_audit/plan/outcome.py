"""What the workflow does before its first job, and says after its last."""

import json
import logging
import re
import shutil
from pathlib import Path

from xai_audit.core.job import EXPLAINED_FAILURE, FAILURES
from xai_audit.core.state import STATE
from xai_audit.plan.workflow import Plan


def memory_marker() -> str:
    """A file as old as Snakemake's memory of the jobs' keys.

    It is an input of each study's first job. So results that have outlived that memory, and
    cannot be known to be current, are made again.
    """
    if not (marker := STATE / "remembered-since").exists():
        STATE.mkdir(parents=True, exist_ok=True)
        marker.touch()
    return str(marker)


def clear_failures() -> None:
    shutil.rmtree(FAILURES, ignore_errors=True)


def clear_outdated(plan: Plan) -> None:
    """No job would replace these files, and they would pass for part of the new results."""
    for name, study in plan.studies.items():
        if not study.reference_datasets:
            Path("results", name, "reference.csv").unlink(missing_ok=True)
        for method in Path("results", name).glob("explanations/*/"):
            gone = [part for part in method.glob("*/") if part.name not in study.parts]
            for folder in gone if method.name in study.methods else [method]:
                shutil.rmtree(folder)


def failures() -> str:
    """Why jobs failed, in their own words. A reason that several share is given once."""
    titles: dict[str, str] = {}
    for note in sorted(FAILURES.glob("*")):
        title, reason = json.loads(note.read_text())
        titles.setdefault(reason, title)
    return "".join(f"\nError in {title}: {reason}" for reason, title in titles.items())


def reports(plan: Plan) -> str:
    pages = [Path("results", name, "report.html") for name in plan.studies]
    written = [page.resolve() for page in pages if page.exists()]
    return "".join(f"\nReport: {page}" for page in written)


def is_news(record: logging.LogRecord) -> bool:
    """False for the dump of a failed command whose job has said why it failed."""
    return not re.search(rf"exit status {EXPLAINED_FAILURE}\b", record.getMessage())
