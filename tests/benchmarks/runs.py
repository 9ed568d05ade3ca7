"""Running one study from nothing, as a user would."""

import compileall
import json
import math
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil

from benchmarks.timing import CORES
from xai_audit.support.environments import ROOT

RELEASE = "fe1295b"
SCRATCH = tempfile.TemporaryDirectory()
XAI_AUDIT = Path(sys.executable).with_name("xai-audit")
SNAKEMAKE = Path(sys.executable).with_name("snakemake")
COMMANDS = {
    "xai-audit run": [XAI_AUDIT, "run"],
    "snakemake": [SNAKEMAKE, f"-c{CORES}", "-s", ROOT / "Snakefile", "--configfile", "config.yaml"],
}


def new_folder():
    return Path(tempfile.mkdtemp(dir=SCRATCH.name))


@dataclass
class Run:
    results: Path
    seconds: float
    peak_mb: float
    """Of all its processes together."""

    @property
    def stages(self):
        """The seconds within jobs, by stage, and for explaining by method."""
        seconds = Counter()
        for log in self.results.glob("logs/**/*.log"):
            stage, *rest = log.relative_to(self.results / "logs").with_suffix("").parts
            took = re.search(r"Finished in ([\d.]+) s", log.read_text())
            seconds[rest[0] if stage == "explain" else stage] += float(took[1])
        return seconds

    def row(self, work):
        return f"| {work} | | | {self.seconds:.0f} s | | {self.profile} |"

    @property
    def profile(self):
        stages = ", ".join(f"{name} {took:.0f}" for name, took in self.stages.most_common(6))
        return f"{self.peak_mb:,.0f} MB; seconds: {stages}"


@cache
def released():
    """The words that run release 0.1.0 from git's history, with this environment's libraries."""
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=True)
    subprocess.run(["tar", "-x"], cwd=(folder := new_folder()), input=archive.stdout, check=True)
    compileall.compile_dir(folder / "workflow_scripts", quiet=1)
    main = "from xai_audit.cli.main import main; main()"
    return ["env", f"PYTHONPATH={folder}/workflow_scripts", sys.executable, "-c", main, "run"]


def _memory(process):
    """Pages that forks share count once."""
    family = [process, *process.children(recursive=True)]
    return sum(member.memory_full_info().pss for member in family)


def run_study(
    study, *options, command="xai-audit run", before=(), most_seconds=math.inf, folder=None
):
    """A run that takes `most_seconds` is stopped, and has no results."""
    folder = folder or new_folder()
    (folder / "config.yaml").write_text(json.dumps({"studies": {"bench": study}}))
    peak = 0
    with (folder / "printed").open("w") as printed:
        words = released() if command == RELEASE else COMMANDS[command]
        started = time.perf_counter()
        process = psutil.Popen(
            [*before, *words, *options], cwd=folder, stdout=printed, stderr=printed, process_group=0
        )
        while process.poll() is None:
            if time.perf_counter() - started > most_seconds:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
                return Run(None, most_seconds, peak / 1e6)
            with suppress(psutil.Error):
                peak = max(peak, _memory(process))
                process.wait(1)
    if process.returncode:
        raise subprocess.SubprocessError((folder / "printed").read_text()[-3000:])
    return Run(folder / "results" / "bench", time.perf_counter() - started, peak / 1e6)
