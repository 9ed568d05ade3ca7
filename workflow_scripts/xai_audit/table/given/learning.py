"""Checking that a clone of a user's estimator learns afresh."""

from collections.abc import Callable
from typing import Any

import numpy as np

from xai_audit.common.screening import reliance
from xai_audit.core.evaluator import Evaluator
from xai_audit.core.model import Model
from xai_audit.core.split import Rows
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError
from xai_audit.support.seeds import stream
from xai_audit.table.given.parts import BOOSTERS, is_fitted, library_of, parts_of

TRIED_COLUMNS = 4
MOST_TURNS = 3
_KNOWN_LIBRARIES = ("sklearn", *BOOSTERS)


def check_learns(clone: Any, fit: Callable[[Array, Array], Model], rows: Rows) -> None:
    parts = list(parts_of(clone))
    if kept := [type(part).__name__ for part in parts if _has_learned(part)]:
        raise InputError(f"The model cannot be retrained, as its {kept[0]} stays as it was fitted.")
    model = fit(rows.x, rows.y)
    # Only the user's own code can hold a trained model out of sight.
    own = any(library_of(p) not in _KNOWN_LIBRARIES or getattr(p, "func", None) for p in parts)
    if own and not _can_reorder(model, fit, rows):
        raise InputError("The model cannot be retrained, as a clone does not follow new labels.")


def _has_learned(part: Any) -> bool:
    if library_of(part) in BOOSTERS:
        return is_fitted(part)
    return library_of(part) == "sklearn" and "n_features_in_" in vars(part)


def _can_reorder(model: Model, fit: Callable[[Array, Array], Model], rows: Rows) -> bool:
    """Whether labels that follow another column give more than the old output on a new scale.
    Reversed labels would not do, since a calibration of a frozen model follows those."""
    rng = stream(0, "learning")
    x = rng.permuted(rows.x, axis=0)
    before = model.predict(x)[:, -1]
    if not np.ptp(before) or np.sum(np.any(x != x[0], axis=0)) < 2:
        return True
    moves = reliance(Evaluator(model), x, rng)
    for column in np.argsort(-moves, kind="stable")[:TRIED_COLUMNS][::-1]:
        y = np.sort(rows.y)[x[:, column].argsort(kind="stable").argsort()]
        after = fit(x, y).predict(x)[:, -1]
        if not _is_function_of(after, before):
            return True
    return False


def _is_function_of(after: Array, before: Array) -> bool:
    """One that only rises, only falls, or turns a few times. Steps in `before` may hide some."""
    rising = (np.diff(one[np.lexsort((one, before))]).min() for one in (after, -after))
    travelled = np.abs(np.diff(after[np.argsort(before)])).sum()
    return bool(max(rising) >= -1e-6 * np.ptp(after) or travelled <= MOST_TURNS * np.ptp(after))
