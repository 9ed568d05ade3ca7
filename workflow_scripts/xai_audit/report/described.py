"""What a page says of a study, besides its results."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Described:
    title: str
    top_features: int = 8
    methods: dict[str, str] = field(default_factory=dict)
    metrics: dict[str, str] = field(default_factory=dict)
    """With `methods`, a line on each."""
    left_out: dict[str, list[str]] = field(default_factory=dict)
    """The usual methods and metrics that do not fit, by the reason."""
    config: str = ""
    """In YAML, to paste into a file."""
    versions: dict[str, str] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)
    """Those that its methods come from, or read."""
    revisions: dict[str, Path] = field(default_factory=dict)
    """By a model's name on the hub, the file that holds its revision once it is fetched."""
    settings: list[str] = field(default_factory=list)
    """The names of all that its kind of study has."""
