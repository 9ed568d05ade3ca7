"""A user's own model predicts here as its library does, and is read on the right scale."""

import importlib
import importlib.util
from pathlib import Path

import cloudpickle
import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
import torch
import xgboost
from scipy.special import expit, softmax
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
)
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from builders import case_of
from xai_audit.common.retraining import Retraining
from xai_audit.common.scores import SCORES
from xai_audit.config.root import read_study
from xai_audit.config.selection import select
from xai_audit.config.trials import failures_of
from xai_audit.core.evaluator import Evaluator
from xai_audit.core.metric import Requires
from xai_audit.methods import drop, hfd, tree_shap
from xai_audit.pipeline import prepare
from xai_audit.readers.header import Dialect
from xai_audit.support.errors import InputError
from xai_audit.table.given.learner import EstimatorLearner
from xai_audit.table.given.loading import load_predictor, predictor_of
from xai_audit.table.given.model import adapted, quickest
from xai_audit.table.preparing import prepare_table, read_table
from xai_audit.table.recipe import TableRecipe
from xai_audit.table.trees.model import ForestModel

RNG = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "age": RNG.integers(18, 80, 300),
        "pay check": RNG.normal(size=300).round(3),
        "city": RNG.choice(["Oslo", "Rome", "Bern"], 300),
    }
)
NUMBERS, LEVELLED = X[["age", "pay check"]], X.astype({"city": "category"})
SIGNAL = (X.age - 50) / 10 + 2 * (X.city == "Rome")
YES = (SIGNAL > 0).astype(int)
THREE = np.digitize(SIGNAL, [-1, 1])
COUNTS = RNG.poisson(np.exp(SIGNAL / 3))


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def audited(file, y, name=None, table=None, **recipe):
    """The file has its columns in another order than the model."""
    (X[["city", "pay check", "age"]] if table is None else table).assign(y=y).to_csv(
        "t.csv", index=False
    )
    source = {"file": file, "name": name}
    predictor, recipe = load_predictor(**source), TableRecipe(**{"target": "y"} | recipe)
    frame = read_table([Path("t.csv")], Dialect(), recipe, predictor.card)
    folded, _ = prepare_table(frame, recipe, predictor)
    asked = adapted(predictor, folded.schema, folded.rows.x, None)
    return folded, passed_on(quickest(asked, folded.rows.x))


def passed_on(model):
    return cloudpickle.loads(cloudpickle.dumps(model))


def pickled(model):
    joblib.dump(model, "m.joblib")
    return "m.joblib"


def python(text):
    Path("mine.py").write_text(text)
    return "mine.py"


def by_xgboost(x, y, objective):
    model = (xgboost.XGBRegressor if "poisson" in objective else xgboost.XGBClassifier)(
        n_estimators=8, objective=objective, enable_categorical=True
    ).fit(x, y)
    model.save_model("m.json")
    return (
        "m.json",
        getattr(model, "predict_proba", model.predict)(x),
        model.predict(x, output_margin=True),
    )


def by_lightgbm(x, y, objective):
    options = {
        "objective": objective,
        "verbose": -1,
        "num_class": 3 if objective == "multiclass" else 1,
    }
    model = lightgbm.train(options, lightgbm.Dataset(x, y), 8)
    model.save_model("m.txt")
    return "m.txt", model.predict(x), model.predict(x, raw_score=True)


def with_catboost(*rest, **settings):
    """A test's parameters, led by a classifier. Python 3.15 has no CatBoost."""
    if not importlib.util.find_spec("catboost"):
        return pytest.param(None, *rest, marks=pytest.mark.skip("CatBoost is not installed"))
    make = importlib.import_module("catboost").CatBoostClassifier
    return pytest.param(make(5, verbose=0, allow_writing_files=False, **settings), *rest)


def by_catboost(x, y, objective):
    model = pytest.importorskip("catboost").CatBoost(
        {"loss_function": objective, "iterations": 8, "verbose": 0, "allow_writing_files": False}
    )
    model.fit(x, y, cat_features=["city"]).save_model("m.cbm")
    return (
        "m.cbm",
        model.predict(x, "Exponent" if objective == "Poisson" else "Probability"),
        model.predict(x),
    )


@pytest.mark.parametrize(
    ("train", "x", "y", "objective"),
    [
        (by_xgboost, NUMBERS, YES, "binary:logistic"),
        (by_xgboost, LEVELLED, THREE, "multi:softprob"),
        (by_xgboost, NUMBERS, COUNTS, "count:poisson"),
        (by_lightgbm, LEVELLED, YES, "binary"),
        (by_lightgbm, NUMBERS, THREE, "multiclass"),
        (by_lightgbm, LEVELLED, COUNTS, "poisson"),
        (by_catboost, X, YES, "Logloss"),
        (by_catboost, X, THREE, "MultiClass"),
        (by_catboost, X, COUNTS, "Poisson"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_saved_booster_predicts_the_same_and_its_values_add_up_to_the_margin(
    train, x, y, objective
):
    file, predicted, margin = train(x, y, objective)
    folded, model = audited(file, y)
    raw, task = model.predict(folded.rows.x), folded.schema.task
    ours = {"binary": expit(raw), "multiclass": softmax(raw, axis=1), "regression": raw}[task]
    np.testing.assert_allclose(ours[:, -1], predicted.reshape(len(x), -1)[:, -1], rtol=1e-5)
    found = model.tree_shap(folded.rows.x, np.full(len(x), raw.shape[1] - 1))
    np.testing.assert_allclose(
        found.values.sum(axis=1) + found.base, margin.reshape(len(x), -1)[:, -1], atol=1e-4
    )
    said = tree_shap.tree_shap.explain(case_of(folded.split("fold1"), model)).explanation
    assert bool(said.caveat) == (task == "multiclass" or y is COUNTS)


def pipeline():
    columns = make_column_transformer((OneHotEncoder(), ["city"]), (StandardScaler(), ["age"]))
    return make_pipeline(columns, LogisticRegression())


def test_a_pipeline_gets_its_own_columns_levels_and_classes():
    """It has learned its levels as a careless file spells them."""
    x, y = X[["age", "city"]].replace({"Oslo": " Oslo", "Bern": "?"}), np.where(YES, "no", "yes")
    folded, model = audited(pickled(fitted := pipeline().fit(x, y)), y, table=x.assign(other=1))
    assert folded.schema.names == ["age", "city"] and folded.schema.classes == ["no", "yes"]
    np.testing.assert_allclose(model.predict(folded.rows.x)[:, 0], fitted.decision_function(x))


def test_a_pipeline_is_retrained_without_a_column_and_gets_hfd():
    folded, model = audited(file := pickled(pipeline().fit(X, YES)), YES)
    split, learner = folded.split("fold1"), passed_on(EstimatorLearner(load_predictor(file), 0))
    refit = learner.fit(split.schema, split.train.x, split.train.y)
    losses = Retraining(split, learner, SCORES["log_loss"], refit).drop_columns([split])[0].values
    second = passed_on(hfd.train_on_dropouts(split, learner, RNG))
    by_hfd = hfd.hfd.explain(case_of(split, model, second_model=second)).explanation.importance
    for age, pay, city in (losses, by_hfd):
        assert min(age, city) > 0.05 and pay == pytest.approx(0, abs=1e-9)


def test_a_forest_saved_with_all_cores_runs_on_one_and_its_values_add_up():
    forest = RandomForestClassifier(10, n_jobs=-1, random_state=0).fit(NUMBERS, YES)
    folded, model = audited(pickled(forest), YES)
    found = model.tree_shap(folded.rows.x, np.zeros(300, int))
    shares = forest.predict_proba(NUMBERS)[:, 1]
    assert load_predictor("m.joblib").estimator.n_jobs == 1 and model.shap_scale == "probability"
    np.testing.assert_allclose(found.values.sum(axis=1) + found.base, shares, atol=1e-9)
    np.testing.assert_allclose(expit(model.predict(folded.rows.x)[:, 0]), shares, atol=1e-3)


GAPS = NUMBERS.assign(**{"pay check": X["pay check"].where(X.index % 7 > 0).clip(lower=0)})


@pytest.mark.parametrize(
    ("model", "x", "y", "copied"),
    [
        (RandomForestClassifier(5), GAPS, THREE, True),
        (GradientBoostingClassifier(n_estimators=5), NUMBERS, THREE, True),
        (HistGradientBoostingClassifier(max_iter=5), GAPS, YES, True),
        (lightgbm.LGBMClassifier(n_estimators=5, verbose=-1), LEVELLED, YES, True),
        (xgboost.XGBClassifier(n_estimators=5, enable_categorical=True), LEVELLED, THREE, True),
        (
            xgboost.XGBClassifier(n_estimators=5, multi_strategy="multi_output_tree"),
            GAPS,
            THREE,
            True,
        ),
        (
            xgboost.XGBRegressor(n_estimators=5, missing=-999),
            GAPS,
            GAPS["pay check"].fillna(2),
            False,
        ),
        (HistGradientBoostingRegressor(loss="poisson", max_iter=5), GAPS, COUNTS, False),
        (lightgbm.LGBMRegressor(n_estimators=5, linear_tree=True, verbose=-1), GAPS, SIGNAL, False),
    ],
    ids=lambda value: type(value).__name__ if hasattr(value, "fit") else "",
)
def test_trees_are_copied_only_where_the_copy_answers_as_the_library_does(model, x, y, copied):
    folded, ours = audited(file := pickled(model.fit(x, y)), y, table=x)
    assert isinstance(ours, ForestModel) == copied
    rows, predictor = folded.rows.x, load_predictor(file)
    library = adapted(predictor, folded.schema, rows, None)
    # Between two whole numbers, where the library is given a rounded one.
    ages = np.full((1, len(rows)), 49.7)
    found, expected = (Evaluator(one).around(rows)[1](0, ages) for one in (ours, library))
    np.testing.assert_allclose(found, expected, atol=1e-5)


TWO_LOGITS = {"objective": "multi:softprob", "num_class": 2, "n_estimators": 5}
QUIET = {"verbose": -1, "n_estimators": 5}


@pytest.mark.parametrize(
    "model",
    [
        xgboost.XGBClassifier(**TWO_LOGITS),
        xgboost.XGBClassifier(objective="reg:logistic", n_estimators=5),
        lightgbm.LGBMClassifier(objective="multiclass", num_class=2, **QUIET),
        lightgbm.LGBMClassifier(objective="cross_entropy", **QUIET),
        with_catboost(loss_function="MultiClass"),
    ],
    ids=lambda model: type(model).__name__,
)
def test_every_way_to_learn_two_classes_is_explained_by_the_log_odds_of_the_second(model):
    folded, ours = audited(pickled(model.fit(NUMBERS, YES)), YES, table=NUMBERS)
    x, chances = folded.rows.x, model.predict_proba(NUMBERS)
    expected = np.log(chances[:, 1] / chances[:, 0])
    found = ours.tree_shap(x, np.zeros(len(x), dtype=int))
    assert folded.schema.task == "binary"
    np.testing.assert_allclose(found.values.sum(axis=1) + found.base, expected, atol=1e-4)
    reversed_ages = Evaluator(ours).around(x[:, :])[1](0, x[None, ::-1, 0])[0]
    np.testing.assert_allclose(
        reversed_ages, ours.predict(np.column_stack([x[::-1, 0], x[:, 1]])), atol=1e-5
    )


def test_a_steeper_sigmoid_and_a_column_of_one_level_are_read_as_lightgbm_means_them():
    x = NUMBERS.assign(code=pd.Categorical(X.index % 3), rare=pd.Categorical(["a"] * 299 + ["b"]))
    model = lightgbm.LGBMClassifier(sigmoid=1.5, **QUIET).fit(x, YES)
    folded, ours = audited(pickled(model), YES, table=x)
    np.testing.assert_allclose(
        expit(ours.predict(folded.rows.x)[:, 0]), model.predict_proba(x)[:, 1]
    )


def test_a_machine_that_votes_by_pairs_gives_a_column_per_class():
    model = SVC(decision_function_shape="ovo").fit(NUMBERS, THREE)
    folded, ours = audited(pickled(model), THREE)
    assert ours.predict(folded.rows.x).argmax(axis=1).tolist() == model.predict(NUMBERS).tolist()


def test_tree_shap_is_left_out_where_no_library_can_give_it():
    model = lightgbm.LGBMRegressor(linear_tree=True, **QUIET).fit(NUMBERS, SIGNAL)
    folded, _ = audited(file := pickled(model), SIGNAL)
    assert set(failures_of(load_predictor(file), folded, True)) == {"tree_shap"}


def test_a_function_gets_the_original_types_whatever_a_method_tries():
    file = python(
        "def predict(x):\n"
        "    assert list(map(str, x.dtypes)) == ['str', 'float64', 'int64', 'bool'], x.dtypes\n"
        "    return (x.age + x.member) / 100"
    )
    folded, model = audited(
        file, YES, "predict", X[["city", "pay check", "age"]].assign(member=YES > 0)
    )
    np.testing.assert_allclose(expit(model.predict(folded.rows.x)[:, 0]), (X.age + YES) / 100)
    assert (
        drop.drop_mean.explain(case_of(folded.split("fold1"), model)).explanation.importance[2] > 0
    )


@pytest.mark.parametrize("way", ["whole", "exported", "factory"])
def test_a_torch_module_without_labels_explains_its_predicted_class(way):
    torch.manual_seed(0)
    module, x = torch.nn.Linear(2, 3), torch.tensor(NUMBERS.to_numpy(np.float32))
    torch.save(module, "m.pt")
    rows = {"input": {0: torch.export.Dim.DYNAMIC}}
    if way == "exported":
        torch.export.save(torch.export.export(module, (x,), dynamic_shapes=rows), "m.pt2")
    file = python("import torch\ndef build(): return torch.load('m.pt', weights_only=False)")
    file, name = {"whole": ("m.pt", None), "exported": ("m.pt2", None)}.get(way, (file, "build"))
    folded, model = audited(
        file, 0, name, NUMBERS, target=None, ignore=["y"], folds=1, halved=False
    )
    np.testing.assert_allclose(model.predict(folded.rows.x), module(x).detach(), rtol=1e-5)
    assert (
        case_of(folded.split("fold1"), model, toward=None).rows().y.tolist()
        == module(x).argmax(1).tolist()
    )


def test_a_live_model_is_left_as_it_was_and_can_be_passed_on():
    machine = SVC(decision_function_shape="ovo").fit(NUMBERS, THREE)
    forest = RandomForestClassifier(3, n_jobs=-1).fit(NUMBERS, YES)
    trees = xgboost.train({"nthread": 2}, xgboost.DMatrix(NUMBERS, SIGNAL), 2)
    module = torch.nn.Sequential(torch.nn.Dropout(), torch.nn.Linear(2, 1))
    factor = 3
    for model in (machine, forest, trees, module, lambda x: factor * x.age):
        predictor = predictor_of(model, "model")
        np.testing.assert_array_equal(
            passed_on(predictor).answers(NUMBERS), predictor.answers(NUMBERS)
        )
    assert (machine.decision_function_shape, forest.n_jobs, module.training) == ("ovo", -1, True)
    assert '"nthread":"2"' in trees.save_config()


def test_what_can_be_retrained():
    file = python(
        "from sklearn.linear_model import Ridge\ndef make(): return Ridge()\ndef f(x): return x"
    )
    cards = [
        load_predictor(file, "make").card,
        load_predictor(file, "f").card,
        load_predictor(by_xgboost(NUMBERS, YES, "binary:logistic")[0]).card,
    ]
    assert [(card.retrainable, card.fitted) for card in cards] == [
        (True, False),
        (False, True),
        (False, True),
    ]


@pytest.mark.parametrize(
    ("make", "y", "message"),
    [
        (
            lambda: (pickled(LinearRegression().fit(NUMBERS.to_numpy(), YES)), None),
            YES,
            "takes 2 columns .* `ignore`",
        ),
        (
            lambda: (pickled(pipeline().fit(X, np.where(YES, "a", "b"))), None),
            YES,
            "classes are a, b, but 'y' holds 0, 1",
        ),
        (lambda: (pickled(pipeline().fit(X.assign(zip=1), YES)), None), YES, "no column 'zip'"),
        (lambda: (pickled({"weights": 1}), None), YES, "is a dict, which cannot predict"),
        (lambda: (python("def f(x): return x.city"), "f"), YES, "must return numbers"),
        (lambda: (python("def f(x): return [1]"), "f"), YES, r"shape \(1,\) for 300 rows"),
        (lambda: (python("def f(x): return x.height"), "f"), YES, "raised AttributeError"),
        (lambda: (python("def f(x): return x.age"), "f"), np.array(list("abc"))[THREE], "classes"),
    ],
)
def test_a_misfit_is_named(make, y, message):
    file, name = make()
    with pytest.raises(InputError, match=message):
        audited(file, y, name)


CARELESS = X.replace({"Rome": " Rome", "Bern": "?"})


@pytest.mark.parametrize(
    ("model", "x"),
    [
        (xgboost.XGBClassifier(n_estimators=5), pd.get_dummies(X)),
        (lightgbm.LGBMClassifier(n_estimators=5, verbose=-1), pd.get_dummies(X)),
        (make_pipeline(lightgbm.LGBMClassifier(n_estimators=5, verbose=-1)), LEVELLED),
        with_catboost(CARELESS, cat_features=["city"]),
        (HistGradientBoostingClassifier(max_iter=5), CARELESS.astype({"city": "category"})),
        (CalibratedClassifierCV(pipeline(), cv=2), CARELESS),
    ],
    ids=["xgboost", "lightgbm", "categories in a pipeline", "catboost", "histograms", "calibrated"],
)
def test_an_estimator_gets_its_columns_as_it_learned_them_and_can_be_cloned(model, x):
    folded, ours = audited(file := pickled(model.fit(x, YES)), YES, table=x)
    np.testing.assert_allclose(
        expit(ours.predict(folded.rows.x)[:, 0]), model.predict_proba(x)[:, 1], atol=1e-5
    )
    assert failures_of(load_predictor(file), folded, True) == {}


def test_text_where_the_model_learned_codes_and_classes_the_wrong_way_round_are_refused():
    coded = X.assign(city=X.city.map({"Oslo": 2, "Rome": 0, "Bern": 1}))
    with pytest.raises(InputError, match="takes numbers in 'city'"):
        audited(by_xgboost(coded, YES, "binary:logistic")[0], YES)
    with pytest.raises(InputError, match=r"rises with 'bad'.* `classes`"):
        audited(by_xgboost(NUMBERS, YES, "binary:logistic")[0], np.where(YES, "bad", "good"))


def test_methods_that_fail_in_a_trial_are_left_out(monkeypatch):
    Path("own_steps.py").write_text("import numpy\ndef logs(x): return numpy.log(x.abs())")
    monkeypatch.syspath_prepend(Path.cwd())
    logs = FunctionTransformer(importlib.import_module("own_steps").logs)
    file = pickled(make_pipeline(logs, LogisticRegression()).fit(NUMBERS + 9, YES))
    (NUMBERS + 9).assign(y=YES).to_csv("t.csv", index=False)
    study = read_study({"data": "t.csv", "target": "y", "model": file})
    chosen = select(study, prepare(study).outline)
    assert not {"drop_zero", "hfd"} & set(chosen.methods) and chosen.requires(Requires.REFERENCE)
