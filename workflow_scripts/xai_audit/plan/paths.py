"""Where a study's sources and parts are on disk."""

import hashlib
import os
import re
from collections import Counter
from pathlib import Path

from xai_audit.config.base import can_name_a_file
from xai_audit.config.sources import Download, Example, Repository, Source, local_path
from xai_audit.core.errors import InputError, suggestion
from xai_audit.data.sources import EXAMPLES

SOURCES = Path("results/_sources")


def path_of(source: Source) -> Path:
    if isinstance(source, Download):
        return SOURCES / "downloads" / source.sha256
    if isinstance(source, Repository):
        return SOURCES / "checkouts" / source.commit
    if isinstance(source, Example):
        return SOURCES / "examples" / (source.example + ".csv" * (source.example in EXAMPLES))
    return local_path(source)


def path_of_model(hub_name: str) -> Path:
    return SOURCES / "models" / hub_name.replace("/", "--")


def part_names(datasets: list[str]) -> dict[str, list[str]]:
    """One part per data set, under its name if that can name a file."""
    alike = Counter(map(str.casefold, datasets))

    def safe(name: str) -> str:
        usable = can_name_a_file(name) and alike[name.casefold()] == 1
        return name if usable else hashlib.sha256(name.encode()).hexdigest()[:12]

    return {safe(name): [name] for name in datasets}


def check_readable(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder, but a file is needed.")
    if not path.exists():
        beside = [str(other) for other in path.parent.glob(f"*{path.suffix}") if other.is_file()]
        where = "" if path.is_absolute() else f" in {Path.cwd()}"
        hint = suggestion(str(path), beside)
        raise InputError(f"the file {path} does not exist{where}. {hint}".strip())
    if not os.access(path, os.R_OK):
        raise InputError(f"there is no permission to read {path}.")
    if re.search(r"\{.*\}", str(path)):
        raise InputError(f"Snakemake takes the braces in {path} for a wildcard. Rename the file.")
