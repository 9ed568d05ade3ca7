import json

import joblib
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

import xai_audit

SETTINGS = {
    "folds": 2,
    "seed": 3,
    "budget": 50_000,
    "random_orders": 2,
    "methods": ["tree_shap", "hfd", "shapley", "permutation", "anchor", "lime", "random"],
    "subgroups": ["colour"],
    "metrics": [
        "row_fidelity",
        "stability",
        "deletion_auc",
        "insertion_auc",
        "cumulative_auc",
        "covariance",
    ],
}


def test_both_doors_give_the_same_numbers_and_files(project):
    table = pd.read_csv(project.folder / "table.csv")
    x, y = table.drop(columns="label"), table.label
    columns = make_column_transformer((OrdinalEncoder(), ["colour"]), remainder="passthrough")
    model = make_pipeline(columns, HistGradientBoostingClassifier(max_iter=5)).fit(x, y)
    joblib.dump(model, project.folder / "m.joblib")
    project.configure(s={"data": "table.csv", "target": "label", "model": "m.joblib"} | SETTINGS)
    project.run()
    by_workflow = project.results()

    result = xai_audit.audit(model, x, y, progress=False, **SETTINGS)
    result.save(project.folder / "results/live")
    saved = {
        name.replace("live/", "s/"): v for name, v in project.results().items() if "live/" in name
    }
    assert saved == by_workflow and {"s/reference.csv", "s/reasons.csv"} <= set(saved)
    with pytest.raises(xai_audit.InputError, match="holds a study of the workflow"):
        result.save(project.folder / "results/s")
    assert result.verdict == json.loads(saved["s/verdict.json"])
    for name in ("standings", "scores", "subgroups"):
        pd.testing.assert_frame_equal(getattr(result, name), project.result(f"s/{name}.csv"))
    written = pd.read_csv(project.folder / "results/s/importance.csv", converters={"value": float})
    assert result.importance.value.tolist() == written.value.tolist()
