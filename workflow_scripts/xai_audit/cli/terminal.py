"""One progress display in the place of Snakemake's output, which goes to a log."""

import logging
import os
import re
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from xai_audit.support.bar import Bar
from xai_audit.support.progress import duration
from xai_audit.workflow.plan import TOGETHER

# About how long a job of each rule takes, if any other takes 1.
WEIGHTS = {"fine_tune": 200, "retrain": 8, "augment": 6, "judge": 6, "reasons": 6, "train": 4}
WEIGHTS |= {"drop_column": 3, "explain": 3, "randomise": 3}
# Without a terminal, a line is printed at each tenth of the work, if that has taken a while.
MOST_LINES, QUIET_SECONDS = 10, 5
_JOBS_OWN = re.compile(r"^.+: ([\d,]+ of [\d,]+ .+ left)$", re.MULTILINE)


class Display(logging.Filter):
    """It hears the records of Snakemake's logger."""

    def __init__(self, stream: TextIO, log: Path) -> None:
        super().__init__()
        self._stream, self._log = stream, log.open(encoding="utf-8", errors="replace")
        self._left, self._unforeseen, self._done = Counter[str](), 0, 0
        self._running = dict[int, tuple[str, str]]()
        self._stage, self._detail = "Planning", ""
        self._started = self._printed = time.monotonic()
        self._tenths = 0
        self.over = threading.Event()

    def filter(self, record: logging.LogRecord) -> bool:
        told: dict[str, Any] = vars(record)
        match str(told.get("event")):
            case "run_info" if "stats" in told:
                self._left = Counter({r: n for r, n in told["stats"].items() if r != "total"})
            case "job_info":
                message = (told["rule_msg"] or "Finishing").replace(
                    f"by {TOGETHER}", "by all methods"
                )
                self._running[told["jobid"]] = told["rule_name"], message
            case "job_finished" if told["job_id"] in self._running:
                rule, _ = self._running.pop(told["job_id"])
                self._left -= Counter([rule])
                self._done, self._detail = self._done + WEIGHTS.get(rule, 1), ""
            case "job_error":
                self._running.pop(told.get("jobid", -1), None)
            case "progress":
                # A checkpoint can add jobs, whose rules are not told.
                self._unforeseen = max(0, told["total"] - told["done"] - self._left.total())
        self._stage = next((message for _, message in self._running.values()), self._stage)
        return True

    def show(self) -> None:
        look = {"bar_format": "{percentage:3.0f}% |{bar:20}| {desc}", "dynamic_ncols": True}
        live = self._stream.isatty()
        with (
            self._log,
            Bar(total=1, file=self._stream, leave=False, disable=not live, **look) as bar,
        ):
            while not self.over.wait(0.25):
                share, words = self._state()
                bar.n = share
                bar.set_description_str(words)
                due = time.monotonic() > self._printed + QUIET_SECONDS
                if not live and due and int(MOST_LINES * share) >= self._tenths:
                    print(f"{share:4.0%} {words}", file=self._stream, flush=True)
                    self._tenths, self._printed = int(MOST_LINES * share) + 1, time.monotonic()

    def _state(self) -> tuple[float, str]:
        left = sum(WEIGHTS.get(rule, 1) * jobs for rule, jobs in list(self._left.items()))
        share = self._done / max(1, self._done + left + 3 * self._unforeseen)
        if lines := _JOBS_OWN.findall(self._log.read()):
            self._detail = lines[-1]
        if self._detail or share < 0.05:
            return share, ": ".join(filter(None, [self._stage, self._detail]))
        seconds = (time.monotonic() - self._started) * (1 / share - 1)
        return share, f"about {duration(seconds)} left; {self._stage}"


@contextmanager
def quietly(log: Path, logger: logging.Logger) -> Iterator[None]:
    """All that this process and its jobs print goes to the log."""
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("a") as file, open(os.dup(1), "w") as out, open(os.dup(2), "w") as err:  # noqa: PTH123
        _point_streams(file, file)
        logger.addFilter(display := Display(err, log))
        (thread := threading.Thread(target=display.show, daemon=True)).start()
        try:
            yield
        finally:
            display.over.set()
            thread.join()
            _point_streams(out, err)


def _point_streams(*files: TextIO) -> None:
    for stream, file in zip((sys.stdout, sys.stderr), files, strict=True):
        stream.flush()
        os.dup2(file.fileno(), stream.fileno())
