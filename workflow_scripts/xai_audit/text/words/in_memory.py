"""From the arguments of `audit()` to the settings of a study by word."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from xai_audit.settings.sources import Live, function_in, local_path
from xai_audit.support.errors import InputError, spell
from xai_audit.text.words.given import WordValues, word_values
from xai_audit.text.words.loading import held
from xai_audit.text.words.passages import Passage, passage_of
from xai_audit.text.words.splitting import words_in

COLUMNS = ["row", "position", "word", "value"]


def are_texts(x: Any) -> bool:
    flat = isinstance(x, list | tuple) or getattr(x, "ndim", 0) == 1
    return flat and any(isinstance(text, str) for text in x)


def as_settings(model: Any, x: Any, y: Any, settings: dict[str, Any]) -> dict[str, Any]:
    """A text is named by its position."""
    if isinstance(model, str | Path):
        if not (function_in(model) or local_path(str(model)).exists()):
            raise InputError(
                f"There is no {model} here. `audit()` fetches nothing: load the model, and give it."
            )
        model = str(model)
    elif not isinstance(model, Live):
        model = held(model)
    if isinstance(x, str) or hasattr(x, "columns") or not len(texts := list(x)):
        raise InputError("`X` must be a list of texts.")
    beside = {"y": y, "rationales": settings.get("rationales")}
    for name, given in beside.items():
        if given is not None and (isinstance(given, str) or len(given) != len(texts)):
            raise InputError(
                f"`X` has {len(texts):,} texts, and `{name}` needs one entry for each."
            )
        if (
            isinstance(given, pd.Series)
            and isinstance(x, pd.Series)
            and not given.index.equals(x.index)
        ):
            raise InputError(
                f"`X` and `{name}` have different indices. Give lists to go by position."
            )
    labels, marks = ([None] * len(texts) if one is None else list(one) for one in beside.values())
    if y is not None:
        if pd.isna(labels := np.asarray(y, dtype=object).tolist()).any():
            raise InputError("`y` has a missing label.")
        labels = list(map(spell, labels))
    passages = [
        passage_of(str(row), *cells, f"Row {row} of `X`")
        for row, cells in enumerate(zip(texts, labels, marks, strict=True))
    ]
    own = {"kind": "text", "by": "words", "data": {"texts": Live(passages)}, "model": model}
    marked = None if beside["rationales"] is None else "in memory"
    return {"fine_tune": False} | settings | own | {"rationales": marked}


def given_words(source: str, given: Any, passages: list[Passage]) -> WordValues:
    """From a table like words.csv, or for each text its values, alone or as (word, value)."""
    if hasattr(given, "columns"):
        if not set(COLUMNS) <= set(given.columns):
            raise InputError(f"{source} needs the columns {', '.join(COLUMNS)}.")
        if "method" in given and given["method"].nunique() > 1:
            raise InputError(f"{source} holds several methods. Give each one's lines apart.")
        found = word_values(source, given)
    elif not hasattr(given, "__len__") or len(given) != len(passages):
        raise InputError(f"{source} must hold values for each of the {len(passages):,} texts.")
    else:
        pairs = zip(passages, given, strict=True)
        found = WordValues(source, {one.name: _paired(source, one, own) for one, own in pairs})
    for row, words in found.rows.items():
        if not np.isfinite([value for _, value in words]).all():
            raise InputError(f"{source} holds NaN or an infinite value in row {row}.")
    return found


def _paired(source: str, passage: Passage, own: Any) -> list[tuple[str, float]]:
    if hasattr(own, "base_values"):
        # shap's explanation of one text, with a column per class or without.
        values = np.asarray(own.values)
        if values.ndim > 1 and values.shape[1] > 2:
            raise InputError(f"{source} has values for several classes. Pick the explained one.")
        own = list(zip(own.data, values.reshape(len(values), -1)[:, -1], strict=True))
    try:
        if len(own) and isinstance(own[0], tuple | list):
            return [(word.strip(), float(value)) for word, value in own if word.strip()]
        values = np.asarray(own, dtype=float).ravel()
    except (TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{source} cannot be read as numbers in row {passage.name}.") from error
    spans = words_in(passage.text) if passage.given_spans is None else passage.given_spans
    for words in ([passage.text[start:end] for start, end in spans], passage.text.split()):
        if len(words) == len(values):
            return list(zip(words, values.tolist(), strict=True))
    raise InputError(
        f"{source} has {len(values):,} values for the {len(spans):,} words of row {passage.name}. "
        "If it splits words otherwise, give pairs of (word, value)."
    )
