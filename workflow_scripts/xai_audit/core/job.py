"""Running one job: its description, its log, its errors and the atomic writing of its outputs."""

import contextlib
import gc
import glob
import json
import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xai_audit.core import progress
from xai_audit.core.digests import digest_of, sha256
from xai_audit.core.errors import InputError
from xai_audit.core.files import load
from xai_audit.core.state import STATE, atomically, clear_leftovers, remove

FAILURES = STATE / "failures"
"""A failed job leaves its reason here, for the workflow to show when the run ends."""
EXPLAINED_FAILURE = os.EX_DATAERR
LATEST_RUN = STATE / "latest-run"
RUN_VARIABLE = "XAI_AUDIT_RUN"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    settings: dict[str, Any]
    inputs: dict[str, list[Path]]
    outputs: dict[str, Path]
    """Temporary paths, which get their real names when the whole job has succeeded."""
    threads: int
    key: str = ""
    """A digest of the settings and the code that a sidecar depends on."""

    def input(self, name: str) -> Path:
        (path,) = self.inputs[name]
        return path

    def sidecar(self, output: str, depends_on: Sequence[Path], up: int = 0) -> Path:
        """A path that outlives the job, and that only the same work finds. It is beside an output,
        or `up` folders above that.

        The first file also counts by its date, so that `--forceall` finds nothing.
        """
        made = depends_on[0].stat().st_mtime_ns
        digest = sha256(repr([self.key, made, *map(digest_of, depends_on)]))
        folder = self.outputs[output].parents[up]
        stem = self.outputs[output].name.rsplit(".", 2)[0]
        own = folder / f"{stem}.{digest[:16]}.kept"
        for other in set(folder.glob(f"{glob.escape(stem)}.{'?' * 16}.kept")) - {own}:
            remove(other)
        clear_leftovers(own)
        return own

    def load_all(self, name: str) -> list[Any]:
        """The items of the lists that an input's files hold."""
        return [item for path in self.inputs.get(name, []) for item in load(path)]


def run(work: Callable[[Job], None]) -> None:
    """Do `work` for the job that standard input describes, as JSON. The argument is its log."""
    described = json.load(sys.stdin)
    title = described["title"]
    log_file = Path(sys.argv[1])
    _end_if_superseded()
    threading.Thread(target=_watch, daemon=True).start()
    _start_logging(title, log_file)
    inputs = {name: list(map(Path, paths)) for name, paths in described["inputs"].items()}
    outputs = {name: Path(path) for name, path in described["outputs"].items()}
    settings = described["settings"]
    log.info("Settings: %s", json.dumps(settings))
    started = time.monotonic()
    for path in outputs.values():
        clear_leftovers(path)
    try:
        with atomically(outputs) as temporary:
            work(Job(settings, inputs, temporary, described["threads"], described["key"]))
            _end_if_superseded()
    except InputError as error:
        log.error("%s", error, exc_info=error.__cause__)
        _fail(title, str(error))
    except Exception as error:
        log.exception("The job failed")
        reason = f"{type(error).__name__}: {error}".splitlines()[0]
        _fail(title, f"{reason} (details in {log_file})")
    log.info("Finished in %.2f s", time.monotonic() - started)
    # Or else Python spends up to a second on sweeping the libraries' objects as it exits.
    gc.freeze()


def _watch() -> None:
    while True:
        time.sleep(1)
        _end_if_superseded()


def _end_if_superseded() -> None:
    """A job that has outlived its run must not write over the next run's results."""
    with contextlib.suppress(OSError, KeyError, ValueError):
        if int(LATEST_RUN.read_text()) > int(os.environ[RUN_VARIABLE]):
            os._exit(1)


def _start_logging(title: str, log_file: Path) -> None:
    to_file = logging.FileHandler(log_file, "w", encoding="utf-8")
    logging.basicConfig(handlers=[to_file], level=logging.INFO, format="%(asctime)s %(message)s")
    logging.captureWarnings(True)
    terminal = logging.StreamHandler()
    terminal.setFormatter(logging.Formatter("%(title)s: %(message)s", defaults={"title": title}))
    progress.log.addHandler(terminal)


def _fail(title: str, reason: str) -> None:
    FAILURES.mkdir(parents=True, exist_ok=True)
    (FAILURES / f"{time.time_ns()}-{os.getpid()}").write_text(json.dumps([title, reason]))
    sys.exit(EXPLAINED_FAILURE)
