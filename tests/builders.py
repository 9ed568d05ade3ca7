"""Small data sets, and models whose answers are known."""

import numpy as np

from xai_audit import pipeline
from xai_audit.common.learner import Learner
from xai_audit.common.options import Criteria, ExplainOptions
from xai_audit.common.results import Overview
from xai_audit.core.attribution import Attribution, Explained, Explanation
from xai_audit.core.model import Model
from xai_audit.core.split import Feature, Rows, Schema, Split
from xai_audit.methods.case import Case
from xai_audit.table.boosted.learner import BoostedLearner
from xai_audit.table.masker import ColumnMasker, FieldMasker

TASKS = ["binary", "multiclass", "regression"]


class Function(Model):
    def __init__(self, function):
        self.function = function

    def predict(self, x):
        return np.asarray(self.function(x), dtype=float).reshape(len(x), -1)


class LeastSquares(Learner):
    def fit(self, schema, x, y, weight=None):
        def with_ones(x):
            return np.column_stack([x, np.ones(len(x))])

        weights = np.linalg.lstsq(with_ones(x), y)[0]
        return Function(lambda x: with_ones(x) @ weights)


def booster(**settings):
    return BoostedLearner(**{"n_estimators": 12, "learning_rate": 0.3, "max_depth": 4} | settings)


def xgboosts_margins(model, x):
    """From the booster itself, and not from our copy of its trees."""
    return model.booster.inplace_predict(x, predict_type="margin").reshape(len(x), -1)


def split_of(x, y, task="regression", levels=None, held_out=None):
    """Without `held_out`, the same rows train, are explained and judge."""
    x, y, levels = np.asarray(x, dtype=float), np.asarray(y, dtype=float), levels or {}
    features = [
        Feature(f"x{c}", levels.get(c), constant=len(np.unique(x[:, c])) == 1)
        for c in range(x.shape[1])
    ]
    classes = [] if task == "regression" else [str(label) for label in range(int(y.max()) + 1)]
    rows = Rows(x, y, np.arange(len(x)))
    parts = np.split(rows.ids, [-2 * held_out, -held_out]) if held_out else [rows.ids] * 3
    return Split("only", Schema(features, task, classes), *map(rows.take, parts))


def awkward(task, size=1500, seed=0):
    """Zeros, gaps, levels, a constant, a copy, a useless column and repeated rows."""
    rng = np.random.default_rng(seed)
    level, counts = rng.integers(0, 6, size), rng.poisson(0.7, size)
    sparse = rng.normal(size=size) * (rng.random(size) < 0.4)
    gaps = np.where(rng.random(size) < 0.2, np.nan, rng.normal(size=size))
    large = rng.integers(0, 3, size) * 2.0**31
    x = np.column_stack([sparse, gaps, level, counts, np.full(size, 7), counts, large])
    x[rng.random(size) < 0.05, 2] = np.nan
    signal = 2 * sparse + np.nan_to_num(gaps, nan=2) + 2 * np.isin(level, [1, 4]) + (counts == 0)
    signal += rng.normal(size=size) / 2
    cuts = {"binary": [0.5], "multiclass": [0.3, 0.7]}.get(task)
    y = np.searchsorted(np.quantile(signal, cuts), signal) if cuts else signal
    repeated = rng.integers(0, size, size)
    return split_of(x[repeated], y[repeated], task, {2: list("abcdef")}, held_out=size // 4)


def fitted(learner, split):
    return learner.fit(split.schema, split.train.x, split.train.y)


def case_of(split, model, score=None, seed=0, second_model=None, coalitions=None, **options):
    """`options` are the label, the threads, and the settings of explaining."""
    model = model if isinstance(model, Model) else Function(model)
    masker = (FieldMasker if split.schema.optional else ColumnMasker)(
        split, model, seed, toward=options.pop("toward", "label")
    )
    given = options.pop("label", ""), options.pop("threads", 1), second_model, coalitions
    return Case(masker, ExplainOptions(seed, score=score, **options), *given)


def attribution_of(split, method, values, seed=0):
    """Signed values for the explained rows, or one overall importance per feature."""
    values = np.asarray(values, dtype=float)
    if values.ndim == 1:
        return Attribution(split.name, method, Explanation(values))
    zeros, turns = np.zeros(len(values)), np.argsort(split.draw_order(seed))
    rows = Explained(split.explain.ids, zeros, zeros, zeros, turns)
    return Attribution(split.name, method, Explanation.from_rows(values, signed=True), rows=rows)


def summary_of(features, measured, metrics, **criteria):
    overview = Overview(features, {}, [])
    return pipeline.evaluate(overview, measured, Criteria(list(metrics), **criteria))


def importance(method, split, model, score=None, **parameters):
    return method.explain(case_of(split, model, score), **parameters).explanation.importance
