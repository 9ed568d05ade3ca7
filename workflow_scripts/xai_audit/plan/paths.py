"""Where a study's sources and parts are on disk."""

from collections import Counter
from pathlib import Path

from xai_audit.config.base import can_name_a_file
from xai_audit.config.sources import SOURCES
from xai_audit.core.digests import sha256


def path_of_model(hub_name: str) -> Path:
    return SOURCES / "models" / hub_name.replace("/", "--")


def part_names(datasets: list[str]) -> dict[str, list[str]]:
    """One part per data set, under its name if that can name a file."""
    alike = Counter(map(str.casefold, datasets))

    def safe(name: str) -> str:
        usable = can_name_a_file(name) and alike[name.casefold()] == 1
        return name if usable else sha256(name)[:12]

    return {safe(name): [name] for name in datasets}
