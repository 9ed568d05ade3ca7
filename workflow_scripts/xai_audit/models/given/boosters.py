"""The models of XGBoost, LightGBM and CatBoost, as their own libraries predict and explain them."""

import json
import re
from functools import partial
from typing import Any

import numpy as np

from xai_audit.core.cards import TableCard, spell
from xai_audit.core.errors import InputError
from xai_audit.models.given.predictor import Predictor, Scale
from xai_audit.models.trees.forest import Forest

_IDENTITY = (
    "reg:squarederror",
    "reg:absoluteerror",
    "reg:pseudohubererror",
    "reg:quantileerror",
    "rank:",
)


def from_xgboost(
    booster: Any, missing: float = np.nan, to_best_round: bool = False, task: str | None = None
) -> Predictor:
    """`task` is that of the estimator around it, which may use an objective meant for the other."""
    import xgboost

    config = json.loads(booster.save_config())["learner"]
    objective = config["objective"]["name"]
    kind = config["gradient_booster"]["name"]
    if to_best_round and booster.attr("best_iteration") and kind != "gblinear":
        booster = booster[: booster.best_iteration + 1]
    booster = booster.copy()
    booster.set_param({"nthread": 1, "device": "cpu"})
    classifies = task == "classification" if task else objective.startswith(("binary:", "multi:"))
    names = booster.feature_names
    on_margin = classifies or objective.startswith(_IDENTITY)
    two_logits = config["learner_model_param"]["num_class"] == "2"
    plain_numbers = "c" not in (booster.feature_types or []) and bool(np.isnan(missing))
    levelled = [
        n for n, t in zip(names or [], booster.feature_types or [], strict=False) if t == "c"
    ]
    known = dict(booster.get_categories(export_to_arrow=True).to_arrow()) if levelled else {}

    def ask(frame: Any, **options: bool) -> Any:
        matrix = xgboost.DMatrix(
            frame if names else frame.to_numpy(float),
            missing=missing,
            enable_categorical=True,
            nthread=1,
        )
        return booster.predict(matrix, strict_shape=True, **options)

    card = TableCard(
        f"XGBoost, {objective}",
        "classification" if classifies else "regression",
        names and list(names),
        booster.num_features(),
        categories={name: known[name].to_pylist() if known.get(name) else [] for name in levelled},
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
        booster=booster,
        forest=partial(Forest.of_xgboost, booster) if card.trees and np.isnan(missing) else None,
    )


def from_lightgbm(booster: Any, task: str | None = None) -> Predictor:
    described = booster.dump_model(num_iteration=1)
    objective, *options = described.get("objective", "custom").split()
    names = booster.feature_name()
    classifies = (
        task == "classification" if task else objective.startswith(("binary", "multiclass"))
    )
    known = booster.pandas_categorical or []
    # A column of one level is among those declared, but has no values.
    declared = re.search(
        r"\[categorical_feature: ([\d,]+)\]", booster.model_to_string(num_iteration=1)
    )
    levelled = [names[int(column)] for column in declared[1].split(",")] if declared else []
    if len(known) != len(levelled):
        # Which categories belong to which column can then be told only by the file's types.
        levelled = []

    def ask(frame: Any, **options: bool) -> Any:
        if known and len(known) != sum(frame.dtypes == "category"):
            raise InputError(
                "This LightGBM model does not say which of its columns were pandas categories, as "
                "happens with ordered ones. Wrap it in a function that sets those types."
            )
        return booster.predict(frame, num_threads=1, **options)

    card = TableCard(
        f"LightGBM, {objective}",
        "classification" if classifies else "regression",
        None if names[0] == "Column_0" else names,
        len(names),
        categories=dict(zip(levelled, known, strict=False)),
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
    return Predictor(
        card,
        lambda frame: ask(frame, raw_score=logits),
        "margin" if logits else usual,
        lambda frame: ask(frame, pred_contrib=True).reshape(len(frame), -1, len(names) + 1),
        "raw score",
        forest=partial(Forest.of_lightgbm, booster),
    )


def from_catboost(model: Any) -> Predictor:
    import catboost

    loss = model.get_all_params().get("loss_function", "RMSE")
    names = list(model.feature_names_)
    classes = [spell(c) for c in np.asarray(model.classes_).tolist()]
    levelled = model.get_cat_feature_indices()
    if model.get_text_feature_indices() or model.get_embedding_feature_indices():
        raise InputError(
            "This CatBoost model has text or embedding features. Wrap it in a function."
        )

    def pool(frame: Any) -> Any:
        frame = frame.set_axis(names, axis=1)
        words = {names[c]: frame[names[c]].astype(object).map(spell) for c in levelled}
        return catboost.Pool(frame.assign(**words), cat_features=levelled, thread_count=1)

    def predict(frame: Any) -> Any:
        kind = "Exponent" if loss.startswith(("Poisson", "Tweedie")) else "RawFormulaVal"
        # A ranker's own `predict` takes no type.
        answers = catboost.CatBoost.predict(model, pool(frame), kind, thread_count=1)
        return answers[:, 0] if loss == "RMSEWithUncertainty" else answers

    def tree_shap(frame: Any) -> Any:
        values = model.get_feature_importance(pool(frame), "ShapValues", thread_count=1)
        by_output = values.reshape(len(frame), -1, len(names) + 1)
        return by_output if classes else by_output[:, :1]

    named = names != list(map(str, range(len(names))))
    card = TableCard(
        f"CatBoost, {loss}",
        "classification" if classes else "regression",
        names if named else None,
        len(names),
        classes or None,
        {names[column]: [] for column in levelled if named},
        trees=True,
    )
    return Predictor(
        card,
        predict,
        "margin" if classes else "value",
        tree_shap,
        "raw formula value",
        thread_safe=False,
    )
