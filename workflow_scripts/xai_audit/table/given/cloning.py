"""Making a clone of an estimator that can be trained on any fold."""

import copy
import re
from typing import Any

import numpy as np

from xai_audit.core.split import Schema
from xai_audit.support.errors import spell
from xai_audit.table.given.boosters import declared_by_lightgbm
from xai_audit.table.given.parts import library_of, parts_of
from xai_audit.table.remote.proxies import beside, is_a

_EARLY_STOPPING = "early_stopping(_rounds?)?|n_iter_no_change"
_ROUNDS = ("iterations", "n_estimators", "num_boost_round", "num_trees")


def core_of(estimator: Any) -> Any:
    """Without the wrappers that leave its answers as they are: a search, or a freeze."""
    if is_a(estimator, "FrozenEstimator"):
        return core_of(estimator.estimator)
    return (
        core_of(estimator.best_estimator_) if hasattr(estimator, "best_estimator_") else estimator
    )


def steps_of(estimator: Any) -> list[Any]:
    """With a pipeline at the end of a pipeline opened too."""
    if not is_a(core := core_of(estimator), "Pipeline"):
        return [core]
    *front, last = (step for _, step in core.steps)
    return [*front, *steps_of(last)]


def use_one_cpu(estimator: Any) -> None:
    for part, settings in _settings_within(estimator):
        # Only to scikit-learn does None mean one.
        single = (1, None) if library_of(part) == "sklearn" else (1,)
        changes: dict[str, Any] = {
            name: 1 for name in ("n_jobs", "nthread") if settings.get(name, 1) not in single
        }
        if library_of(part) in ("xgboost", "lightgbm"):
            changes |= {name: "cpu" for name in ("device", "device_type") if settings.get(name)}
            if settings.get("tree_method") == "gpu_hist":
                changes["tree_method"] = "hist"
        if changes:
            part.set_params(**changes)


def clone_of(estimator: Any, thaw: bool = True) -> Any:
    """Untrained, but with what it was told in `fit`. To `thaw` is to untrain its frozen parts."""
    if isinstance(estimator, list | tuple):
        return type(estimator)(
            clone_of(part, thaw) if _has_parts(part) else part for part in estimator
        )
    if is_a(estimator, "FrozenEstimator"):
        return clone_of(estimator.estimator) if thaw else copy.deepcopy(estimator)
    if library_of(estimator) == "catboost":
        return _catboost_like(estimator)
    settings = estimator.get_params(deep=False)
    shell = copy.copy(estimator)
    for name, value in settings.items():
        if _has_parts(value):
            setattr(shell, name, clone_of(value, thaw))
    changes = _told_in_fit(estimator)
    if thaw and settings.get("prefit"):
        changes["prefit"] = False
    if thaw and isinstance(settings.get("cv"), str):
        changes["cv"] = None
    fresh = beside(shell, "sklearn.base").clone(shell)
    return fresh.set_params(**changes) if changes else fresh


def _has_parts(value: Any) -> bool:
    return any(hasattr(part, "get_params") for part in parts_of(value))


def _told_in_fit(estimator: Any) -> dict[str, Any]:
    """Which columns are levels, and where early stopping ended."""
    told: dict[str, Any] = {}
    if (mask := getattr(estimator, "is_categorical_", None)) is not None:
        told["categorical_features"] = np.flatnonzero(mask)
    if library_of(estimator) == "xgboost" and hasattr(estimator, "best_iteration"):
        told["n_estimators"] = estimator.best_iteration + 1
    if library_of(estimator) == "lightgbm" and hasattr(estimator, "booster_"):
        if estimator.best_iteration_:
            told["n_estimators"] = estimator.best_iteration_
        stated = any(re.match("cat.*_(feature|column)", name) for name in estimator.get_params())
        if not stated and (declared := declared_by_lightgbm(estimator.booster_)):
            told["categorical_column"] = declared
    return told


def _catboost_like(estimator: Any) -> Any:
    settings = estimator.get_params()
    if estimator.is_fitted():
        settings["cat_features"] = estimator.get_cat_feature_indices()
        used = estimator.get_all_params()
        if estimator.tree_count_ < used["iterations"]:
            settings = {name: value for name, value in settings.items() if name not in _ROUNDS}
            settings["iterations"] = estimator.tree_count_
            # It would choose another rate for fewer rounds.
            settings["eta" if "eta" in settings else "learning_rate"] = used["learning_rate"]
    # scikit-learn can clone it only if these cannot be copied.
    settings["cat_features"] = tuple(settings.get("cat_features", ())) or None
    settings.pop("devices", None)
    return beside(estimator, "builtins").type(estimator)(**settings | {"task_type": "CPU"})


def clone_for(schema: Schema, estimator: Any, seed: int, thaw: bool = True) -> Any:
    fresh = clone_of(estimator, thaw)
    use_one_cpu(fresh)
    identity = beside(fresh, "builtins").id
    frozen = set(
        map(identity, parts_of([p for p in parts_of(fresh) if is_a(p, "FrozenEstimator")]))
    )
    for part, settings in _settings_within(fresh):
        if frozen and identity(part) in frozen:
            continue
        changes = _allowances(type(part).__name__, settings)
        if settings.get("decision_function_shape") == "ovo":
            changes["decision_function_shape"] = "ovr"
        if settings.get("random_state", seed) is None:
            changes["random_state"] = seed
        if isinstance(weights := settings.get("class_weight"), dict):
            # A clone learns the classes by their position.
            known = {spell(label): share for label, share in weights.items()}
            named = enumerate(schema.classes)
            changes["class_weight"] = {n: known.get(c, known.get(str(n), 1)) for n, c in named}
        if changes:
            part.set_params(**changes)
    flags = [feature.heading for feature in schema.features if feature.flag]
    last = steps_of(fresh)[-1]
    if library_of(last) == "xgboost" and getattr(last, "feature_types", None):
        types = [*last.feature_types, *"q" * len(flags)]
        last.set_params(feature_types=types, enable_categorical=True)
    if not flags or not is_a(fresh, "Pipeline") or len(fresh) == 1:
        return fresh
    own = [feature.heading for feature in schema.features if not feature.flag]
    steps = [("own", fresh[:-1], own), ("flags", "passthrough", flags)]
    both = beside(fresh, "sklearn.compose").ColumnTransformer(steps)
    return beside(fresh, "sklearn.pipeline").Pipeline([("with flags", both), fresh.steps[-1]])


def _settings_within(estimator: Any) -> list[tuple[Any, dict[str, Any]]]:
    parts = parts_of(estimator)
    return [(part, part.get_params(deep=False)) for part in parts if hasattr(part, "get_params")]


def _allowances(kind: str, settings: dict[str, Any]) -> dict[str, Any]:
    """A fold can lack a level, a level can be blanked, and there is no validation set."""
    strict = settings.get("handle_unknown") == "error"
    if kind == "OneHotEncoder" and strict:
        return {"handle_unknown": "ignore"}
    if kind == "OrdinalEncoder" and strict:
        codes = {name: -1 for name in settings if name.endswith("_value")}
        return {"handle_unknown": "use_encoded_value", **codes}
    if kind.startswith("XGB"):
        return {name: None for name in ("early_stopping_rounds", "callbacks") if name in settings}
    if kind.startswith("CatBoost"):
        return {"thread_count": 1, "allow_writing_files": False, "use_best_model": False}
    if kind.startswith("LGBM"):
        return {name: 0 for name in settings if re.fullmatch(_EARLY_STOPPING, name)}
    return {}
