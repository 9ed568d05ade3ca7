"""A table's labels as numbers: for a model to learn, or in the order of a given one's outputs."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from xai_audit.common.scores import SCORES, Score, score_for
from xai_audit.core.split import Task
from xai_audit.readers.limits import MOST_CLASSES
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError, listing, spell
from xai_audit.table.cards import TableCard, label_key, labels_among, probed_rows
from xai_audit.table.encoding import finite
from xai_audit.table.recipe import TableRecipe

MOST_INFERRED_CLASSES = 20


@dataclass(frozen=True)
class Target:
    y: Array
    """NaN without labels."""
    classes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def task(self) -> Task:
        if not self.classes:
            return "regression"
        return "binary" if len(self.classes) == 2 else "multiclass"

    def score(self, recipe: TableRecipe) -> Score:
        score = score_for(self.task, recipe.score)
        if self.task not in score.tasks:
            found = f"{len(self.classes)} classes" if self.classes else "a regression target"
            raise InputError(
                f"The score {score.name} fits only {' or '.join(score.tasks)} tasks, but "
                f"{recipe.target!r} has {found}."
            )
        return score

    def check_all_learned(self, tested: Array) -> None:
        if self.classes and len(unseen := np.setdiff1d(self.y[tested], self.y[~tested])):
            names = listing(self.classes[int(position)] for position in unseen)
            raise InputError(f"The test rows have labels that no training row has: {names}.")


def target_to_learn(labels: pd.Series, recipe: TableRecipe, card: TableCard | None) -> Target:
    values, codes = _distinct(labels)
    task = _stated_task(recipe, card)
    if task is None and labels.dtype.kind == "f" and len(values) > 2:
        few_whole = len(values) <= MOST_INFERRED_CLASSES and not np.any(values % 1)
        task = "classification" if few_whole else "regression"
    if task == "regression":
        y = _quantities(labels)
        return Target(y) if card else _in_workable_units(y, str(labels.name))
    if len(values) > min(MOST_CLASSES, max(2, len(labels) / 2)):
        raise InputError(
            f"The target {labels.name!r} has {len(values):,} classes in {len(labels):,} rows. The "
            f"limit is {MOST_CLASSES:,}, with 2 rows each on average. If it is a quantity, set "
            "`task: regression` and a score that fits."
        )
    return Target(codes.astype(float), list(map(spell, values)))


def target_of_given(
    card: TableCard, answers: Array, labels: pd.Series | None, rows: int, recipe: TableRecipe
) -> Target:
    """`answers` are the model's, for the probed rows."""
    task = _stated_task(recipe, card)
    width = answers.shape[1]
    if task != "regression" and not (recipe.classes or card.classes):
        said = labels_among(answers)
        if target := _target_of_labeller(said, answers.dtype.kind != "f", labels, rows, task):
            return target
    like_classes = labels is not None and (labels.nunique() <= 2 or labels.dtype.kind != "f")
    regresses = task == "regression" or not (task or width > 1 or like_classes or recipe.classes)
    numbered = list(map(str, range(max(2, width))))
    classes = recipe.classes or card.classes or numbered
    if labels is None:
        return Target(np.full(rows, np.nan), [] if regresses else classes)
    if regresses:
        return Target(_quantities(labels))

    values, codes = np.unique(labels.to_numpy(), return_inverse=True)
    found = list(map(spell, values))
    position = {name.casefold(): float(number) for number, name in enumerate(classes)}
    if all(label.casefold() in position for label in found):
        y = np.array([position[label.casefold()] for label in found])[codes]
    elif classes == numbered and len(found) == len(classes) and not recipe.classes:
        # A model that knows only numbers learned the labels in order, as LabelEncoder gives them.
        y = codes.astype(float)
        classes = found
    else:
        raise InputError(
            f"The model's classes are {listing(classes)}, but {labels.name!r} holds "
            f"{listing(found)}. List the labels in the order of the model's outputs under "
            f"`classes`."
        )
    if recipe.classes or classes == card.classes:
        return Target(y, classes)
    if answers.dtype.kind == "f":
        _check_order(classes, answers[:, -1], y[probed_rows(rows)])
    return Target(y, classes, [f"The model's outputs are taken to be for: {listing(classes)}."])


def _target_of_labeller(
    said: list[str], in_words: bool, labels: pd.Series | None, rows: int, task: str | None
) -> Target | None:
    """None unless what the model has `said` is labels, or codes for them."""
    if labels is None:
        labelled = in_words or (task and len(said) > 1 and said != ["0", "1"])
        return Target(np.full(rows, np.nan), said) if labelled else None
    values, codes = np.unique(labels.to_numpy(), return_inverse=True)
    found = list(map(spell, values))
    known = set(map(label_key, found))
    others = [label for label in said if label_key(label) not in known]
    if in_words and others == said:
        raise InputError(
            f"The model returns {listing(said, 5)}, but {labels.name!r} holds {listing(found, 5)}. "
            "It must return numbers, or those labels."
        )
    if in_words:
        return Target(codes.astype(float), found + others)
    in_numbers = values.dtype.kind in "fiu"
    quantity = in_numbers and (len(found) > MOST_INFERRED_CLASSES or np.any(values % 1))
    if not said or len(found) < 2 or (quantity and not task):
        return None
    if not others:
        return Target(codes.astype(float), found)
    coded = len(said) == len(found) or set(said) <= set(map(str, range(len(found))))
    if coded and len(found) > 2 and (task or not in_numbers):
        note = f"The numbers that the model returns are taken to stand for: {listing(found)}."
        return Target(codes.astype(float), found, [note])
    return None


def _stated_task(recipe: TableRecipe, card: TableCard | None) -> str | None:
    task = recipe.task or (card.task if card else None)
    if task is None and recipe.score:
        return "regression" if "regression" in SCORES[recipe.score].tasks else "classification"
    return task


def _distinct(labels: pd.Series) -> tuple[Array, Array]:
    values, codes = np.unique(labels.to_numpy(), return_inverse=True)
    if len(values) < 2:
        raise InputError(
            f"The target {labels.name!r} has only one class or value, {spell(values[0])!r}. "
            "There is nothing to learn."
        )
    return values, codes


def _quantities(labels: pd.Series) -> Array:
    values, _ = _distinct(labels)
    if labels.dtype.kind != "f":
        raise InputError(
            f"Regression needs a numeric target, but {labels.name!r} holds text: "
            f"{listing(values, 5)}."
        )
    return finite(labels)


def _in_workable_units(y: Array, name: str) -> Target:
    """XGBoost has 32-bit floats and a fixed floor on a split's gain, so it would learn nothing from
    a target of tiny or huge spread, or one far from zero."""
    spread = y.std()
    middle = float(np.sort(y)[len(y) // 2])
    shift = middle if abs(middle) > 1e4 * spread else 0
    power = 0 if 1e-2 <= spread <= 1e12 else -int(np.floor(np.log10(spread)))
    if not shift and not power:
        return Target(y)
    unit = (f"({name} - {shift:.15g})" if shift else name) + (f" * 1e{power}" if power else "")
    note = f"The model, scores and importances are in units of {unit}."
    return Target((y - shift) * 10.0**power, notes=[note])


def _check_order(classes: list[str], outputs: Array, y: Array) -> None:
    """Of two classes whose order was taken from their names."""
    if len(classes) > 2 or not np.ptp(y) or not np.ptp(outputs):
        return
    if np.corrcoef(outputs, y)[0, 1] < -3 / np.sqrt(len(y)):
        raise InputError(
            f"The model's output rises with {classes[0]!r}, but was taken to be for "
            f"{classes[1]!r}. List the labels in the order of its outputs under `classes`."
        )
