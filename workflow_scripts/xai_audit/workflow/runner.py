"""Running one job: its command line, its log, its errors and the atomic writing of its outputs."""

import glob
import logging
import re
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from xai_audit.common.stages import Probe
from xai_audit.report.ledger import INDEX_FILES, STUDY_FILES, Ledger
from xai_audit.support import progress
from xai_audit.support.digests import sha256
from xai_audit.support.errors import InputError
from xai_audit.support.files import load, write
from xai_audit.support.memo import Memo
from xai_audit.support.privacy import without_places
from xai_audit.support.state import atomically, clear_leftovers
from xai_audit.table.remote.interpreter import interpreters
from xai_audit.workflow import runs
from xai_audit.workflow.receipts import RECEIPTS, Receipt, Recorder

# Once one of these starts, the study's verdict no longer tells all.
_OUTDATES_THE_VERDICT = (
    *("train_ranker", "fine_tune", "train", "augment", "coalitions", "explain", "judge"),
    *("measure", "randomise", "drop_column", "retrain", "subgroups", "evaluate"),
)

log = logging.getLogger(__name__)


class _WithoutPlaces(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return without_places(super().format(record))


class Job:
    """Its command line is `STAGE --name VALUE...`, with a name for each input."""

    def __init__(self, arguments: Sequence[str]) -> None:
        self.stage, *rest = arguments
        self._given = dict[str, list[str]]()
        for word in rest:
            if word.startswith("--"):
                values = self._given[word[2:]] = []
            elif word:
                values.append(word)
        self.name, _, self.key = self.value("key").rpartition("@")
        self.threads = int(self.value("threads"))
        self.outputs = self.paths("to")
        self.log_file = Path(self.value("log"))
        # A log's path within results/ is the job's name, with logs/ after its first step.
        folder = self.log_file.parents[self.name.count("/")]
        self.ledger = Ledger(folder.parent if self.stage == "index" else folder)
        self._private = folder / "work", folder.with_name("_sources")
        private = "|".join(re.escape(str(path)) for path in self._private)
        joint = "|".join(map(re.escape, INDEX_FILES))
        public = rf"{re.escape(str(folder))}/({STUDY_FILES}|models/.+)|results/({joint})"
        self.recorder = Recorder(re.compile(f"({private})/.+|{public}"))
        self._pending = dict[Path, Path]()
        self._renames = ExitStack()
        self._probed: tuple[Probe, Any] | None = None

    @property
    def title(self) -> str:
        return self.name.replace("/", " ")

    @property
    def number(self) -> int:
        return int(self.value("number"))

    @cached_property
    def settings(self) -> Any:
        return self.load("settings")

    @cached_property
    def code(self) -> dict[str, str]:
        """As the run found it when it began."""
        return runs.notes()["code"]

    def value(self, name: str) -> str:
        (value,) = self._given[name]
        return value

    def paths(self, name: str) -> list[Path]:
        return list(map(Path, self._given.get(name, [])))

    def load(self, name: str) -> Any:
        return load(Path(self.value(name)))

    def load_all(self, name: str) -> list[Any]:
        """The items of the lists that an input's files hold."""
        return [item for path in self.paths(name) for item in load(path)]

    def temporary(self, output: Path) -> Path:
        """It gets its real name when the whole job has succeeded."""
        clear_leftovers(output)
        self._pending[output] = self._renames.enter_context(atomically(output))
        return self._pending[output]

    def write(self, output: Path, value: Any) -> None:
        write(self.temporary(output), value)

    def ask_again(self, probe: Probe | None) -> None:
        """Have the next run check that the user's model still gives these answers."""
        self._probed = probe and (probe, probe())

    def kept_file(self, inputs: Sequence[Path], *more: object) -> Path:
        """A path that outlives the job, and that only the same work finds. An input counts by its
        date, so that `--forceall` finds nothing."""
        made = [path.stat().st_mtime_ns for path in inputs]
        stem = self.ledger.folder / "work" / "kept" / self.name.replace("/", ".")
        own = stem.with_name(f"{stem.name}.{sha256(repr([made, *more]))[:16]}.pkl")
        for other in set(stem.parent.glob(f"{glob.escape(stem.name)}.{'?' * 16}.pkl")) - {own}:
            other.unlink()
        clear_leftovers(own)
        return own

    @contextmanager
    def memo(self) -> Iterator[Memo]:
        """It outlives the job, so that with one more method only that one's work is done."""
        options = self.settings[-1] if isinstance(self.settings, tuple) else self.settings
        path = self.kept_file(self.paths("shard"), self.key, options)
        yield (memo := load(path) if path.exists() else Memo())
        if memo:
            self.write(path, memo)

    def run(self, work: Callable[[Job], None]) -> None:
        runs.end_if_superseded()
        threading.Thread(target=_watch, daemon=True).start()
        self._start_logging()
        started = time.monotonic()
        try:
            if self.stage in _OUTDATES_THE_VERDICT:
                self._withdraw_verdict()
            with self._renames:
                with interpreters():
                    work(self)
                runs.end_if_superseded()
                self._enter_public_outputs()
            self._leave_receipt()
        except InputError as error:
            log.error("%s", error, exc_info=error.__cause__)
            runs.fail(self.title, str(error))
        except Exception as error:
            log.exception("The job failed")
            reason = f"{type(error).__name__}: {error}".splitlines()[0]
            runs.fail(self.title, f"{reason} (details in {self.log_file})")
        log.info("Finished in %.2f s", time.monotonic() - started)

    def _withdraw_verdict(self) -> None:
        folder = self.ledger.folder
        self.ledger.remove(folder / f for f in ("verdict.json", "standings.csv", "report.html"))
        Ledger(folder.parent).remove(map(folder.with_name, INDEX_FILES))

    def _enter_public_outputs(self) -> None:
        for path, content in self._pending.items():
            if not any(map(path.is_relative_to, self._private)):
                self.ledger.refuse([path] if path.is_file() else [])
                self.ledger.enter(path, content)

    def _leave_receipt(self) -> None:
        receipt, earlier = self.recorder.receipt(self.key, self.code), Receipt.of(self.name)
        public = (
            path for path in self._pending if not any(map(path.is_relative_to, self._private))
        )
        receipt = replace(receipt, made=[str(path) for path in public if path not in self.outputs])
        if earlier and earlier.key == self.key and self.stage in ("explain", "judge", "retrain"):
            # What came from the memo rests on all that the earlier job used.
            code, files = earlier.code | receipt.code, earlier.files | receipt.files
            receipt = replace(receipt, code=code, files=files)
        probe = RECEIPTS / f"{self.name}.probe"
        probe.unlink(missing_ok=True)
        if self._probed:
            with atomically(probe) as temporary:
                write(temporary, self._probed)
        receipt.save(self.name)

    def _start_logging(self) -> None:
        self.log_file.parent.mkdir(parents=True, exist_ok=True)
        to_file = logging.FileHandler(self.log_file, "w", encoding="utf-8")
        to_file.setFormatter(_WithoutPlaces("%(asctime)s %(message)s"))
        logging.basicConfig(handlers=[to_file])
        logging.getLogger("xai_audit").setLevel(logging.INFO)
        logging.captureWarnings(True)
        terminal = logging.StreamHandler()
        terminal.setFormatter(
            logging.Formatter("%(job)s: %(message)s", defaults={"job": self.title})
        )
        progress.log.addHandler(terminal)


def _watch() -> None:
    while True:
        time.sleep(1)
        runs.end_if_superseded()
