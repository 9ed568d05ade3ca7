"""The command line."""

import argparse
import sys
from pathlib import Path

from xai_audit.support.errors import InputError


def main() -> None:
    parser = _parser()
    chosen, rest = parser.parse_known_args()
    if rest and chosen.command != "run":
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    try:
        if chosen.command == "run":
            from xai_audit.cli.run import run

            sys.exit(run(rest, chosen.check, chosen.slurm, chosen.verbose))
        elif chosen.command == "init":
            from xai_audit.cli.init import init

            print(init(chosen.data, chosen.target, chosen.model, chosen.test, chosen.python))
        elif chosen.command == "compare":
            from xai_audit.report.comparison import compare
            from xai_audit.report.findings import Findings

            print(compare(Findings.read(chosen.old), Findings.read(chosen.new)))
        elif chosen.command == "methods":
            from xai_audit.cli.listing import describe_methods

            print(describe_methods(chosen.file))
        else:
            from xai_audit.cli.listing import needed_installs

            print(*needed_installs(chosen.file))
    except InputError as error:
        sys.exit(str(error))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="xai-audit",
        description="Runs many explanation methods on one model, and measures which to trust.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    starter = commands.add_parser("init", help="write a config.yaml for a table or texts")
    starter.add_argument("data", metavar="DATA", help="CSV, TSV, Parquet, Excel or JSON Lines")
    starter.add_argument(
        "--target", metavar="COLUMN", help="its name, `last`, or its number from 1"
    )
    starter.add_argument(
        "--model",
        help="a saved model, file.py:name or a transformer; by default XGBoost is trained",
    )
    starter.add_argument(
        "--python", metavar="PATH", help="the interpreter in which the model loads"
    )
    starter.add_argument("--test", metavar="FILE", help="the test rows, if they are apart")
    runner = commands.add_parser(
        "run",
        help="run the workflow in this folder",
        usage="xai-audit run [FILE] [--check] [--slurm] [--verbose] [Snakemake options]",
        description="Runs the studies of FILE, or else of config.yaml, or else the example. "
        "Paths and results/ are relative to this folder. All cores are used unless --cores says "
        "otherwise. See `snakemake --help` for the options, such as --dry-run.",
        allow_abbrev=False,
    )
    runner.add_argument(
        "--check",
        action="store_true",
        help="exit with 3 if `require` or `thresholds` are not met, or nothing beats chance",
    )
    runner.add_argument("--slurm", action="store_true", help="submit the jobs to SLURM")
    runner.add_argument("--verbose", action="store_true", help="show Snakemake's own output")
    comparer = commands.add_parser("compare", help="say what differs between two studies' results")
    for name in ("old", "new"):
        comparer.add_argument(name, type=Path, metavar=name.upper(), help="a study's folder")
    lister = commands.add_parser("methods", help="list the explanation methods")
    lister.add_argument("file", type=Path, nargs="?", help="a config, to see which fit its studies")
    # For `make run`, which installs what a config needs.
    commands.add_parser("installs").add_argument("file", type=Path, nargs="?")
    return parser
