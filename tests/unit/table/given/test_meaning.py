"""What a user's model means is checked against what it does."""

import json
import pickle
from pathlib import Path

import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
import sklearn
import torch
import xgboost
from scipy.special import logit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestRegressor,
    StackingClassifier,
)
from sklearn.feature_selection import SelectFromModel
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from xai_audit.common.scores import predicted_class
from xai_audit.config.trials import failures_of
from xai_audit.core.model import TreeModel
from xai_audit.networks import devices
from xai_audit.readers.header import Dialect
from xai_audit.support.errors import InputError
from xai_audit.table.given.cloning import clone_for
from xai_audit.table.given.learner import EstimatorLearner
from xai_audit.table.given.loading import load_predictor, predictor_of
from xai_audit.table.given.model import adapted, quickest
from xai_audit.table.preparing import prepare_table, read_table
from xai_audit.table.recipe import TableRecipe

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(400, 2)).round(3), columns=["a", "b"])
CITY = RNG.choice(["Rome", "Oslo", "Bern"], 400)
CODE = RNG.choice([10, 20, 70], 400)
YES = (X.a > 0).astype(int).to_numpy()
THREE = np.digitize(X.a, [-0.5, 0.5])
QUIET = {"n_estimators": 8, "verbose": -1}


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def audited(thing, x, y):
    x.assign(y=y).to_csv("t.csv", index=False)
    predictor = load_predictor(thing) if isinstance(thing, str) else predictor_of(thing, "model")
    recipe = TableRecipe("y")
    frame = read_table([Path("t.csv")], Dialect(), recipe, predictor.card)
    table, _ = prepare_table(frame, recipe, predictor)
    asked = adapted(predictor, table.schema, table.rows.x, None)
    return predictor, table, quickest(asked, table.rows.x)


def refitted(predictor, table):
    return EstimatorLearner(predictor, 0).fit_to_score(table.schema, table.rows.x, table.rows.y)


def own_classes(table, model):
    return np.array(table.schema.classes)[predicted_class(model.predict(table.rows.x))].tolist()


@pytest.mark.parametrize(
    ("said", "written"),
    [
        ([1, 2], [1, 2]),
        ([-1, 1], [-1, 1]),
        (["yes", "no"], ["yes", "no"]),
        ([1, 2], ["no", "yes"]),
        ([False, True], ["no", "yes"]),
        ([30, 10, 20], [30, 10, 20]),
        (["low", "mid", "high"], ["low", "mid", "high"]),
        ([0, 1, 2], ["a", "b", "c"]),
    ],
    ids=str,
)
def test_a_function_that_returns_labels_is_right_on_every_row(said, written):
    cuts = [0] if len(said) == 2 else [-0.5, 0.5]
    y = np.array(written)[np.digitize(X.a, cuts)]
    _, table, model = audited(lambda x: np.array(said)[np.digitize(x.a, cuts)], X, y)
    assert own_classes(table, model) == list(map(str, y)) and model.judged_by_labels


def test_a_label_that_the_table_lacks_is_a_class_of_its_own():
    y = np.where(YES, "yes", "no")
    _, table, model = audited(lambda x: np.where(x.b > 1, "unsure", y[: len(x)]), X, y)
    assert own_classes(table, model) == np.where(X.b > 1, "unsure", y).tolist()


class Backwards(LogisticRegression):
    def predict_proba(self, x):
        return super().predict_proba(x)[:, ::-1]


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (FixedThresholdClassifier(LogisticRegression(), threshold=0.9), YES),
        (Backwards(), YES),
        (Backwards(), THREE),
    ],
)
def test_the_explained_class_is_that_of_the_models_own_predict(model, y):
    _, table, ours = audited(model.fit(X, y), X, y)
    assert own_classes(table, ours) == list(map(str, model.predict(X)))


def on_a():
    return DecisionTreeClassifier(max_depth=1).fit(X, YES)


@pytest.mark.parametrize(
    "make",
    [
        lambda: FrozenEstimator(on_a()),
        lambda: CalibratedClassifierCV(FrozenEstimator(on_a())),
        lambda: StackingClassifier([("tree", on_a())], cv="prefit"),
        lambda: make_pipeline(SelectFromModel(on_a(), prefit=True), LogisticRegression()),
        lambda: GradientBoostingClassifier(n_estimators=5, warm_start=True),
        lambda: make_pipeline(FunctionTransformer(np.tanh), KNeighborsClassifier()),
    ],
)
def test_a_clone_learns_afresh_even_where_the_model_had_frozen_parts(make):
    predictor, table, _ = audited(make().fit(X, YES), X, X.b > 0)
    assert "retraining" not in failures_of(predictor, table, True)
    assert np.mean(predicted_class(refitted(predictor, table).predict(X.values)) == (X.b > 0)) > 0.9


TRAINED = LogisticRegression().fit(X, YES)


class Wrapper(ClassifierMixin, BaseEstimator):
    def fit(self, x, y):
        self.classes_ = TRAINED.classes_
        return self

    def predict_proba(self, x):
        return TRAINED.predict_proba(x[["a", "b"]])


@pytest.mark.parametrize(
    "model",
    [
        Wrapper().fit(X, YES),
        CalibratedClassifierCV(Wrapper()).fit(X, YES),
        make_pipeline(FunctionTransformer(lambda x: TRAINED.predict_proba(x)), Backwards()),
        CalibratedClassifierCV(FrozenEstimator(TRAINED)),
    ],
)
def test_a_model_that_keeps_what_it_learned_cannot_be_retrained(model):
    X.assign(y=YES).to_csv("t.csv", index=False)
    recipe = TableRecipe("y")
    table, _ = prepare_table(read_table([Path("t.csv")], Dialect(), recipe, None), recipe)
    failures = failures_of(predictor_of(model, "model"), table, True)
    assert "cannot be retrained" in failures["retraining"]


CODED, MIDDLE = X.assign(code=CODE), (CODE == 20).astype(int)


def in_catboost(x):
    make = pytest.importorskip("catboost").CatBoostClassifier
    return make(8, verbose=0, allow_writing_files=False).fit(x, MIDDLE, cat_features=[2])


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize(
    "train",
    [
        lambda x: lightgbm.LGBMClassifier(**QUIET).fit(x, MIDDLE, categorical_feature=[2]),
        lambda x: HistGradientBoostingClassifier(max_iter=8, categorical_features=[2]).fit(
            x, MIDDLE
        ),
        lambda x: xgboost.XGBClassifier(
            n_estimators=8, feature_types=list("qqc"), enable_categorical=True
        ).fit(x, MIDDLE),
        in_catboost,
    ],
    ids=["lightgbm", "histograms", "xgboost", "catboost"],
)
def test_codes_that_a_model_declares_are_levels_for_it_and_its_clones(train, named):
    x = CODED if named else CODED.to_numpy(object if train is in_catboost else float)
    if train is in_catboost and not named:
        x[:, 2] = CODE
    predictor, table, ours = audited(model := train(x), CODED, MIDDLE)
    assert table.schema.features[2].levels == ["10", "20", "70"]
    expected = logit(model.predict_proba(x)[:, 1])
    np.testing.assert_allclose(ours.predict(table.rows.x)[:, 0], expected, atol=1e-4)
    assert refitted(predictor, table).predictor.card.levelled == [2]
    assert failures_of(predictor, table, True) == {}


def test_codes_that_are_declared_behind_a_pipeline_are_levels_too():
    steps = make_column_transformer(("passthrough", ["code"]), (StandardScaler(), ["a", "b"]))
    model = make_pipeline(steps, lightgbm.LGBMClassifier(**QUIET))
    model.fit(CODED, MIDDLE, lgbmclassifier__categorical_feature=[0])
    predictor, table, ours = audited(model, CODED, MIDDLE)
    assert table.schema.features[2].unordered and own_classes(table, ours) == list(map(str, MIDDLE))
    assert refitted(predictor, table).predictor.card.categories == {"code": []}


@pytest.mark.parametrize("beside", [{}, {"children": np.arange(400) % 3}])
def test_lightgbm_gets_ordered_categories_in_their_own_order(beside):
    size = pd.Categorical(np.array(["S", "M", "L"])[THREE], ["S", "M", "L"], ordered=True)
    x = X[["b"]].assign(**beside, size=size, city=pd.Categorical(CITY))
    model = lightgbm.LGBMRegressor(**QUIET).fit(x, y := X.a + (CITY == "Oslo"))
    _, table, ours = audited(model, x, y)
    np.testing.assert_allclose(ours.predict(table.rows.x)[:, 0], model.predict(x), atol=1e-6)


@pytest.mark.parametrize("file", ["m.json", "m.ubj", "m.joblib"])
@pytest.mark.parametrize("options", [{}, {"booster": "dart", "rate_drop": 0.3}], ids=["", "dart"])
def test_an_early_stopped_model_keeps_its_best_round_and_its_levels(file, options):
    x = X.assign(city=pd.Categorical(CITY, ["Rome", "Oslo", "Bern"]))
    y = (CITY == "Rome") ^ (np.arange(400) % 6 == 0)
    model = xgboost.XGBClassifier(early_stopping_rounds=4, enable_categorical=True, **options)
    model.fit(x[:300], y[:300], eval_set=[(x[300:], y[300:])], verbose=False)
    joblib.dump(model, file) if file == "m.joblib" else model.save_model(file)
    predictor, table, ours = audited(file, x, y)
    expected = model.predict(x, output_margin=True)
    np.testing.assert_allclose(ours.predict(table.rows.x)[:, 0], expected, atol=1e-5)
    found = ours.tree_shap(table.rows.x, np.zeros(400, int))
    np.testing.assert_allclose(found.values.sum(axis=1) + found.base, expected, atol=1e-4)
    if predictor.estimator:
        rounds = clone_for(table.schema, predictor.estimator, 0).n_estimators
        assert rounds == model.best_iteration + 1 < model.get_booster().num_boosted_rounds()


def test_lightgbms_best_iteration_counts_though_it_kept_later_trees():
    y = X.a + RNG.normal(size=400)
    rows, stop = lightgbm.Dataset(X[:300], y[:300]), lightgbm.early_stopping(9, verbose=False)
    options = {"valid_sets": [rows.create_valid(X[300:], y[300:])], "keep_training_booster": True}
    model = lightgbm.train({"verbose": -1}, rows, callbacks=[stop], **options)
    _, table, ours = audited(model, X, y)
    assert model.best_iteration < model.num_trees()
    np.testing.assert_allclose(ours.predict(table.rows.x)[:, 0], model.predict(X), atol=1e-6)


@pytest.mark.parametrize("file", ["m.json", "m.ubj", "m.pkl"])
def test_a_model_of_a_newer_xgboost_is_refused(file):
    model = xgboost.XGBClassifier(n_estimators=2).fit(X, YES)
    Path(file).write_bytes(pickle.dumps(model)) if file == "m.pkl" else model.save_model(file)
    major, minor, patch = json.loads(model.get_booster().save_config())["version"]
    content = Path(file).read_bytes()
    for spelt in (lambda *v: b"i%ci%ci%c" % v, lambda *v: json.dumps(v).replace(" ", "").encode()):
        content = content.replace(spelt(major, minor, patch), spelt(major, minor + 1, 0))
    Path(file).write_bytes(content)
    with pytest.raises(InputError, match=rf"XGBoost {major}.{minor + 1}.0 .* {major}.{minor}"):
        load_predictor(file)


@pytest.mark.parametrize("by_code", [False, True])
def test_a_model_of_another_version_that_fails_only_when_asked_names_both(monkeypatch, by_code):
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, YES)
    del model[0].with_std
    with monkeypatch.context() as patch:
        patch.setattr(sklearn.base, "__version__", "1.5.2")
        joblib.dump(model, "m.joblib", compress=3)
    Path("mine.py").write_text("import joblib\ndef build(): return joblib.load('m.joblib')")
    with pytest.raises(InputError, match=rf"scikit-learn 1.5.2 .* {sklearn.__version__}"):
        load_predictor(*(("mine.py", "build") if by_code else ("m.joblib",))).answers(X)


def columns(encoder, **options):
    return make_column_transformer((encoder, ["city"]), remainder="passthrough", **options)


@pytest.mark.parametrize(
    ("steps", "trees", "y"),
    [
        (columns(OneHotEncoder(), sparse_threshold=1), xgboost.XGBClassifier(n_estimators=5), 2),
        (columns(OneHotEncoder(), sparse_threshold=1), lightgbm.LGBMClassifier(**QUIET), 3),
        (columns(OrdinalEncoder()), GradientBoostingClassifier(n_estimators=5), 3),
        (columns(OneHotEncoder()), RandomForestRegressor(3), 0),
        (columns(OneHotEncoder()), GridSearchCV(DecisionTreeClassifier(), {"max_depth": [2]}), 2),
        (
            columns(OrdinalEncoder()).set_output(transform="pandas"),
            make_pipeline(SimpleImputer(), HistGradientBoostingClassifier(max_iter=5)),
            2,
        ),
    ],
    ids=lambda value: type(value).__name__,
)
def test_trees_behind_a_pipeline_credit_the_column_that_decides(steps, trees, y):
    x = X.assign(city=CITY)
    labels = {0: 2.5 * (CITY == "Oslo") + 0.1 * (CITY == "Rome"), 2: CITY == "Oslo", 3: CITY}[y]
    predictor, table, ours = audited(make_pipeline(steps, trees).fit(x, labels), x, labels)
    found = ours.tree_shap(table.rows.x, np.zeros(400, int))
    a, b, city = np.abs(found.values).mean(axis=0)
    assert a + b < city / 100 and failures_of(predictor, table, True) == {}
    if ours.shap_scale != "probability":
        expected = ours.predict(table.rows.x)[:, 0]
        np.testing.assert_allclose(found.values.sum(axis=1) + found.base, expected, atol=1e-4)


def test_trees_behind_a_step_that_mixes_columns_are_not_read():
    model = make_pipeline(PCA(), lightgbm.LGBMClassifier(**QUIET)).fit(X, YES)
    predictor, table, ours = audited(model, X, YES)
    assert not isinstance(ours, TreeModel)
    assert "mixes a and b" in failures_of(predictor, table, True)["tree_shap"]


def test_a_clone_of_a_model_for_a_gpu_trains_on_the_cpu():
    schema = audited(TRAINED, X, YES)[1].schema
    stack = StackingClassifier(
        [
            ("x", xgboost.XGBClassifier(device="cuda")),
            ("l", lightgbm.LGBMClassifier(device_type="gpu")),
        ]
    )
    settings = clone_for(schema, stack, 0).get_params()
    assert (settings["x__device"], settings["l__device_type"]) == ("cpu", "cpu")
    assert stack.get_params()["x__device"] == "cuda"
    model = pytest.importorskip("catboost").CatBoostClassifier(task_type="GPU", devices="0")
    assert clone_for(schema, make_pipeline(model), 0)[0].get_params()["task_type"] == "CPU"


class WithConstants(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer, self.mean = torch.nn.Linear(2, 1), torch.tensor([1.0, 2.0])

    def forward(self, x):
        return self.layer(x - self.mean + torch.ones(2, device=x.device))


def test_an_exported_module_moves_to_the_device_with_its_constants(monkeypatch):
    rows = {"x": {0: torch.export.Dim.DYNAMIC}}
    program = torch.export.export(WithConstants(), (torch.ones(3, 2),), dynamic_shapes=rows)
    torch.export.save(program, "m.pt2")
    monkeypatch.setattr(devices, "choose_device", lambda: torch.device("meta"))
    # This device has no numbers, so only the last step, which fetches them, may fail.
    with pytest.raises(InputError, match="Cannot copy out of meta tensor"):
        load_predictor("m.pt2").answers(X)


def test_a_module_with_a_tensor_that_cannot_be_moved_stays_where_it_is(monkeypatch):
    monkeypatch.setattr(devices, "choose_device", lambda: torch.device("meta"))
    module = WithConstants()
    module.layer = torch.nn.Identity()
    np.testing.assert_allclose(predictor_of(module, "m").answers(X), X - [0, 1], atol=1e-5)


def test_a_live_exported_module_is_asked_as_it_is(monkeypatch):
    monkeypatch.setattr(devices, "choose_device", lambda: torch.device("meta"))
    module, x = torch.nn.Linear(2, 1), torch.tensor(X.to_numpy(np.float32))
    program = torch.export.export(module, (x,), dynamic_shapes=[{0: torch.export.Dim.DYNAMIC}])
    np.testing.assert_allclose(predictor_of(program, "m").answers(X), module(x).detach())


def test_a_function_may_answer_with_a_tensor_that_numpy_cannot_read():
    answer = torch.ones(len(X), dtype=torch.bfloat16, requires_grad=True)
    assert (predictor_of(lambda _: answer, "f").answers(X) == 1).all()


@pytest.mark.parametrize(
    ("objective", "caveat"), [("binary", False), ("regression", False), ("poisson", True)]
)
def test_lightgbms_tree_shap_has_a_caveat_only_behind_a_link(objective, caveat):
    from lightgbm import Dataset, train

    from xai_audit import audit

    x = np.random.default_rng(0).normal(size=(200, 3))
    model = train({"objective": objective, "verbose": -1}, Dataset(x, 1.0 * (x[:, 0] > 0)), 5)
    result = audit(model, x, methods=["tree_shap"], metrics=[], progress=False)
    assert bool(result.verdict["caveats"]) == caveat
