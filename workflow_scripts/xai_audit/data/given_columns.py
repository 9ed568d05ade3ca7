"""Fitting a table to a model that the user gives: its columns and their types."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from xai_audit.core.cards import TableCard, spell
from xai_audit.core.errors import InputError, listing
from xai_audit.core.types import Feature
from xai_audit.data.columns import MISSING

# Besides ours.
_MISSING_TO_PANDAS = ("None", "#NA", "-nan", "-NaN")


def columns_for(card: TableCard, frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    if card.columns is None:
        if card.width not in (None, frame.shape[1]):
            raise InputError(
                f"The model takes {card.width} columns and does not name them, but the table has "
                f"{frame.shape[1]}: {listing(frame.columns)}. List the others under `ignore`."
            )
        return frame, []
    if lacking := [name for name in card.columns if name not in frame]:
        raise InputError(
            f"The model needs {listing(lacking)}, which the config gives another role."
        )
    unused = [name for name in frame if name not in card.columns]
    notes = [f"Left out, as the model does not take them: {listing(unused)}."] if unused else []
    return frame[card.columns], notes


def truths_as_numbers(frame: pd.DataFrame, types: dict[str, str], card: TableCard) -> pd.DataFrame:
    numbers = {
        str(name): column.str.strip().str.casefold().map({"false": 0.0, "true": 1.0})
        for name, column in frame.items()
        if types[str(name)] == "bool" and name not in card.categories and column.dtype.kind != "f"
    }
    return frame.assign(**numbers)


def typed(feature: Feature, dtype: str, card: TableCard | None, gaps: bool) -> Feature:
    """With the type in which a model, or a user's method, gets it."""
    if feature.levels is None:
        whole = dtype == "bool" or dtype.startswith(("int", "uint"))
        takes_gaps = dtype.lower().startswith("float") or dtype.startswith(("Int", "UInt"))
        return replace(feature, dtype=dtype if takes_gaps or (whole and not gaps) else "float64")
    known = card.categories.get(feature.name, []) if card else []
    # The model may have learned the levels as the file spells them, with spaces or a question mark.
    spelling = {spell(value).strip(): value for value in known if not pd.isna(value)}
    words = [value for key, value in spelling.items() if key.casefold() in MISSING]
    blank = words[0] if len(words) == 1 and len(spelling) == len(known) else None
    values: list[Any] = [
        spelling.get(level, _value_of(level, dtype, known)) for level in feature.levels
    ]
    if any(map(pd.isna, known)):
        values = [
            np.nan if value in _MISSING_TO_PANDAS and value not in known else value
            for value in values
        ]
    listed = bool(card and feature.name in card.categories)
    text = any(isinstance(v, str) for v in values)
    if card and text and not listed and not card.takes_other_text:
        raise InputError(
            f"The model takes numbers in {feature.name!r}, but the table holds text. Give it the "
            f"codes that the model was trained on."
        )
    if card and card.wants_category_type and (text or listed or not card.fitted):
        dtype = "category"
    elif not dtype.startswith(("datetime", "category")):
        dtype = str(pd.Series([*values, np.nan] if gaps else values).dtype)
    return replace(feature, dtype=dtype, originals=[*values, blank])


def _value_of(level: str, dtype: str, known: list[Any]) -> Any:
    if level.casefold() in ("true", "false") and (dtype.startswith("bool") or dtype == "object"):
        return level.casefold() == "true"
    numbers = known and not isinstance(known[0], str)
    if numbers or (not known and dtype.lower().startswith(("int", "uint", "float"))):
        with suppress(ValueError):
            number = float(level)
            return int(number) if number.is_integer() and "float" not in dtype else number
    return level
