"""The models of XGBoost, LightGBM and CatBoost, as their own libraries predict and explain them."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from xai_audit.support.errors import InputError, listing, spell
from xai_audit.table.cards import TableCard
from xai_audit.table.given.parts import is_fitted, library_of, parts_of
from xai_audit.table.given.predictor import Predictor, Scale
from xai_audit.table.remote.proxies import Proxy, beside
from xai_audit.table.trees.forest import Forest

_IDENTITY = (
    "reg:squarederror",
    "reg:absoluteerror",
    "reg:pseudohubererror",
    "reg:quantileerror",
    "rank:",
)
_LIGHTGBM_IDENTITY = ("regression", "regression_l1", "huber", "fair", "quantile", "mape", "custom")
KEEPS_LEVELS: tuple[int, ...] = (3, 1)
"""Before this version, XGBoost did not record that a column was a pandas category."""
_OLD = "saved_without_levels"


def mark_as_old(thing: Any) -> None:
    for part in (thing, *parts_of(thing)):
        if library_of(part) == "xgboost" and is_fitted(part):
            _booster_in(part).set_attr(**{_OLD: "1"})


def _booster_in(model: Any) -> Any:
    return model.get_booster() if hasattr(model, "get_booster") else model


def from_booster(model: Any, task: str | None = None) -> Predictor:
    """A booster, or an estimator around one, whose objective may be meant for another `task`."""
    readers = {"xgboost": _xgboost, "lightgbm": _lightgbm, "catboost": _catboost}
    return readers[library_of(model)](model, task)


def _xgboost(model: Any, task: str | None) -> Predictor:
    xgboost = beside(model, "xgboost")
    booster, missing = _booster_in(model), getattr(model, "missing", np.nan)
    # Only an estimator stops at its best round, and its file says that it was one.
    to_best_round = booster is not model or booster.attr("scikit_learn")
    config = json.loads(booster.save_config())["learner"]
    objective = config["objective"]["name"]
    kind = config["gradient_booster"]["name"]
    stopped = to_best_round and kind != "gblinear" and booster.attr("best_iteration")
    rounds = int(stopped) + 1 if stopped else 0
    booster = booster.copy()
    on_a_device = "device" in config["generic_param"]
    booster.set_param(
        {"nthread": 1} | ({"device": "cpu"} if on_a_device else {"predictor": "cpu_predictor"})
    )
    classifies = task == "classification" if task else objective.startswith(("binary:", "multi:"))
    names = booster.feature_names
    on_margin = classifies or objective.startswith(_IDENTITY)
    two_logits = config["learner_model_param"]["num_class"] == "2"
    types = booster.feature_types or []
    plain_numbers = "c" not in types and bool(np.isnan(missing))
    positions = [column for column, given in enumerate(types) if given == "c"]
    levelled = [names[column] for column in positions] if names else []
    tells = hasattr(booster, "get_categories") and not booster.attr(_OLD)
    known = (
        dict(booster.get_categories(export_to_arrow=True).to_arrow()) if levelled and tells else {}
    )
    # It has then learned the numbers themselves as codes, and not their places among the levels.
    coded = [name for name in levelled if tells and not known.get(name)]
    # A slice forgets the levels, so it serves only as the source of our copy.
    used = partial(_copy_here, booster[:rounds] if rounds else booster)

    def ask(table: Any, **options: bool) -> Any:
        if isinstance(table, pd.DataFrame):
            numbers = {name: float for name in coded if _holds_numbers(table[name])}
            table = table.astype(numbers) if names else table.to_numpy(float, na_value=np.nan)
        matrix = xgboost.DMatrix(
            table,
            missing=missing,
            feature_names=names,
            feature_types=types if positions else None,
            enable_categorical=True,
            nthread=1,
        )
        return booster.predict(matrix, iteration_range=(0, rounds), strict_shape=True, **options)

    card = TableCard(
        f"XGBoost, {objective}",
        "classification" if classifies else "regression",
        names and list(names),
        booster.num_features(),
        categories={name: known[name].to_pylist() if known.get(name) else [] for name in levelled},
        levelled=positions,
        wants_category_type=True,
        takes_other_text=False,
        trees=kind != "gblinear",
        xgboost=kind == "gbtree" and on_margin and plain_numbers and not two_logits,
    )
    return Predictor(
        card,
        lambda frame: ask(frame, output_margin=classifies),
        "margin" if classifies else "value",
        lambda frame: ask(frame, pred_contribs=True),
        "margin" if on_margin else "margin, before the link of its objective",
        linked=not on_margin,
        booster=used,
        forest=(lambda: Forest.of_xgboost(used())) if card.trees and np.isnan(missing) else None,
    )


def _copy_here(booster: Any) -> Any:
    import xgboost

    if isinstance(booster, Proxy):
        return xgboost.Booster({"nthread": 1}, model_file=booster.save_raw("json"))
    return booster.copy()


def _lightgbm(model: Any, task: str | None) -> Predictor:
    booster = getattr(model, "booster_", model)
    described = booster.dump_model(num_iteration=1)
    objective, *options = described.get("objective", "custom").split()
    names = booster.feature_name()
    classifies = (
        task == "classification" if task else objective.startswith(("binary", "multiclass"))
    )
    known = booster.pandas_categorical or []
    declared = declared_by_lightgbm(booster)
    ranges = [described["feature_infos"].get(name) for name in names]
    places = _places_of(known, ranges, declared)
    categories: dict[str, list[Any]] = {names[column]: [] for column in declared}
    categories |= {names[c]: levels for c, levels in zip(places, known, strict=True) if c >= 0}
    named = names[0] != "Column_0"

    def ask(table: Any, **options: bool) -> Any:
        numbers = _coded(table, known, places) if isinstance(table, pd.DataFrame) else table
        return booster.predict(numbers, num_threads=1, **options)

    def tree_shap(table: Any) -> Any:
        values = ask(table, pred_contrib=True)
        parts = values if isinstance(values, list) else [values]
        return np.hstack(list(map(dense, parts))).reshape(table.shape[0], -1, len(names) + 1)

    card = TableCard(
        f"LightGBM, {objective}",
        "classification" if classifies else "regression",
        names if named else None,
        len(names),
        categories=categories if named else {},
        ordered=[names[c] for c in places if c >= 0 and c not in declared],
        levelled=declared,
        wants_category_type=True,
        trees=True,
    )
    usual: Scale = "probability" if classifies else "value"
    # Only for these is the raw score the log-odds.
    logistic = objective in ("multiclass", "cross_entropy", "custom") or (objective, options) == (
        "binary",
        ["sigmoid:1"],
    )
    logits = classifies and logistic and not described["average_output"]
    plain = objective in _LIGHTGBM_IDENTITY and not options and not classifies
    linked = described["average_output"] or not (logits or plain)
    return Predictor(
        card,
        lambda frame: ask(frame, raw_score=logits),
        "margin" if logits else usual,
        tree_shap,
        "raw score" if linked else "margin",
        linked=linked,
        forest=partial(Forest.of_lightgbm, booster),
    )


def declared_by_lightgbm(booster: Any) -> list[int]:
    """The columns that it splits by levels. One of a single level shows only in its settings."""
    text = booster.model_to_string(num_iteration=1)
    stated = re.search(r"\[categorical_feature: ([\d,]+)\]", text)
    ranges = re.findall(r"^feature_infos=(.*)", text, re.MULTILINE)[0].split()
    listed = {column for column, values in enumerate(ranges) if values[0] not in "[n"}
    return sorted(listed.union(map(int, stated[1].split(",") if stated else [])))


def _places_of(known: list[list[Any]], ranges: list[Any], declared: list[int]) -> list[int]:
    """LightGBM keeps the levels of its pandas categories in order, but not their columns. These
    are told by the range of their codes, and are -1 where that leaves a choice."""

    def fits(column: int, levels: list[Any]) -> bool:
        if (seen := ranges[column]) is None:
            return True
        ends = max(seen["min_value"], 0) if column in declared else seen["min_value"]
        return all(end in range(len(levels)) for end in (ends, seen["max_value"]))

    def earliest(columns: Iterator[int], lists: list[list[Any]]) -> list[int]:
        return [next((c for c in columns if fits(c, levels)), -1) for levels in lists]

    if len(declared) == len(known) and all(map(fits, declared, known, strict=True)):
        return declared
    every = range(len(ranges))
    first, last = earliest(iter(every), known), earliest(reversed(every), known[::-1])[::-1]
    return [one if one == other else -1 for one, other in zip(first, last, strict=True)]


def _coded(frame: pd.DataFrame, known: list[list[Any]], places: list[int]) -> Any:
    """As LightGBM codes a table whose types are those of its training."""
    columns = [column for _, column in frame.items()]
    others = (n for n, column in enumerate(columns) if column.dtype.kind == "O" and n not in places)
    for place, levels in zip(places, known, strict=True):
        index = pd.Index(levels)
        if place < 0:
            place = next((n for n in others if index.isin(_levels_of(columns[n])).any()), -1)
        if place >= 0:
            codes = index.get_indexer(pd.Index(columns[place]))
            columns[place] = pd.Series(np.where(codes < 0, np.nan, codes))
        elif levels != list(range(len(levels))):
            raise InputError(
                f"This LightGBM model does not say which column has the levels {listing(levels)}. "
                "Name it under `categorical`."
            )
    return np.column_stack([column.to_numpy(float, na_value=np.nan) for column in columns])


def _levels_of(column: pd.Series) -> pd.Index:
    return column.astype("category").cat.categories


def _holds_numbers(column: pd.Series) -> bool:
    return _levels_of(column).dtype.kind in "iuf"


def dense(table: Any) -> Any:
    return table.toarray() if hasattr(table, "toarray") else np.asarray(table)


def _catboost(model: Any, _task: str | None) -> Predictor:
    catboost = beside(model, "catboost")
    loss = model.get_all_params().get("loss_function", "RMSE")
    names = list(model.feature_names_)
    classes = [spell(c) for c in np.asarray(model.classes_).tolist()]
    levelled = model.get_cat_feature_indices()
    if model.get_text_feature_indices() or model.get_embedding_feature_indices():
        raise InputError(
            "This CatBoost model has text or embedding features. Wrap it in a function."
        )

    linked = loss.startswith(("Poisson", "Tweedie"))

    def pool(frame: Any) -> Any:
        frame = frame if isinstance(frame, pd.DataFrame) else pd.DataFrame(dense(frame))
        frame = frame.set_axis(names, axis=1)
        words = {names[c]: frame[names[c]].astype(object).map(spell) for c in levelled}
        return catboost.Pool(frame.assign(**words), cat_features=levelled, thread_count=1)

    def predict(frame: Any) -> Any:
        kind = "Exponent" if linked else "RawFormulaVal"
        # A ranker's own `predict` takes no type.
        answers = catboost.CatBoost.predict(model, pool(frame), kind, thread_count=1)
        return answers[:, 0] if loss == "RMSEWithUncertainty" else answers

    def tree_shap(frame: Any) -> Any:
        values = model.get_feature_importance(pool(frame), "ShapValues", thread_count=1)
        by_output = values.reshape(frame.shape[0], -1, len(names) + 1)
        return by_output if classes else by_output[:, :1]

    named = names != list(map(str, range(len(names))))
    card = TableCard(
        f"CatBoost, {loss}",
        "classification" if classes else "regression",
        names if named else None,
        len(names),
        classes or None,
        {names[column]: [] for column in levelled if named},
        levelled=list(levelled),
        trees=True,
    )
    return Predictor(
        card,
        predict,
        "margin" if classes else "value",
        tree_shap,
        "raw formula value" if linked else "margin",
        linked=linked,
        thread_safe=False,
    )
