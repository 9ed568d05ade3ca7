"""`xai-audit run`: Snakemake with this workflow's defaults, and the check of its verdicts."""

import gc
import json
import os
import re
import secrets
import shutil
import sys
from pathlib import Path

from xai_audit.config.files import read_yaml, usual_config
from xai_audit.config.root import read_config
from xai_audit.support.environments import ROOT
from xai_audit.support.errors import InputError
from xai_audit.workflow import runs
from xai_audit.workflow.plan import RESULTS, Plan, warm_up

CHECK_FAILED = 3
_MAY_CHANGE_THE_CONFIG = r"-\w*[Cd]|--(conf|dir|prof|workflow-prof)"
_MAY_RUN_ELSEWHERE = r"-e|--(executor|sdm|software-dep|use-conda)"
_SETS_THE_CORES = r"-[a-z]*[cj]|--(cores|jobs|profile|workflow-profile)"
_ONLY_LOOKING = (
    r"-[a-zA-Z]*n|--(dry-?run|lint|report|(detailed-)?summary|(d3)?dag|(rule|file)graph|list.*)"
    r"(=.*)?$"
)
_DEFAULTS = [
    *("--keep-going", "--rerun-incomplete"),
    # The run has a lock of its own. Snakemake's would outlive a kill, and giving it up removes
    # those of all other workflows in the folder.
    "--nolock",
    # The default solves an integer program at each step, and gains nothing on these jobs.
    *("--scheduler", "greedy"),
    # So that a file which is written again with the same bytes reruns nothing.
    *("--max-checksum-file-size", "300MB"),
]


def run(options: list[str], check: bool, slurm: bool) -> int:
    file, options = _config_file(options)
    if (
        file
        and not _has(options, _MAY_CHANGE_THE_CONFIG)
        and "studies" in (given := read_yaml(file))
    ):
        # A fault is told before Snakemake's import, which takes longer than all the rest.
        studies = read_config(given).studies
        if not (slurm or _has(options, f"{_ONLY_LOOKING}|{_MAY_RUN_ELSEWHERE}")):
            # The libraries load while Snakemake does.
            warm_up(studies)
    if slurm:
        if not shutil.which("sbatch"):
            raise InputError(
                "--slurm needs sbatch, which is not on the PATH. Run this on a login node."
            )
        # The next run finds this one's jobs by their names.
        prefix = os.environ[runs.SLURM_VARIABLE] = f"xai{secrets.token_hex(5)}"
        profile = str(ROOT / "config" / "profiles" / "slurm")
        options = ["--profile", profile, "--slurm-jobname-prefix", prefix, *options]
    options = [*([] if _has(options, _SETS_THE_CORES) else ["--cores", "all"]), *options]
    config = ["--configfile", str(file)] if file else []
    if not _snakemake([*_DEFAULTS, *config, "--snakefile", str(ROOT / "Snakefile"), *options]):
        return 1
    if (plan := Plan.latest) is None or _has(options, _ONLY_LOOKING):
        return 0
    # The workflow names its reports only when it has run a job.
    if (index := plan.folder / RESULTS / "index.html").exists():
        print(f"All reports: {index}", file=sys.stderr)
    return _check(plan) if check else 0


def _has(options: list[str], pattern: str) -> bool:
    return any(re.match(pattern, option) for option in options)


def _config_file(options: list[str]) -> tuple[Path | None, list[str]]:
    if options and not options[0].startswith("-"):
        return Path(options[0]), options[1:]
    if _has(options, r"--configfiles?\b"):
        return None, options
    if not _has(options, "--.*profile") and _has(options, r".*\.ya?ml$"):
        raise InputError("The config file goes first, before Snakemake's options.")
    if not (file := usual_config()):
        print("There is no config.yaml in this folder, so the example runs.", file=sys.stderr)
    return file, options


def _snakemake(arguments: list[str]) -> bool:
    """In this process, so that a kill of the command is one of the whole run."""
    from snakemake.cli import main

    # What is imported stays for good, so the collector need not sweep it again and again.
    gc.freeze()
    try:
        main(arguments)
    except SystemExit as end:
        if isinstance(end.code, str):
            raise
        return not end.code
    return True


def _check(plan: Plan) -> int:
    files = {name: plan.folder / RESULTS / name / "verdict.json" for name in plan.studies}
    if not all(path.exists() for path in files.values()):
        raise InputError("--check needs a whole run, but some study has no verdict yet.")
    verdicts = {name: json.loads(path.read_bytes()) for name, path in files.items()}
    asked = ("thresholds", "require", "rows", "model", "task")
    if not any(verdict[key] for verdict in verdicts.values() for key in asked):
        raise InputError(
            "--check needs a verdict, or `thresholds` such as `{stability: 0.2}`, in a study."
        )
    faults = [f"{name}: {' '.join(v['failed'])}" for name, v in verdicts.items() if v["failed"]]
    print("The check failed." if faults else "The check passed.", *faults, file=sys.stderr)
    return CHECK_FAILED if faults else 0
