"""What the plan must learn from a user's model or data. Each is found once, and then remembered."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from xai_audit.config.sources import Download, Example, Source, check_readable, path_of
from xai_audit.core.cards import TableCard
from xai_audit.core.digests import digest_of, sha256
from xai_audit.core.environments import PACKAGE
from xai_audit.core.errors import InputError
from xai_audit.core.state import STATE, remembered
from xai_audit.data import limits, sources
from xai_audit.data.header import Dialect
from xai_audit.data.recipe import TableRecipe
from xai_audit.models.user_code import files_behind, imported_from


def card_of(source: dict[str, Any]) -> TableCard:
    def load() -> dict[str, Any]:
        from xai_audit.models.given.loading import load_predictor

        card = asdict(load_predictor(**source).card)
        return card | {"code": imported_from([Path.cwd(), Path(source["file"]).resolve().parent])}

    files = [*files_behind(Path(source["file"])), *_own_code()]
    card = TableCard(**_once(source, files, load))
    # Which modules a pickle needs shows only as it loads.
    code = list(filter(Path.is_file, map(Path, card.code)))
    return TableCard(**_once([source, "with its code"], files + code, load)) if card.code else card


def failures_of(
    source: dict[str, Any],
    model_files: Sequence[Path],
    files: Sequence[Source],
    dialect: Dialect,
    recipe: dict[str, Any],
) -> dict[str, str]:
    paths = list(map(at_hand, files))
    required = [recipe["target"]] if recipe["target"] else []

    def attempt() -> dict[str, str]:
        from xai_audit.config import trials
        from xai_audit.data.table import prepare_table, read_table
        from xai_audit.models.given.loading import load_predictor

        for path in paths:
            check_table(path, dialect, required, [], len(recipe["ignore"]), None)
        predictor = load_predictor(**source)
        try:
            frame = read_table(paths, dialect, TableRecipe(**recipe), predictor.card)
            table = prepare_table(frame, TableRecipe(**recipe), predictor)[0]
        except InputError:
            return {}  # The job that reads the table says what is wrong.
        return trials.failures_of(predictor, table, bool(required))

    return _once([source, paths, dialect, recipe], [*paths, *model_files, *_own_code()], attempt)


def _own_code() -> list[Path]:
    return [*sorted((PACKAGE / "models" / "given").glob("*.py")), PACKAGE / "core" / "cards.py"]


def values_of(
    column: str, files: Sequence[Source], dialect: Dialect, target: str | None
) -> list[str]:
    paths = list(map(at_hand, files))

    def read() -> list[str]:
        from xai_audit.data.folding import dataset_names
        from xai_audit.data.table_files import read_role

        return dataset_names(read_role(paths, dialect, "datasets_by", column, target))[0]

    return _once([column, target, dialect, paths], paths, read)


def check_table(
    path: Path,
    dialect: Dialect,
    required: list[str],
    named: list[str],
    ignored: int,
    memory_mb: float | None,
) -> None:
    question = path, dialect, required, named, ignored, memory_mb
    _once(question, [path], lambda: limits.check_table(*question), by_content=False)


def at_hand(source: Source) -> Path:
    """Fetched now, where the plan cannot wait for a job to do it."""
    if not (path := path_of(source)).exists() and isinstance(source, Download | Example):
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(source, Download):
            sources.download(source.url, source.sha256, path)
        else:
            sources.write_example(source.example, path)
    check_readable(path)
    return path


def _once[T](
    question: Any, files: Sequence[Path], compute: Callable[[], T], by_content: bool = True
) -> T:
    state = [digest_of(file) if by_content else file.stat().st_ctime_ns for file in files]
    return remembered(STATE / "surveys" / sha256(repr(question)), sha256(repr(state)), compute)
