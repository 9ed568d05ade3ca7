"""scikit-learn's estimators and pipelines, and those of other libraries in their manner."""

import copy
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from xai_audit.support.errors import spell
from xai_audit.table.cards import TableCard
from xai_audit.table.given import boosters
from xai_audit.table.given.cloning import clone_of, core_of, last_step, parts_of, use_one_cpu
from xai_audit.table.given.predictor import Predictor, Scale, library_of
from xai_audit.table.trees.forest import Forest
from xai_audit.table.trees.model import ForestModel

_ENSEMBLES = ("ExtraTrees", "RandomForest", "GradientBoosting", "HistGradientBoosting")
_TREES = ("DecisionTree", "ExtraTree", *_ENSEMBLES)
# Their decision function is the log-odds, which is exact where a probability rounds to 1.
_LOG_ODDS = (
    "LogisticRegression",
    "GradientBoostingClassifier",
    "HistGradientBoostingClassifier",
    "LinearDiscriminantAnalysis",
)
_BOOSTERS = ("xgboost", "lightgbm", "catboost")


def from_estimator(given: Any, shared: bool = False) -> Predictor:
    """`shared` says that others hold the object, which must then stay as it is."""
    estimator = core_of(given)
    card = _card_of(estimator)
    if not card.fitted:
        return Predictor(card, estimator.predict, estimator=estimator)
    estimator = _adjusted(estimator, shared)
    if card.task != "regression" and np.ndim(getattr(estimator, "classes_", 0)) == 1:
        classes = list(map(spell, np.asarray(estimator.classes_).tolist()))
        card = replace(card, task="classification", classes=classes)
    if library_of(estimator) not in _BOOSTERS:
        found = _from_fitted(estimator, card)
        return _behind_steps(found) if card.trees and isinstance(estimator, Pipeline) else found
    inner = _booster_of(estimator, card.task)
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
    last = last_step(estimator)
    library = library_of(last)
    steps = (
        [step for _, step in estimator.steps] if isinstance(estimator, Pipeline) else [estimator]
    )
    card = TableCard(
        " then ".join(type(step).__name__ for step in steps),
        wants_category_type=_wants_category_type(estimator),
        fitted=_is_fitted(estimator),
        retrainable=_is(clone_of, estimator),
        trees=library in _BOOSTERS
        or (library == "sklearn" and type(last).__name__.startswith(_TREES)),
    )
    if name.endswith("Classifier") or _is(is_classifier, estimator):
        return replace(card, task="classification")
    return replace(card, task="regression") if _is(is_regressor, estimator) else card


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
        bare = isinstance(table, pd.DataFrame) and not names and card.width is not None
        return getattr(estimator, method)(table.to_numpy() if bare else table)

    own = library_of(estimator) == "sklearn"
    found = Predictor(card, partial(ask, method), scale, estimator=estimator, thread_safe=own)
    if card.classes and method != "predict" and hasattr(estimator, "predict"):
        found = replace(found, decide=partial(ask, "predict"))
    if own and type(estimator).__name__.startswith(_ENSEMBLES):
        found = replace(found, forest=partial(_forest_of, estimator))
    return _with_tree_shap(found) if card.trees and not isinstance(estimator, Pipeline) else found


def _behind_steps(whole: Predictor) -> Predictor:
    """A pipeline that ends in trees, which are read as they would be alone."""
    *steps, (name, last) = whole.estimator.steps
    inner = from_estimator(last)
    own = Pipeline(steps) if steps else None
    fronts = [*steps, *([(name, inner.front)] if inner.front is not None else [])]
    front = Pipeline(fronts) if fronts else None
    columns = whole.card.columns or []
    declared: dict[str, list[Any]] = {}
    with suppress(AttributeError, ValueError, IndexError):
        given = columns if front is None else front.get_feature_names_out(columns or None)
        for position in inner.card.levelled:
            if (source := given[position].rpartition("__")[2]) in columns:
                declared[source] = inner.card.categories.get(given[position], [])

    def as_trained(function: Any, frame: Any) -> Any:
        bare = isinstance(frame, pd.DataFrame) and not columns and whole.card.width is not None
        table = frame.to_numpy() if bare else frame
        return function(table if own is None else own.transform(table))

    return replace(
        inner,
        card=replace(whole.card, categories=declared | whole.card.categories),
        predict=partial(as_trained, inner.predict),
        tree_shap=partial(as_trained, inner.tree_shap),
        front=front,
        transform=partial(as_trained, inner.transform or (lambda table: table)),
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
    except AttributeError, TypeError, RuntimeError:
        return False


def _is_fitted(estimator: Any) -> bool:
    if hasattr(estimator, "is_fitted"):
        return bool(estimator.is_fitted())
    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    except TypeError, AttributeError:
        pass  # It cannot be fitted, so it is as it will be.
    return True


def _booster_of(estimator: Any, task: str | None) -> Predictor:
    if library_of(estimator) == "xgboost":
        return boosters.from_xgboost(
            estimator.get_booster(), estimator.missing, to_best_round=True, task=task
        )
    if library_of(estimator) == "lightgbm":
        return boosters.from_lightgbm(estimator.booster_, task)
    return boosters.from_catboost(estimator)


def _way_to_predict(estimator: Any, card: TableCard) -> tuple[str, Scale | None]:
    if card.task == "regression":
        return "predict", "value"
    last = last_step(estimator)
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
        steps = [step for _, step in part.steps] if isinstance(part, Pipeline) else [part]
        encoder = next((s for s in steps if not type(s).__name__.endswith("Imputer")), None)
        names = getattr(part, "feature_names_in_", [])
        if len(known := getattr(encoder, "categories_", [])) == len(names):
            yield from ((name, levels.tolist()) for name, levels in zip(names, known, strict=True))


def _encoders_in(trees: Any) -> list[Any]:
    """HistGradientBoosting has one for the columns that it takes as levels."""
    return [part for part in parts_of(trees) if hasattr(part, "categories_")]


def _forest_of(ensemble: Any) -> Forest:
    """Its trees know a level by its place, since Treelite reads no words."""
    if _encoders_in(ensemble):
        ensemble = copy.deepcopy(ensemble)
        for encoder in _encoders_in(ensemble):
            encoder.categories_ = [np.arange(len(levels)) for levels in encoder.categories_]
    return Forest.of_scikit_learn(ensemble)


def _with_tree_shap(found: Predictor) -> Predictor:
    estimator = found.estimator

    @cache
    def explainer() -> Any:
        if found.forest:
            return ForestModel.of(found.forest(), estimator.n_features_in_).by_output
        import shap

        return partial(_by_shap, shap.TreeExplainer(estimator))

    def tree_shap(table: Any) -> Any:
        x = boosters.dense(table).astype(object if found.card.levelled else float)
        for encoder in _encoders_in(estimator):
            for column, levels in zip(found.card.levelled, encoder.categories_, strict=True):
                codes = pd.Index(levels).dropna().get_indexer(pd.Index(x[:, column]))
                x[:, column] = np.where(codes < 0, np.nan, codes)
        return explainer()(x.astype(float, copy=False))

    members = np.ravel(np.array([*getattr(estimator, "estimators_", [estimator])], dtype=object))
    trees = [member.tree_ for member in members if hasattr(member, "tree_")]
    # A prediction walks one path of each tree, and TreeSHAP all of them.
    cost = np.mean([tree.n_leaves * tree.max_depth / 8 for tree in trees]) if trees else 100
    linked = getattr(estimator, "loss", None) in ("poisson", "gamma", "exponential")
    scale = "probability" if found.scale == "probability" and not linked else "margin"
    return replace(
        found, tree_shap=tree_shap, shap_scale=scale, shap_cost=max(20, int(cost)), linked=linked
    )


def _by_shap(explainer: Any, x: Any) -> Any:
    by_output = np.atleast_3d(explainer.shap_values(x, check_additivity=False)).mT
    base = np.reshape(explainer.expected_value, (1, -1, 1)).repeat(len(x), axis=0)
    return np.dstack([by_output, base])
