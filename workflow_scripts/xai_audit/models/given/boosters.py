"""The models of XGBoost, LightGBM and CatBoost, as their own libraries predict and explain them."""

import json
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


def from_xgboost(booster: Any, missing: float = np.nan, to_best_round: bool = False) -> Predictor:
    import xgboost

    if to_best_round and booster.attr("best_iteration"):
        booster = booster[: booster.best_iteration + 1]
    booster.set_param({"nthread": 1, "device": "cpu"})
    config = json.loads(booster.save_config())["learner"]
    objective, kind = config["objective"]["name"], config["gradient_booster"]["name"]
    classifies = objective.startswith(("binary:", "multi:"))
    names = booster.feature_names
    on_margin = classifies or objective.startswith(_IDENTITY)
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
        xgboost=kind == "gbtree"
        and on_margin
        and "c" not in (booster.feature_types or [])
        and bool(np.isnan(missing)),
    )
    return Predictor(
        card,
        lambda frame: ask(frame, output_margin=classifies),
        "margin" if classifies else "value",
        lambda frame: ask(frame, pred_contribs=True),
        "margin" if on_margin else "margin, before the link of its objective",
        booster=booster,
        forest=partial(Forest.of_xgboost, booster) if card.trees else None,
    )


def from_lightgbm(booster: Any) -> Predictor:
    described = booster.dump_model(num_iteration=1)
    objective = described.get("objective", "custom").partition(" ")[0]
    names = booster.feature_name()
    classifies = objective.startswith(("binary", "multiclass"))
    levelled = [name for name, info in described["feature_infos"].items() if info["values"]]
    known = booster.pandas_categorical or []
    if len(known) != len(levelled):
        # Which categories belong to which column can then be told only by the file's types.
        levelled = []

    def ask(frame: Any, **options: bool) -> Any:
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
    logits = (
        described.get("objective", "").startswith(("binary sigmoid:1", "multiclass "))
        and not described["average_output"]
    )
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
        return model.predict(pool(frame), prediction_type=kind, thread_count=1)

    def tree_shap(frame: Any) -> Any:
        values = model.get_feature_importance(pool(frame), "ShapValues", thread_count=1)
        return values.reshape(len(frame), -1, len(names) + 1)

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
