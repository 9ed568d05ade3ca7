"""The `xai-audit` command. Each subcommand imports what it needs, so that help is immediate."""

import argparse
import itertools
import re
import shutil
import sys
import textwrap
from pathlib import Path

from xai_audit.core.errors import InputError

SNAKEFILE = Path(__file__).parents[2] / "Snakefile"
USUAL_CONFIGS = (Path("config.yaml"), Path("config.yml"))
INDEX = Path("results/index.html")


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="xai-audit",
        description="Runs many explanation methods on one model, and measures which to trust.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    runner = commands.add_parser(
        "run",
        help="run the workflow in this folder",
        usage="xai-audit run [FILE] [Snakemake options]",
        description="Runs the studies of FILE, or else of config.yaml, or else the example. "
        "Paths and results/ are relative to this folder. All cores are used unless --cores says "
        "otherwise. See `snakemake --help` for the options, such as --dry-run.",
        allow_abbrev=False,
    )
    runner.add_argument("--check", action="store_true", help="fail if a method misses a threshold")
    lister = commands.add_parser("methods", help="list the explanation methods")
    lister.add_argument("file", type=Path, nargs="?", help="a config, to see which fit its studies")
    # For `make run`, which installs what a config needs.
    commands.add_parser("installs").add_argument("file", type=Path, nargs="?")
    chosen, rest = parser.parse_known_args()
    if chosen.command == "run":
        run(rest, runner)
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    elif chosen.command == "installs":
        print(*needed_installs(chosen.file or _usual_config()))
    else:
        print(describe_methods())


def run(options: list[str], parser: argparse.ArgumentParser) -> None:
    def given(flags: str) -> bool:
        return any(re.fullmatch(f"({flags})(=.*)?", option) for option in options)

    config = None
    if options and not options[0].startswith("-"):
        config, options = Path(options[0]), options[1:]
    elif any(option.endswith((".yaml", ".yml")) for option in options):
        if not given("--configfiles?|--(workflow-)?profile"):
            parser.error("the config file goes first, before Snakemake's options")
    elif not given("--configfiles?") and not (config := _usual_config()):
        print("There is no config.yaml in this folder, so the example runs.", file=sys.stderr)
    defaults = []
    if config:
        from xai_audit.config.files import read_yaml

        try:
            read_yaml(config)
        except InputError as error:
            sys.exit(str(error))
        defaults += ["--configfile", str(config)]
    if not given(r"-\w*[cj]\w*|--cores|--jobs|--profile"):
        defaults += ["--cores", "all"]
    if not given("--scheduler"):
        # The default solves an integer program at each step, and gains nothing on these jobs.
        defaults += ["--scheduler", "greedy"]

    import snakemake.cli

    try:
        snakemake.cli.main([*defaults, "--snakefile", str(SNAKEFILE), *options])
    except SystemExit as end:
        # The workflow names its reports only when it has run a job.
        if not end.code and INDEX.exists() and not given("-d|--directory"):
            print(f"All reports: {INDEX.resolve()}", file=sys.stderr)
        raise


def _usual_config() -> Path | None:
    return next(filter(Path.is_file, USUAL_CONFIGS), None)


def needed_installs(path: Path | None) -> list[str]:
    from xai_audit.config.files import read_yaml
    from xai_audit.plan.workflow import Plan

    try:
        return Plan(read_yaml(path)).installs if path else []
    except InputError:
        return []  # The run that follows says what is wrong.


def describe_methods() -> str:
    from xai_audit.config.catalogue import all_methods

    width, lines = min(100, shutil.get_terminal_size().columns), []
    for family, methods in itertools.groupby(all_methods().values(), lambda method: method.family):
        lines.append(family.value)
        for method in methods:
            lines.append(f"  {method.name}  [{', '.join(sorted(method.kinds))}]")
            details = {
                "Needs": sorted(need.value for need in method.needs),
                "Parameters": [f"{name}={p.default}" for name, p in method.parameters.items()],
            }
            extras = [f"{what}: {', '.join(items)}." for what, items in details.items() if items]
            for text in (method.summary, *extras):
                lines.append(textwrap.indent(textwrap.fill(text, max(width - 6, 20)), " " * 6))
        lines.append("")
    return "\n".join(lines).rstrip()
