"""scikit-learn's estimators and pipelines, and those of other libraries in their manner."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from xai_audit.core.cards import TableCard, spell
from xai_audit.models.given import boosters
from xai_audit.models.given.predictor import Predictor, Scale
from xai_audit.models.trees.forest import Forest

_ENSEMBLES = ("ExtraTrees", "RandomForest", "GradientBoosting", "HistGradientBoosting")
_TREES = (
    "DecisionTree",
    "ExtraTree",
    "RandomForest",
    "GradientBoostingRegressor",
    "HistGradientBoosting",
)
# Their decision function is the log-odds, which is exact where a probability rounds to 1.
_LOG_ODDS = (
    "LogisticRegression",
    "GradientBoostingClassifier",
    "HistGradientBoostingClassifier",
    "LinearDiscriminantAnalysis",
)
_THREADS = ("n_jobs", "nthread")


def from_estimator(given: Any) -> Predictor:
    estimator = getattr(given, "best_estimator_", given)
    name, library = type(estimator).__name__, type(estimator).__module__.partition(".")[0]
    boosted = library in ("xgboost", "lightgbm", "catboost")
    card = TableCard(
        " then ".join(type(step).__name__ for _, step in estimator.steps)
        if isinstance(estimator, Pipeline)
        else name,
        "classification"
        if name.endswith("Classifier") or _is(is_classifier, estimator)
        else "regression"
        if _is(is_regressor, estimator)
        else None,
        wants_category_type=_wants_category_type(estimator),
        fitted=_is_fitted(estimator),
        retrainable=_is(clone_of, estimator),
        trees=boosted or (library == "sklearn" and name.startswith(_TREES)),
    )
    if not card.fitted:
        return Predictor(card, estimator.predict, estimator=estimator)
    if library != "catboost":
        on_one_thread(estimator)
    known = getattr(estimator, "classes_", None) if card.task == "classification" else None
    classes = None if known is None else [spell(label) for label in np.asarray(known).tolist()]
    if boosted:
        inner = _booster_of(estimator, library)
        return replace(
            inner,
            card=replace(inner.card, classes=classes, retrainable=card.retrainable),
            estimator=estimator,
        )
    names = getattr(estimator, "feature_names_in_", None)
    levelled = getattr(estimator, "is_categorical_", None)
    card = replace(
        card,
        columns=None if names is None else list(names),
        width=getattr(estimator, "n_features_in_", None),
        classes=classes,
        categories={
            name: known
            for name, known in _encoded_columns(estimator)
            if names is not None and name in names
        },
        # shap reads the categorical splits of these as thresholds.
        trees=card.trees and (levelled is None or not levelled.any()),
    )

    def given_as(frame: Any) -> Any:
        return frame if names is not None or card.width is None else frame.to_numpy()

    method, scale = _way_to_predict(estimator, card)
    found = Predictor(
        card,
        lambda frame: getattr(estimator, method)(given_as(frame)),
        scale,
        estimator=estimator,
        thread_safe=library == "sklearn",
        forest=partial(Forest.of_scikit_learn, estimator) if name.startswith(_ENSEMBLES) else None,
    )
    return _with_tree_shap(found) if card.trees else found


def clone_of(estimator: Any) -> Any:
    if type(estimator).__module__.startswith("catboost"):
        # scikit-learn cannot clone it, and its categorical columns may have been named to `fit`.
        levelled = (
            {"cat_features": estimator.get_cat_feature_indices() or None}
            if estimator.is_fitted()
            else {}
        )
        return type(estimator)(**estimator.get_params() | levelled)
    return clone(estimator)


def parts_of(thing: Any, depth: int = 8) -> Iterator[Any]:
    """The thing and all estimators and selectors within it, fitted or not."""
    inner = thing if isinstance(thing, list | tuple) else []
    if hasattr(thing, "get_params") or type(thing).__module__.startswith("sklearn"):
        yield thing
        inner = list(getattr(thing, "__dict__", {}).values())
    for part in inner if depth else []:
        yield from parts_of(part, depth - 1)


def _wants_category_type(estimator: Any) -> bool:
    parts = list(parts_of(estimator))
    selected = " ".join(str(getattr(part, "dtype_include", "")) for part in parts)
    native = any(type(part).__name__.startswith(("XGB", "LGBM", "HistGradient")) for part in parts)
    return "category" in selected or (native and "object" not in selected and "str" not in selected)


def on_one_thread(estimator: Any) -> Any:
    return set_everywhere(estimator, lambda name, _: 1 if name in _THREADS else None)


def set_everywhere(estimator: Any, change: Any) -> Any:
    """`change` takes a parameter's name and value, and gives a new value or None."""
    settings = estimator.get_params() if hasattr(estimator, "get_params") else {}
    changes = {key: change(key.rpartition("__")[2], value) for key, value in settings.items()}
    if changes := {key: value for key, value in changes.items() if value is not None}:
        estimator.set_params(**changes)
    # What was fitted inside holds copies of those parameters.
    for name, inner in vars(estimator).items():
        for part in inner if isinstance(inner, list) else [inner]:
            if name.endswith("_") and hasattr(part, "get_params"):
                set_everywhere(part, change)
    return estimator


def _is(test: Any, estimator: Any) -> bool:
    try:
        return test(estimator) is not False
    except (AttributeError, TypeError, RuntimeError):
        return False


def _is_fitted(estimator: Any) -> bool:
    if hasattr(estimator, "is_fitted"):
        return bool(estimator.is_fitted())
    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    except (TypeError, AttributeError):
        pass  # It cannot be fitted, so it is as it will be.
    return True


def _booster_of(estimator: Any, library: str) -> Predictor:
    if library == "xgboost":
        return boosters.from_xgboost(estimator.get_booster(), estimator.missing, to_best_round=True)
    return (
        boosters.from_lightgbm(estimator.booster_)
        if library == "lightgbm"
        else boosters.from_catboost(estimator)
    )


def _way_to_predict(estimator: Any, card: TableCard) -> tuple[str, Scale | None]:
    last = estimator[-1] if isinstance(estimator, Pipeline) else estimator
    if card.task == "regression":
        return "predict", "value"
    logits = (
        type(last).__name__.startswith(_LOG_ODDS)
        and getattr(last, "loss", "log_loss") == "log_loss"
    )
    if hasattr(estimator, "predict_proba") and not logits:
        return "predict_proba", "probability"
    return (
        ("decision_function", "margin")
        if hasattr(estimator, "decision_function")
        else ("predict", None)
    )


def _encoded_columns(estimator: Any) -> Iterator[tuple[str, list[Any]]]:
    """The columns that go to an encoder, perhaps by way of an imputer, and its levels."""
    for part in parts_of(estimator):
        steps = [step for _, step in part.steps] if isinstance(part, Pipeline) else [part]
        encoder = next((s for s in steps if not type(s).__name__.endswith("Imputer")), None)
        names = getattr(part, "feature_names_in_", [])
        if len(known := getattr(encoder, "categories_", [])) == len(names):
            yield from ((name, levels.tolist()) for name, levels in zip(names, known, strict=True))


def _with_tree_shap(found: Predictor) -> Predictor:
    estimator = found.estimator

    @cache
    def explainer() -> Any:
        import shap

        return shap.TreeExplainer(estimator)

    def tree_shap(frame: Any) -> Any:
        values = np.atleast_3d(
            explainer().shap_values(frame.to_numpy(float), check_additivity=False)
        ).mT
        base = np.broadcast_to(
            np.reshape(explainer().expected_value, (-1, 1)), (*values.shape[:2], 1)
        )
        return np.dstack([values, base])

    trees = [
        t.tree_
        for t in np.ravel(np.array([*getattr(estimator, "estimators_", [estimator])], dtype=object))
        if hasattr(t, "tree_")
    ]
    # A prediction walks one path of each tree, and TreeSHAP all of them.
    cost = np.mean([tree.n_leaves * tree.max_depth / 8 for tree in trees]) if trees else 100
    averaged = found.scale == "probability"
    return replace(
        found,
        tree_shap=tree_shap,
        shap_scale="probability" if averaged else "margin",
        shap_cost=max(20, int(cost)),
    )
