"""Running one study from nothing, as a user would."""

import json
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.timing import CORES
from xai_audit.support.environments import ROOT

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
        stages = ", ".join(
            f"{name} {took:.0f}" for name, took in self.stages.most_common() if took >= 1
        )
        return (
            f"| {work} | | | {self.seconds:.0f} s | | {self.peak_mb:,.0f} MB; seconds: {stages} |"
        )


def run_study(study, *options, command="xai-audit run"):
    folder = new_folder()
    (folder / "config.yaml").write_text(json.dumps({"studies": {"bench": study}}))
    started, peak = time.perf_counter(), 0
    with (folder / "printed").open("w") as printed:
        process = psutil.Popen(
            [*COMMANDS[command], *options], cwd=folder, stdout=printed, stderr=printed
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.2)
    if process.returncode:
        raise subprocess.SubprocessError((folder / "printed").read_text()[-3000:])
    return Run(folder / "results" / "bench", time.perf_counter() - started, peak / 1e6)
