"""Fitting a table to a model that the user gives: its columns, their types and its classes."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from xai_audit.core.cards import TableCard, spell
from xai_audit.core.errors import InputError, listing
from xai_audit.core.types import Array, Feature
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
    return frame[card.columns], [
        f"Left out, as the model does not take them: {listing(unused)}."
    ] * bool(unused)


def truths_as_numbers(frame: pd.DataFrame, types: dict[str, str], card: TableCard) -> pd.DataFrame:
    truths = [
        n
        for n in frame
        if types[str(n)] == "bool" and n not in card.categories and frame[n].dtype.kind != "f"
    ]
    return frame.assign(
        **{
            str(n): frame[n].str.strip().str.casefold().map({"false": 0.0, "true": 1.0})
            for n in truths
        }
    )


def check_order(classes: list[str], answers: Array, y: Array) -> None:
    """Of two classes whose order was taken from their names."""
    if (
        len(classes) == 2
        and np.ptp(y)
        and np.ptp(answers[:, -1])
        and np.corrcoef(answers[:, -1], y)[0, 1] < -3 / np.sqrt(len(y))
    ):
        raise InputError(
            f"The model's output rises with {classes[0]!r}, but was taken to be for "
            f"{classes[1]!r}. "
            "List the labels in the order of its outputs under `classes`."
        )


def typed(feature: Feature, dtype: str, card: TableCard | None, gaps: bool) -> Feature:
    """With the type in which a model, or a user's method, gets it."""
    if feature.levels is None:
        whole = pd.api.types.pandas_dtype(dtype).kind in "iu"
        if dtype == "bool":
            return replace(feature, dtype="float64" if gaps else dtype)
        numeric = whole or dtype.lower().startswith("float")
        return replace(
            feature,
            dtype=dtype
            if numeric and not (gaps and dtype.startswith(("int", "uint")))
            else "float64",
        )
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
    listed, text = (
        bool(card and feature.name in card.categories),
        any(isinstance(v, str) for v in values),
    )
    if card and text and not listed and not card.takes_other_text:
        raise InputError(
            f"The model takes numbers in {feature.name!r}, but the table holds text. Give it the "
            f"codes that the model was trained on."
        )
    if card and card.wants_category_type and (text or listed or not card.fitted):
        dtype = "category"
    elif not dtype.startswith(("datetime", "category")):
        dtype = str(pd.Series([*values, *[np.nan] * gaps]).dtype)
    return replace(feature, dtype=dtype, originals=[*values, blank])


def _value_of(level: str, dtype: str, known: list[Any]) -> Any:
    if level.casefold() in ("true", "false") and (dtype.startswith("bool") or dtype == "object"):
        return level.casefold() == "true"
    numbers = known and not isinstance(known[0], str)
    if numbers or (not known and dtype.lower().startswith(("int", "uint", "float"))):
        try:
            return (
                int(number)
                if (number := float(level)).is_integer() and "float" not in dtype
                else number
            )
        except ValueError:
            return level
    return level


def classes_for(
    known: list[str] | None, width: int, labels: pd.Series | None, stated: bool
) -> tuple[list[str], Array | None]:
    """The names of the model's outputs, and each label's position among them."""
    numbered = list(map(str, range(max(2, width))))
    classes = known or numbered
    if labels is None:
        return classes, None
    values, codes = np.unique(labels.to_numpy(), return_inverse=True)
    found, position = list(map(spell, values)), {c.casefold(): n for n, c in enumerate(classes)}
    if all(label.casefold() in position for label in found):
        return classes, np.array([position[label.casefold()] for label in found], dtype=float)[
            codes
        ]
    # A model that knows only numbers learned the labels in their order, as LabelEncoder gives them.
    if classes == numbered and len(found) == len(classes) and not stated:
        return found, codes.astype(float)
    raise InputError(
        f"The model's classes are {listing(classes)}, but {labels.name!r} holds {listing(found)}. "
        "List the labels in the order of the model's outputs under `classes`."
    )
