"""What a page says of a study, besides its results."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Described:
    title: str
    top_features: int = 8
    methods: dict[str, str] = field(default_factory=dict)
    metrics: dict[str, str] = field(default_factory=dict)
    """With `methods`, a line on each."""
    left_out: dict[str, list[str]] = field(default_factory=dict)
    """The usual methods and metrics that do not fit, by the reason."""
    provenance: dict[str, dict[str, str]] = field(default_factory=dict)
