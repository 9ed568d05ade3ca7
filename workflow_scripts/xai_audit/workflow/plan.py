"""From a config to the jobs of a run: which exist, what each is told, and when it runs again."""

import atexit
import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

from xai_audit.common.stages import Outline
from xai_audit.config.record import command_of
from xai_audit.config.root import read_config
from xai_audit.config.selection import Selection, installs, select
from xai_audit.core.metric import Requires
from xai_audit.methods.base import MethodChoice
from xai_audit.report.ledger import INDEX_FILES, STUDY_FILES, Ledger
from xai_audit.settings.sources import SOURCES, path_of
from xai_audit.settings.study import Study
from xai_audit.support.digests import sha256
from xai_audit.support.environments import ROOT
from xai_audit.support.errors import InputError
from xai_audit.support.files import dump, load
from xai_audit.support.state import STATE, atomically, remembered
from xai_audit.workflow import runs, warm
from xai_audit.workflow.code import code_digests
from xai_audit.workflow.fetching import is_folder, to_fetch
from xai_audit.workflow.probes import changed_models
from xai_audit.workflow.receipts import Receipt
from xai_audit.workflow.verdicts import verdicts

RESULTS = SOURCES.parent
SCRIPT = ROOT / "workflow_scripts" / "stage.py"
TOGETHER = "_all"
"""Takes a method's place in the one job that explains a shard of images or words by all methods."""
OWN_TABLES: dict[tuple[str, ...], str] = {("image",): "prediction_change", ("words",): "words"}
_STAGES = (
    "prepare|train_ranker|fine_tune|train|augment|coalitions|explain|judge|measure|randomise|drop_column"
    "|retrain|subgroups|tabulate|evaluate|reasons|figures|rows|report"
)
_PRIVATE_FILES = rf"logs/({_STAGES})(/.+)?\.log|work/(.+\.(pkl|jsonl)|figures/.+)"


@dataclass(frozen=True)
class Work:
    """The jobs of one study, once its outline is known."""

    study: Study
    outline: Outline
    chosen: Selection

    @property
    def labels(self) -> list[str]:
        """One for each job that explains a shard."""
        return [TOGETHER] if self.outline.has_one_row else list(self.chosen.methods)

    @property
    def shards(self) -> list[str]:
        """Those that have models."""
        return list(self.outline.shards) if self.chosen.methods else []

    def choices(self, label: str) -> list[MethodChoice]:
        methods = self.chosen.methods
        return list(methods.values()) if label == TOGETHER else [methods[label]]

    def asks_the_model(self, label: str) -> bool:
        """Whether its job may, and does not just read the coalitions or draw at random."""
        return self.outline.has_one_row or any(
            any(c.parameters.values()) if c.method.uses_coalitions else not c.is_control
            for c in self.choices(label)
        )

    def numbers(self, shard: str) -> range:
        """Those of its trained models."""
        return range(1, len(self.outline.shards[shard]) + 1)

    def retrained(self, evidence: Requires) -> list[tuple[str, int]]:
        shards = self.shards if self.chosen.requires(evidence) else []
        return [(shard, number) for shard in shards for number in self.numbers(shard)]

    def judged(self, *evidence: Requires) -> list[str]:
        """The shards on which any of this is measured."""
        most = getattr(self.study, "judge_images", None)
        wanted = set(self.outline.splits[:most] if any(map(self.chosen.requires, evidence)) else [])
        return [shard for shard in self.shards if self.outline.shards[shard][0][0] in wanted]

    @property
    def tables(self) -> list[str]:
        own = OWN_TABLES.get(self.outline.forms, "importance")
        return [own, "reference"] if self.chosen.requires(Requires.REFERENCE) else [own]

    @property
    def has_rows_page(self) -> bool:
        return self.outline.has_one_row or "rows" in self.chosen.questions

    @property
    def has_reasons(self) -> bool:
        return self.study.kind == "table" and "rows" in self.chosen.questions

    @property
    def current_files(self) -> str:
        """A pattern for those of its tables, explanations and maps that belong to this run."""
        labels, shards = ("|".join(map(re.escape, s)) for s in (self.chosen.methods, self.shards))
        maps = rf"|maps/({shards})\." if self.study.kind == "image" else ""
        tables = [*self.tables, *["reasons"] * self.has_reasons, *["rows"] * self.has_rows_page]
        return rf"({'|'.join(tables)})\.|explanations/({labels})/({shards})/{maps}"


class Plan:
    latest: ClassVar[Plan | None] = None
    """For the command, which runs Snakemake in its own process."""

    def __init__(
        self, given: Mapping[str, Any], cores: int | None, memory_mb: float | None
    ) -> None:
        config = read_config(given)
        self.studies, self.slurm, self.folder = config.studies, config.slurm, Path.cwd()
        self.fetched = {
            str(p): s for study in self.studies.values() for p, s in to_fetch(study).items()
        }
        self._work = dict[tuple[str, int], Work]()
        self.is_whole = False
        """Whether the run aims at all results. If not, a verdict on disk may be outdated."""
        self._told, self.last_words = set[Path](), ""
        if not runs.is_a_job():
            self._check(memory_mb)
            changed = changed_models(self.studies, [sys.executable, str(SCRIPT), "ask_again"])
            changed += runs.notes().get("changed", [])
            runs.note(
                code=code_digests(), changed=changed, cores=cores or 1, command=command_of(sys.argv)
            )
        self._notes = runs.notes()
        self.rerun_key = cache(self._rerun_key)
        Plan.latest = self

    def pattern(self, *kinds: str) -> str:
        """A regular expression for the names of the studies of these kinds, or of all."""
        names = (name for name, study in self.studies.items() if study.kind in kinds or not kinds)
        return "|".join(map(re.escape, names)) or "(?!)"

    def of_kind(self, kind: str) -> list[str]:
        return [name for name, study in self.studies.items() if study.kind == kind]

    def paths_to_fetch(self, folders: bool) -> str:
        """The same for what is not here yet. What is stays, whatever has changed."""
        paths = (path for path, source in self.fetched.items() if is_folder(source) == folders)
        return "|".join(re.escape(path.removeprefix(f"{SOURCES}/")) for path in paths) or "(?!)"

    def work(self, name: str, prepared: Callable[[], str]) -> Work:
        """`prepared` gives the file of the study's outline, once there is one."""
        study = self.studies[name]
        # Only by waiting can Snakemake see which of a ranker's subsets came out the same again.
        waits = not study.is_foreseeable or (RESULTS / name / "work" / "subsets").exists()
        file = Path(prepared()) if waits else None
        if (known := (name, file.stat().st_mtime_ns if file else 0)) not in self._work:
            outline = load(file) if file else study.best_case
            try:
                self._work[known] = Work(study, outline, select(study, outline))
            except InputError as error:
                # Once jobs have run, Snakemake swallows the message of an exit.
                runs.fail(name, str(error), f"Error in {name}: {error}")
        return self._work[known]

    def settings_file(self, settings: Any) -> str:
        """Named by its content, so that Snakemake runs a job again when its settings change."""
        path = STATE / "settings" / f"{sha256(repr(settings))[:16]}.pkl"
        if path not in self._told and not runs.is_a_job():
            self._told.add(path)
            with atomically(path) as temporary:
                dump(temporary, settings)
        return str(path)

    def share_of_cores(self, jobs: int = 1) -> int:
        """Threads for each of this many jobs that can run side by side."""
        return max(1, min(8, self._notes["cores"] // max(1, jobs)))

    def data_files(self, name: str) -> list[str]:
        return [str(path_of(source)) for source in self.studies[name].sources]

    def begin(self, jobs_run_here: bool) -> None:
        try:
            runs.begin()
        except InputError as error:
            sys.exit(str(error))
        self.start_jobs_warm(self.studies if jobs_run_here else [])
        for name in ("", *self.studies):
            Ledger(RESULTS / name).open()

    def start_jobs_warm(self, names: Iterable[str]) -> None:
        os.environ[warm.SOCKETS] = json.dumps(warm_up({name: self.studies[name] for name in names}))

    def end(self, failures: str | None = None) -> None:
        """At exit, so that Snakemake's own last lines do not bury these."""
        self.last_words = self.verdicts() if failures is None else failures.strip()
        atexit.register(lambda: self.last_words and print(self.last_words, file=sys.stderr))

    def verdicts(self) -> str:
        return "\n".join(verdicts(self.folder / RESULTS, self.studies)) if self.is_whole else ""

    def _rerun_key(self, job: str) -> str:
        """The number of the run that last had to do the job for a cause that only we can see."""
        receipt = Receipt.of(job)
        holds = receipt and job not in self._notes["changed"] and receipt.holds(self._notes["code"])
        return f"{job}@{receipt.key if receipt and holds else runs.number()}"

    def _check(self, memory_mb: float | None) -> None:
        """Snakemake clears a job's outputs as it starts, so this comes before any."""
        for name, study in self.studies.items():
            try:
                for need in installs(study):
                    need.check()
                _check_files(name, study, memory_mb)
                tuned = "|".join(map(re.escape, study.best_case.shards))
                models = rf"|models/({tuned})/.+" if study.kind == "text" else ""
                ledger = Ledger(RESULTS / name)
                ledger.claim(ledger.matching(STUDY_FILES + models), ledger.matching(_PRIVATE_FILES))
            except InputError as error:
                raise InputError(f"Error in {name}: {error}") from error
        Ledger(RESULTS).claim(filter(Path.exists, (RESULTS / name for name in INDEX_FILES)))


def warm_up(studies: Mapping[str, Study]) -> dict[str, str]:
    """By study, the socket of a process that holds what its jobs import."""
    # Elsewhere, the system's libraries are not safe in a fork.
    if sys.platform != "linux" or not studies:
        return {}
    common = ("xai_audit.workflow.jobs", "pandas", "scipy.special", "jinja2")
    sockets = {n: warm.start(str(SCRIPT), common + s.heavy_imports) for n, s in studies.items()}
    return sockets | {SOURCES.name: next(iter(sockets.values()))}


def memory_marker() -> str:
    """A file as old as Snakemake's memory of the jobs' keys.

    It is an input of each study's first job. So results that have outlived that memory, and
    cannot be known to be current, are made again.
    """
    if not (marker := STATE / "remembered-since").exists():
        STATE.mkdir(parents=True, exist_ok=True)
        marker.touch()
    return str(marker)


def _check_files(name: str, study: Study, memory_mb: float | None) -> None:
    """Once for each state of the files, since a workbook must be read whole to find its header."""
    paths = [*map(path_of, study.sources), *study.model_files]
    stamps = [path.stat().st_ctime_ns if path.exists() else None for path in paths]
    state = sha256(repr([study.only(study.prepared_by), stamps, memory_mb]))
    remembered(STATE / "checked" / name, state, lambda: study.check_files(memory_mb))
