"""scikit-learn's estimators and pipelines, and those of other libraries in their manner."""

import copy
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from xai_audit.support.errors import spell
from xai_audit.table.cards import TableCard
from xai_audit.table.given import boosters
from xai_audit.table.given.cloning import clone_of, core_of, steps_of, use_one_cpu
from xai_audit.table.given.ensembles import TREES, with_trees
from xai_audit.table.given.parts import BOOSTERS, is_fitted, library_of, parts_of
from xai_audit.table.given.predictor import Predictor, Scale
from xai_audit.table.remote.proxies import beside, is_a

# Their decision function is the log-odds, which is exact where a probability rounds to 1.
_LOG_ODDS = (
    "LogisticRegression",
    "GradientBoostingClassifier",
    "HistGradientBoostingClassifier",
    "LinearDiscriminantAnalysis",
)


def from_estimator(given: Any, shared: bool = False, adjusted: bool = False) -> Predictor:
    """`shared` says that others hold the object, which must then stay as it is. A clone of ours is
    `adjusted` already."""
    estimator = core_of(given)
    card = _card_of(estimator)
    card = replace(card, retrainable=adjusted or _is(clone_of, estimator))
    if not card.fitted:
        return Predictor(card, estimator.predict, estimator=estimator)
    estimator = estimator if adjusted else _adjusted(estimator, shared)
    if card.task != "regression" and np.ndim(getattr(estimator, "classes_", 0)) == 1:
        classes = list(map(spell, np.asarray(estimator.classes_).tolist()))
        card = replace(card, task="classification", classes=classes)
    if library_of(estimator) not in BOOSTERS:
        return _from_fitted(estimator, card)
    inner = boosters.from_booster(estimator, card.task)
    card = replace(inner.card, classes=card.classes, retrainable=card.retrainable)
    return replace(inner, card=card, estimator=estimator)


def _adjusted(estimator: Any, shared: bool) -> Any:
    # One that holds a lock or a connection cannot be copied, and is asked as it is.
    with suppress(TypeError, RuntimeError, copy.Error):
        estimator = copy.deepcopy(estimator) if shared else estimator
        use_one_cpu(estimator)
        for part in parts_of(estimator):
            if getattr(part, "decision_function_shape", None) == "ovo":
                # Or else its columns are pairs of classes.
                part.decision_function_shape = "ovr"
    return estimator


def _card_of(estimator: Any) -> TableCard:
    """What can be told before it is fitted."""
    name = type(estimator).__name__
    last = steps_of(estimator)[-1]
    library = library_of(last)
    steps = [step for _, step in estimator.steps] if is_a(estimator, "Pipeline") else [estimator]
    card = TableCard(
        " then ".join(type(step).__name__ for step in steps),
        wants_category_type=_wants_category_type(estimator),
        fitted=is_fitted(estimator),
        trees=library in BOOSTERS
        or (library == "sklearn" and type(last).__name__.startswith(TREES)),
    )
    if name.endswith("Classifier") or _is(
        lambda e: beside(e, "sklearn.base").is_classifier(e), estimator
    ):
        return replace(card, task="classification")
    regresses = _is(lambda e: beside(e, "sklearn.base").is_regressor(e), estimator)
    return replace(card, task="regression") if regresses else card


def _from_fitted(estimator: Any, card: TableCard) -> Predictor:
    names = list(getattr(estimator, "feature_names_in_", []))
    levelled = getattr(estimator, "is_categorical_", None)
    card = replace(
        card,
        columns=names or None,
        width=getattr(estimator, "n_features_in_", None),
        categories={name: known for name, known in _encoded_columns(estimator) if name in names},
        levelled=[] if levelled is None else np.flatnonzero(levelled).tolist(),
    )
    method, scale = _way_to_predict(estimator, card)

    def ask(method: str, table: Any) -> Any:
        return getattr(estimator, method)(_as_trained(card, table))

    own = library_of(estimator) == "sklearn"
    found = Predictor(card, partial(ask, method), scale, estimator=estimator, thread_safe=own)
    if card.classes and method != "predict" and hasattr(estimator, "predict"):
        found = replace(found, decide=partial(ask, "predict"))
    if not card.trees:
        return found
    return _behind_steps(found) if is_a(estimator, "Pipeline") else with_trees(found)


def _as_trained(card: TableCard, table: Any) -> Any:
    bare = isinstance(table, pd.DataFrame) and not card.columns and card.width is not None
    return table.to_numpy() if bare else table


def _behind_steps(whole: Predictor) -> Predictor:
    """A pipeline that ends in trees, which are read as they would be alone."""
    *steps, last = steps_of(whole.estimator)
    trees = from_estimator(last, adjusted=True)
    front = beside(last, "sklearn.pipeline").make_pipeline(*steps) if steps else None
    columns = whole.card.columns or []
    declared: dict[str, list[Any]] = {}
    with suppress(AttributeError, ValueError, IndexError):
        given = columns if front is None else front.get_feature_names_out(columns or None)
        for position in trees.card.levelled:
            if (source := given[position].rpartition("__")[2]) in columns:
                declared[source] = trees.card.categories.get(given[position], [])

    def transform(frame: Any) -> Any:
        table = _as_trained(whole.card, frame)
        return table if front is None else front.transform(table)

    # A booster is asked for its margin. Other trees spare a model in its own Python two transfers.
    in_one_call = library_of(last) == "sklearn"
    return replace(
        trees,
        card=replace(whole.card, categories=declared | whole.card.categories),
        predict=whole.predict if in_one_call else lambda frame: trees.predict(transform(frame)),
        front=front,
        transform=transform,
        decide=whole.decide,
        estimator=whole.estimator,
        booster=None,
        forest=None,
    )


def _wants_category_type(estimator: Any) -> bool:
    parts = list(parts_of(estimator))
    selected = " ".join(str(getattr(part, "dtype_include", "")) for part in parts)
    native = any(type(part).__name__.startswith(("XGB", "LGBM", "HistGradient")) for part in parts)
    return "category" in selected or (native and "object" not in selected and "str" not in selected)


def _is(test: Any, estimator: Any) -> bool:
    try:
        return test(estimator) is not False
    except AttributeError, TypeError, RuntimeError, ImportError:
        return False


def _way_to_predict(estimator: Any, card: TableCard) -> tuple[str, Scale | None]:
    if card.task == "regression":
        return "predict", "value"
    last = steps_of(estimator)[-1]
    logistic = getattr(last, "loss", "log_loss") == "log_loss"
    gives_log_odds = logistic and type(last).__name__.startswith(_LOG_ODDS)
    if hasattr(estimator, "predict_proba") and not gives_log_odds:
        return "predict_proba", "probability"
    if hasattr(estimator, "decision_function"):
        return "decision_function", "margin"
    return "predict", None


def _encoded_columns(estimator: Any) -> Iterator[tuple[str, list[Any]]]:
    """The columns that go to an encoder, perhaps by way of an imputer, and its levels."""
    for part in parts_of(estimator):
        steps = [step for _, step in part.steps] if is_a(part, "Pipeline") else [part]
        encoder = next((s for s in steps if not type(s).__name__.endswith("Imputer")), None)
        names = getattr(part, "feature_names_in_", [])
        if len(known := getattr(encoder, "categories_", [])) == len(names):
            yield from ((name, levels.tolist()) for name, levels in zip(names, known, strict=True))
