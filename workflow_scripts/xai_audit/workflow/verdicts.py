"""The last lines of a run: each study's verdict, and where its page is."""

import json
import textwrap
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from xai_audit.support.errors import count

MOST_LINES, WIDTH = 26, 100


def verdicts(results: Path, studies: Iterable[str]) -> list[str]:
    """With less on each study, if they are too many for one screen."""
    folders = [results / name for name in studies if (results / name / "report.html").exists()]
    index = [f"All reports: {results / 'index.html'}"] * (results / "index.html").exists()
    for whole in (True, False):
        lines = [line for folder in folders for line in _lines(folder, whole)]
        if len(lines) <= MOST_LINES:
            return [*lines, *index * (len(folders) > 1)]
    firsts = (f"{folder.name}: {next(_sentences(folder, False), 'done')}" for folder in folders)
    more = [f"The index also has the other {len(folders) - MOST_LINES}."] * (
        len(folders) > MOST_LINES
    )
    return [*islice(firsts, MOST_LINES), *more, *index]


def _sentences(folder: Path, whole: bool) -> Iterator[str]:
    file = folder / "verdict.json"
    verdict = json.loads(file.read_bytes()) if file.exists() else {}
    for line in verdict.get("in_words", []):
        # A name must not reach the terminal as a command.
        line = "".join(filter(str.isprintable, line))
        yield line if whole else f"{line.partition('. ')[0].rstrip('.')}."
    if warnings := len(verdict.get("doubts", [])):
        yield f"The report has {count(warnings, 'warning')}."


def _lines(folder: Path, whole: bool) -> Iterator[str]:
    yield from ("", folder.name)
    for line in _sentences(folder, whole):
        yield from textwrap.wrap(line, WIDTH, initial_indent="  ", subsequent_indent="    ")
    yield f"Report: {folder / 'report.html'}"
