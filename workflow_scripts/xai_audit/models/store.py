"""From a job's files to models."""

from collections.abc import Iterable
from pathlib import Path

from xai_audit.core.files import load
from xai_audit.core.types import Model
from xai_audit.models.boosted.stored import StoredModel
from xai_audit.models.rankers.built_in import BoundRanker
from xai_audit.models.rankers.function import FunctionRanker


def models_in(paths: Iterable[Path]) -> dict[str, Model]:
    """By the name of their data set."""
    stored: dict[str, StoredModel | BoundRanker | FunctionRanker] = {}
    for path in paths:
        stored |= load(path)
    return {name: m.open() if isinstance(m, StoredModel) else m for name, m in stored.items()}
