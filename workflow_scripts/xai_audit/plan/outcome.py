"""What the workflow does before its first job, and says after its last."""

import json
import logging
import re
import shutil
from pathlib import Path

from xai_audit.core.job import EXPLAINED_FAILURE, FAILURES
from xai_audit.plan.workflow import Plan


def clear_last_run(plan: Plan) -> None:
    shutil.rmtree(FAILURES, ignore_errors=True)
    # No job would replace this table, and it would pass for part of the new results.
    for name, study in plan.studies.items():
        if not study.reference_datasets:
            Path("results", name, "reference.csv").unlink(missing_ok=True)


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
