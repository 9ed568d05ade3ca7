"""Reading a study's files as one table."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from xai_audit.readers.cells import read_cells
from xai_audit.readers.columns import is_text, settled, to_numbers
from xai_audit.readers.formats import is_typed
from xai_audit.readers.header import Dialect
from xai_audit.readers.levels import tidy
from xai_audit.readers.limits import check_table, within_memory
from xai_audit.readers.places import Origin
from xai_audit.support.errors import InputError, listing
from xai_audit.table.cards import TableCard
from xai_audit.table.recipe import TableRecipe


@within_memory()
def read_table(
    paths: Sequence[Path], dialect: Dialect, recipe: TableRecipe, card: TableCard | None = None
) -> pd.DataFrame:
    """The files as one table, indexed by file and line."""
    taken = (card and card.columns) or []
    known = card.categories if card else {}
    required = list(dict.fromkeys([*recipe.roles, *recipe.subgroups, *taken]))
    levelled = list(
        dict.fromkeys([*recipe.categorical, *known, *filter(None, [recipe.group, recipe.id])])
    )
    frames = list[pd.DataFrame]()
    for path in paths:
        check_table(path, dialect, required, None, len(recipe.unread))
        frame = read_cells(
            path, dialect, required, levelled, recipe.unread, (), bool(taken), bool(card)
        )
        if frames and (odd := set(frame.columns) ^ set(frames[0].columns)):
            raise InputError(f"{paths[0]} and {path} differ in columns: {listing(sorted(odd))}.")
        frames.append(frame)
    notes = _align_labels(frames, recipe.target, dialect.missing) if recipe.target else []
    if dialect.every > 1:
        notes.append(f"Only one row in {dialect.every} was read.")
    whole = _joined(frames, levelled)
    typed = all(map(is_typed, paths))
    for name in levelled if card and not typed else []:
        if name == recipe.id and name not in taken:
            continue
        # The model has learned such levels as pandas reads them, unless it tells of text.
        if is_text(whole[name]) and not any(isinstance(v, str) for v in known.get(name, [])):
            with suppress(InputError):
                whole[name] = to_numbers(whole[name], dialect.decimal or ".", None, False)
    own = {
        *recipe.roles,
        *recipe.subgroups,
        *recipe.categorical,
        *(n for g in recipe.groups.values() for n in g),
    }
    whole = whole.rename(columns={n: frames[0].attrs["spelt"][n] for n in taken if n not in own})
    first_test_row = sum(map(len, frames[: -recipe.test_files])) if recipe.test_files else None
    whole.attrs = {"origin": Origin(notes, dialect.every, first_test_row, dialect.missing, typed)}
    return whole


def _joined(frames: Sequence[pd.DataFrame], levelled: list[str]) -> pd.DataFrame:
    whole = pd.concat(frames)
    for name in whole:
        parts = [frame[name] for frame in frames]
        if len({part.dtype for part in parts}) == 1:
            continue
        if name not in levelled and len({is_text(p) for p in parts if p.notna().any()}) > 1:
            raise InputError(
                f"Column {name!r} holds numbers in one file and text in another. "
                "List it under `categorical` to read it as text in all."
            )
        # By way of objects, since pandas would round long whole numbers beside floats.
        whole[name] = settled(pd.concat([part.astype(object) for part in parts])).set_axis(
            whole.index
        )
    return whole


def _align_labels(
    frames: Sequence[pd.DataFrame], target: str, missing: list[str] | None
) -> list[str]:
    """Respell a later file's labels that differ from the first's only in case or a full stop."""

    def key(label: str) -> str:
        return label.casefold().rstrip(". ")

    if len(frames) == 1 or not is_text(frames[0][target]):
        return []
    known = tidy(frames[0][target], missing).dropna().unique().tolist()
    notes = []
    meant = {key(label): label for label in known}
    for frame in frames[1:] if len(meant) == len(known) else []:
        labels = tidy(frame[target], missing)
        odd = [label for label in labels.dropna().unique() if label not in known]
        if respelt := {label: meant[key(label)] for label in odd if key(label) in meant}:
            frame[target] = labels.replace(respelt)
            pairs = listing(f"{old!r} as {new!r}" for old, new in respelt.items())
            notes.append(
                f"Labels of {frame.index[0][0]} were read as those of the first file: {pairs}."
            )
    return notes
