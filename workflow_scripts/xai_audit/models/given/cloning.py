"""Looking into an estimator, and making a clone of it that can be trained on any fold."""

import re
from collections.abc import Iterator
from typing import Any

from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from xai_audit.core.cards import spell
from xai_audit.core.types import Schema
from xai_audit.models.given.predictor import library_of

_EARLY_STOPPING = "early_stopping(_rounds?)?|n_iter_no_change"


def last_step(estimator: Any) -> Any:
    return estimator[-1] if isinstance(estimator, Pipeline) else estimator


def parts_of(thing: Any, depth: int = 8) -> Iterator[Any]:
    """The thing and all estimators and selectors within it, fitted or not."""
    inner = thing if isinstance(thing, list | tuple) else []
    if hasattr(thing, "get_params") or library_of(thing) == "sklearn":
        yield thing
        inner = list(getattr(thing, "__dict__", {}).values())
    for part in inner if depth else []:
        yield from parts_of(part, depth - 1)


def use_one_thread(estimator: Any) -> None:
    for part, settings in _settings_within(estimator):
        # Only to scikit-learn does None mean one.
        single = (1, None) if library_of(part) == "sklearn" else (1,)
        if many := [name for name in ("n_jobs", "nthread") if settings.get(name, 1) not in single]:
            part.set_params(**dict.fromkeys(many, 1))


def clone_of(estimator: Any) -> Any:
    if library_of(estimator) != "catboost":
        return clone(estimator)
    # scikit-learn cannot clone it, and its categorical columns may have been named to `fit`.
    settings = estimator.get_params()
    if estimator.is_fitted():
        settings["cat_features"] = estimator.get_cat_feature_indices() or None
    return type(estimator)(**settings)


def clone_for(schema: Schema, estimator: Any, seed: int) -> Any:
    fresh = clone_of(estimator)
    use_one_thread(fresh)
    for part, settings in _settings_within(fresh):
        changes = _allowances(type(part).__name__, settings)
        if settings.get("random_state", seed) is None:
            changes["random_state"] = seed
        if isinstance(weights := settings.get("class_weight"), dict):
            # A clone learns the classes by their position.
            known = {spell(label): share for label, share in weights.items()}
            named = enumerate(schema.classes)
            changes["class_weight"] = {n: known.get(c, known.get(str(n), 1)) for n, c in named}
        if changes:
            part.set_params(**changes)
    flags = [feature.name for feature in schema.features if feature.flag]
    if not flags or not isinstance(fresh, Pipeline) or len(fresh) == 1:
        return fresh
    own = [feature.name for feature in schema.features if not feature.flag]
    both = ColumnTransformer([("own", fresh[:-1], own), ("flags", "passthrough", flags)])
    return Pipeline([("with flags", both), fresh.steps[-1]])


def _settings_within(estimator: Any) -> list[tuple[Any, dict[str, Any]]]:
    parts = parts_of(estimator)
    return [(part, part.get_params(deep=False)) for part in parts if hasattr(part, "get_params")]


def _allowances(kind: str, settings: dict[str, Any]) -> dict[str, Any]:
    """A fold can lack a level, a level can be blanked, and there is no validation set."""
    strict = settings.get("handle_unknown") == "error"
    if kind == "OneHotEncoder" and strict:
        return {"handle_unknown": "ignore"}
    if kind == "OrdinalEncoder" and strict:
        return {
            "handle_unknown": "use_encoded_value",
            "unknown_value": -1,
            "encoded_missing_value": -1,
        }
    if kind.startswith("XGB"):
        return {"early_stopping_rounds": None}
    if kind.startswith("CatBoost"):
        return {"thread_count": 1, "allow_writing_files": False, "use_best_model": False}
    if kind.startswith("LGBM"):
        return {name: 0 for name in settings if re.fullmatch(_EARLY_STOPPING, name)}
    return {}
