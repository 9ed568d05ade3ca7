"""`xai-audit run`: Snakemake with this workflow's defaults, and recovery after a kill."""

import contextlib
import copy
import gc
import json
import re
import shutil
import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import Any

from xai_audit.config.files import read_yaml, usual_config
from xai_audit.config.root import read_config
from xai_audit.core.digests import sha256
from xai_audit.core.environments import ROOT
from xai_audit.core.errors import InputError
from xai_audit.core.state import STATE, remembered
from xai_audit.plan import outcome, runs
from xai_audit.plan.ranking import RankingPlan
from xai_audit.plan.workflow import Plan

INDEX = Path("results/index.html")
MISSED_THRESHOLD = 3
_MAY_CHANGE_THE_CONFIG = r"-\w*[Cd]|--(conf|dir|prof|workflow-prof)"
_DEFAULTS = [
    *("--keep-going", "--rerun-incomplete"),
    # The default solves an integer program at each step, and gains nothing on these jobs.
    *("--scheduler", "greedy"),
    # So that a subset's file that is written again with the same bytes reruns nothing.
    *("--max-checksum-file-size", "300MB"),
]
_ONLY_LOOKING = r"dryrun|lint|report|(detailed_)?summary|(d3)?dag|(rule|file)graph|list_\w+"


def run(options: list[str], check: bool, slurm: bool) -> int:
    file, options = _config_file(options)
    is_whole = not any(re.match(_MAY_CHANGE_THE_CONFIG, option) for option in options)
    if file and is_whole and "studies" in (content := read_yaml(file)):
        # A fault is told before Snakemake's import, which takes longer than all the rest.
        read_config(content)
    options = [
        *(["--configfile", str(file)] if file else []),
        "--snakefile",
        str(ROOT / "Snakefile"),
        *options,
    ]
    if slurm:
        if not shutil.which("sbatch"):
            raise InputError(
                "--slurm needs sbatch, which is not on the PATH. Run this on a login node."
            )
        options = ["--profile", str(ROOT / "config" / "profiles" / "slurm"), *options]

    import snakemake.cli
    import snakemake.utils

    # What is imported stays for good, so the collector need not sweep it again and again.
    gc.freeze()
    parser, given = snakemake.cli.parse_args([*_DEFAULTS, *options])
    if given.cores is None and given.jobs is None:
        given.cores = snakemake.utils.available_cpu_count()
    config = _merged_config(given)
    with contextlib.chdir(_made(given.directory)) if given.directory else contextlib.nullcontext():
        given.directory = None
        plan = Plan(config)
        if check and not any(study.study.thresholds for study in plan.studies.values()):
            raise InputError(
                "--check needs `thresholds` in a study, such as `thresholds: {stability: 0.2}`."
            )
        if any(value and re.fullmatch(_ONLY_LOOKING, name) for name, value in vars(given).items()):
            return int(not _snakemake(given, parser))
        plan.check()
        runs.take_over()
        if given.executor == "slurm":
            given.slurm_jobname_prefix = runs.slurm_prefix()
        if not _read_changed_papers(plan, given, parser) or not _snakemake(given, parser):
            return 1
        # The workflow names its reports only when it has run a job.
        if INDEX.exists():
            print(f"All reports: {INDEX.resolve()}", file=sys.stderr)
        return _check(plan) if check else 0


def _config_file(options: list[str]) -> tuple[Path | None, list[str]]:
    if options and not options[0].startswith("-"):
        return Path(options[0]), options[1:]
    if any(re.match(r"--configfiles?\b", option) for option in options):
        return None, options
    has_profile = any("profile" in option for option in options)
    if not has_profile and any(option.endswith((".yaml", ".yml")) for option in options):
        raise InputError("The config file goes first, before Snakemake's options.")
    if not (file := usual_config()):
        print("There is no config.yaml in this folder, so the example runs.", file=sys.stderr)
    return file, options


def _merged_config(given: Namespace) -> dict[str, Any]:
    from snakemake.cli import parse_config
    from snakemake.utils import update_config

    given.configfile = [Path(file).resolve() for file in given.configfile or []]
    layers = [*map(read_yaml, given.configfile), parse_config(given.config)]
    if not any("studies" in layer for layer in layers):
        layers.insert(0, read_yaml(ROOT / "config" / "config.yaml"))
    merged: dict[str, Any] = {}
    for layer in layers:
        update_config(merged, layer)
    return merged


def _made(folder: Path) -> Path:
    Path(folder).mkdir(parents=True, exist_ok=True)
    return folder


def _snakemake(given: Namespace, parser: ArgumentParser) -> bool:
    import snakemake.cli
    from snakemake.exceptions import print_exception

    try:
        return bool(snakemake.cli.args_to_api(given, parser))
    except Exception as error:
        print_exception(error)
        return False


def _read_changed_papers(plan: Plan, given: Namespace, parser: ArgumentParser) -> bool:
    """Apart and first, since only then can Snakemake see which subsets came out the same."""

    if given.until or given.targets:
        return True

    def read(study: RankingPlan) -> bool:
        if not Path("results", study.name, "work", "subsets").exists():
            return True
        first = copy.copy(given)
        first.until = [study.reading_rule]
        with outcome.as_a_first_step():
            return _snakemake(first, parser)

    for name, study in plan.studies.items():
        if isinstance(study, RankingPlan) and not study.trains:
            note = STATE / "papers" / name
            key = plan.key("read_papers", {"study": name})
            if not remembered(note, sha256(key), partial(read, study)):
                note.unlink()
                return False
    return True


def _check(plan: Plan) -> int:
    verdicts = {name: Path("results", name, "verdict.json") for name in plan.studies}
    if not all(path.exists() for path in verdicts.values()):
        raise InputError("--check needs a whole run, but some study has no verdict yet.")
    missed = [
        f"{name}: {miss['advice']}"
        for name, path in verdicts.items()
        for miss in json.loads(path.read_bytes())["missed"]
    ]
    print("\n".join(missed) or "Every method meets its thresholds.", file=sys.stderr)
    return MISSED_THRESHOLD if missed else 0
