"""`xai-audit run`: Snakemake with this workflow's defaults, and the check of its verdicts."""

import gc
import json
import os
import re
import secrets
import shutil
import sys
import time
from contextlib import nullcontext
from pathlib import Path

from xai_audit.cli.terminal import quietly
from xai_audit.config.files import read_yaml, usual_config
from xai_audit.config.root import read_config
from xai_audit.support.environments import ROOT
from xai_audit.support.errors import InputError
from xai_audit.workflow import runs
from xai_audit.workflow.plan import RESULTS, Plan, warm_up

CHECK_FAILED = 3
CAUSE_LINES = 12
_SETS_THE_OUTPUT = r"-[Ffk]*[pqhv]|--(printshell|quiet|logger|debug|help|version|show-failed)"
_ROUTINE = (
    r"\[\w{3} \w{3} |Job \d+:|Finished jobid|\d+ of \d+ steps|Select jobs|Execute \d|Reason:"
    r"|Complete log|Shutting down|Exiting because|WorkflowError:$|At least one job|Removing output"
)
_MAY_CHANGE_THE_CONFIG = r"-\w*[Cd]|--(conf|dir|prof|workflow-prof)"
_MAY_RUN_ELSEWHERE = r"-e|--(executor|sdm|software-dep|use-conda)"
_SETS_THE_CORES = r"-[a-z]*[cj]|--(cores|jobs|profile|workflow-profile)"
_ONLY_LOOKING = (
    r"-[Ffkp]*n|--(dry-?run|lint|report|(detailed-)?summary|(d3)?dag|(rule|file)graph|list.*)"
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


def run(options: list[str], check: bool, slurm: bool, verbose: bool) -> int:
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
        if not _has(options, f"{_ONLY_LOOKING}|-[Ffkp]*d|--dir"):
            # Before the plan is made, since a cancelled job of a dead run removes its outputs.
            runs.begin()
        profile = str(ROOT / "config" / "profiles" / "slurm")
        options = ["--profile", profile, "--slurm-jobname-prefix", prefix, *options]
    options = [*([] if _has(options, _SETS_THE_CORES) else ["--cores", "all"]), *options]
    config = ["--configfile", str(file)] if file else []
    arguments = [*_DEFAULTS, *config, "--snakefile", str(ROOT / "Snakefile"), *options]
    if _has(options, _ONLY_LOOKING):
        return 0 if _snakemake(arguments, None) else 1
    log = None if verbose or _has(options, _SETS_THE_OUTPUT) else _new_log()
    succeeded, plan = _snakemake(arguments, log), Plan.latest
    if last_words := _last_words(plan, succeeded, log):
        print(last_words, file=sys.stderr)
    if not succeeded:
        return 1
    return _check(plan) if check and plan else 0


def _last_words(plan: Plan | None, succeeded: bool, log: Path | None) -> str:
    """The workflow would print its own at exit, and has them only if it has run a job."""
    words = ""
    if plan:
        words = plan.verdicts() if succeeded else plan.last_words
        plan.last_words = ""
    if log and not succeeded:
        return f"The run failed. Snakemake's log is {log}\n{words or _cause_in(log)}"
    return words


def _new_log() -> Path:
    return Path(f".snakemake/log/{time.strftime('%Y-%m-%dT%H%M%S')}.{os.getpid()}.log").absolute()


def _cause_in(log: Path) -> str:
    """Where no job has left a reason, as when one is killed or an option is wrong."""
    lines = log.read_text(encoding="utf-8", errors="replace").splitlines()
    telling = [line[:300] for line in lines if line.strip() and not re.match(_ROUTINE, line)]
    return "\n".join(telling[-CAUSE_LINES:])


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


def _snakemake(arguments: list[str], log: Path | None) -> bool:
    """In this process, so that a kill of the command is one of the whole run."""
    from snakemake.cli import main
    from snakemake.logging import logger

    # What is imported stays for good, so the collector need not sweep it again and again.
    gc.freeze()
    try:
        with quietly(log, logger) if log else nullcontext():
            main(arguments)
    except SystemExit as end:
        if isinstance(end.code, str):
            raise
        return not end.code
    return True


def _check(plan: Plan) -> int:
    files = {name: plan.folder / RESULTS / name / "verdict.json" for name in plan.studies}
    if not (plan.is_whole and all(path.exists() for path in files.values())):
        raise InputError(
            "--check needs a whole run, without a target or an option such as --until."
        )
    verdicts = {name: json.loads(path.read_bytes()) for name, path in files.items()}
    asked = ("thresholds", "require", "rows", "model", "task")
    if not any(verdict[key] for verdict in verdicts.values() for key in asked):
        raise InputError(
            "--check needs a verdict, or `thresholds` such as `{stability: 0.2}`, in a study."
        )
    faults = [f"{name}: {' '.join(v['failed'])}" for name, v in verdicts.items() if v["failed"]]
    print("The check failed." if faults else "The check passed.", *faults, file=sys.stderr)
    return CHECK_FAILED if faults else 0
