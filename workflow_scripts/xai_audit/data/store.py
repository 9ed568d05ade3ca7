"""From a job's files to data sets."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from xai_audit.core.files import load
from xai_audit.core.types import Dataset
from xai_audit.data.folded import FoldedTable


def datasets_in(path: Path, names: Iterable[str]) -> Iterator[Dataset]:
    stored: FoldedTable | Dataset = load(path)
    return map(stored.dataset, names) if isinstance(stored, FoldedTable) else iter([stored])
