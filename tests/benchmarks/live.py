"""`audit()` with its defaults, on a fitted XGBoost model."""

from functools import partial

from xgboost import XGBClassifier

import xai_audit
from benchmarks.shapes import SHAPES, table_of
from benchmarks.timing import by_turns


def live(data):
    for name in ("small", "usual"):
        training, table = table_of(SHAPES[name], seed=1), table_of(SHAPES[name])
        model = XGBClassifier().fit(training.drop(columns="y"), training.y)
        audit = partial(xai_audit.audit, model, table.drop(columns="y"), table.y, progress=False)
        (first, _), (again, _) = by_turns(audit, audit, rounds=1)
        yield f"| {name}, by `audit()` | | | {first:.1f} s | | {again:.1f} s when called again |"


BENCHMARKS = {"live": live}
