"""A table's values and types reach a model as they are, from a file or from memory."""

from dataclasses import dataclass, field
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from builders import booster, case_of, fitted
from xai_audit.methods import hfd, tree_shap
from xai_audit.readers.header import Dialect
from xai_audit.readers.identifiers import why_identifier
from xai_audit.support.errors import InputError
from xai_audit.table.cards import TableCard
from xai_audit.table.frames import frame_maker
from xai_audit.table.preparing import prepare_table, read_table
from xai_audit.table.recipe import TableRecipe

N = np.arange(120)
RNG = np.random.default_rng(0)
LONG = 12345678901234567
BASE = pd.DataFrame({"a": RNG.normal(size=120), "b": RNG.normal(size=120), "y": N % 2})
TYPED = BASE.assign(
    maybe=pd.array([True, False, None] * 40, "boolean"),
    flag=N % 5 == 0,
    count=pd.array([1, None, 3] * 40, "Int64"),
    long=pd.array([None, *(LONG + N[1:] % 7)], "Int64"),
    huge=np.uint64(2**64 - 200) + N.astype(np.uint64) % 9,
    small=np.float32(0.25) * (N % 9).astype(np.float32),
    size=pd.Categorical(["S", "L", None] * 40, ["S", "M", "L"], ordered=True),
    region=pd.array(["NA", "EU", None, "null"] * 30, "string"),
    at=pd.date_range("2024-03-20", periods=120, tz="Europe/Oslo"),
)
WRITERS = {
    "t.csv": lambda table, path: table.to_csv(path, index=False),
    "t.parquet": lambda table, path: table.to_parquet(path),
    "t.jsonl": lambda table, path: table.to_json(path, orient="records", lines=True),
    "t.xlsx": lambda table, path: table.astype("string").to_excel(path, index=False),
}


@dataclass
class Given:
    card: TableCard = field(default_factory=lambda: TableCard("a function", "regression"))

    def answers(self, frame):
        return frame.isna().sum(axis=1).to_numpy(float)[:, None]


@pytest.fixture
def prepare(tmp_path):
    def prepare(table, name="t.csv", model=None, missing=None, **recipe):
        how = TableRecipe("y", **recipe)
        if name:
            WRITERS[name](table, tmp_path / name)
            card = model and model.card
            table = read_table([tmp_path / name], Dialect(missing=missing), how, card)
        return prepare_table(table, how, model)[0]

    return prepare


def given_to_model(table):
    return frame_maker(table.schema)(table.rows.x)


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_a_frame_gives_what_its_file_gives_and_is_not_changed(prepare, name):
    live = TYPED.astype({"count": object}).set_axis(["same", "other"] * 60)
    before = live.copy()
    ours, read = prepare(live, None), prepare(TYPED, name)
    pd.testing.assert_frame_equal(live, before)
    np.testing.assert_array_equal(ours.rows.x, read.rows.x)
    assert ours.schema.names == read.schema.names and (ours.fold == read.fold).all()
    with pytest.raises(InputError, match="Row other: column 'a' holds inf"):
        prepare(live.assign(a=np.where(N == 1, np.inf, 0)), None)


@pytest.mark.parametrize("name", [None, "t.parquet"])
def test_a_model_gets_each_value_and_type(prepare, name):
    table = TYPED.assign(ratio=[np.inf, 1.5, -np.inf, np.nan] * 30, zip=["007", " 1"] * 60)
    folded = prepare(table, name, Given())
    assert not np.isinf(folded.rows.x).any()
    pd.testing.assert_frame_equal(given_to_model(folded), table.drop(columns="y"), check_exact=True)


@pytest.mark.parametrize("name", [None, "t.parquet"])
def test_a_model_gets_decimals_and_lists_as_they_were_saved(prepare, name):
    prices = [None, *(Decimal(f"{n}.10") for n in N[1:])]
    table = BASE.assign(price=prices, tags=[["a", "b"], ["c", "d"], None] * 40)
    folded = prepare(table, name, Given())
    got = given_to_model(folded)
    assert got["price"].tolist()[1:] == prices[1:] and pd.isna(got["price"][0])
    assert list(map(list, got["tags"][:2])) == [["a", "b"], ["c", "d"]] and pd.isna(got["tags"][2])
    assert frame_maker(folded.schema)(folded.rows.x[1:] + 0.4 * np.eye(4)[2])["price"][0] == 1.5
    assert not any(feature.private for feature in folded.schema.features)
    assert prepare(table, name).rows.x[1, 2] == 1.1


@pytest.mark.parametrize("name", WRITERS)
def test_long_whole_numbers_stay_exact_in_every_role(prepare, name):
    table = BASE.assign(long=TYPED["long"], part=LONG + N // 60)
    assert given_to_model(prepare(table, name, Given()))["long"].equals(table["long"])
    folded = prepare(table.assign(y=LONG + N % 2), name, categorical=["long"], datasets_by="part")
    assert folded.names == folded.schema.classes == [str(LONG), str(LONG + 1)]
    assert folded.schema.features[2].levels == [str(LONG + n) for n in range(7)]


def test_long_numbers_that_were_rounded_before_are_refused(prepare):
    with pytest.raises(InputError, match=r"line 2: .* has lost its last digits"):
        prepare(BASE.assign(family=(LONG + N).astype(float)), group="family")


@pytest.mark.parametrize("values", [1_700_000_000 + N // 2, 1e9 + N // 2 / 1000, LONG + N // 30])
def test_the_booster_tells_close_numbers_apart(prepare, values):
    table = prepare(BASE.assign(close=values, y=N >= 60), None)
    split, learner = table.split("fold1"), booster(max_bin=16)
    model = fitted(learner, split)
    second = hfd.train_on_dropouts(split, learner, RNG)
    case = case_of(split, model, second_model=second)
    assert ((model.predict(table.rows.x)[:, 0] > 0) == table.rows.y).mean() > 0.95
    for method in (tree_shap.tree_shap, hfd.hfd):
        assert method.explain(case).explanation.importance.argmax() == 2
    assert table.schema.features[0].ranks is None


@pytest.mark.parametrize(
    ("missing", "levels"),
    [(None, ["NA", "Na"]), (["NA"], ["Na"]), ([], ["?", "NA", "Na"])],
)
def test_words_among_text_are_levels_unless_listed(prepare, missing, levels):
    table = BASE.assign(word=["NA", "Na", "?"] * 40, number=["1", "NA", "2"] * 40)
    folded = prepare(table, missing=missing)
    assert folded.schema.features[2].levels == levels and np.isnan(folded.rows.x[1, 3])


def test_a_model_decides_on_such_words_or_the_user_is_asked(prepare):
    table = BASE.assign(**{"sales region": ["NA", "EU", "None"] * 40})
    known = {"sales_region": ["US", "None", "EU"]}
    card = TableCard(
        "trees", "regression", ["a", "sales_region"], categories=known, wants_category_type=True
    )
    folded = prepare(table, model=Given(card))
    got = given_to_model(folded)["sales_region"]
    assert folded.schema.names == ["a", "sales region"]
    assert list(got.cat.categories) == known["sales_region"] and list(got.cat.codes[:3]) == [
        -1,
        2,
        1,
    ]
    with pytest.raises(InputError, match=r"'NA' in 'sales region'.*`missing: \[\]`"):
        prepare(table, model=Given())
    assert given_to_model(prepare(table, model=Given(), missing=[]))["sales region"][0] == "NA"


SOME = N % 30


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("PatientID", SOME, True),
        ("customer", [f"Name {n}" for n in SOME], True),
        ("contact", [f"p{n}@example.org" for n in SOME], True),
        ("contact", [f"+49 30 12345{n:02}" for n in SOME], True),
        ("ref", [f"AB-{n * 7919:06}" for n in SOME], True),
        ("ref", 4 * 10**11 + SOME**2 * 7654321, True),
        ("customer", ["new", "old"] * 60, False),
        ("customers", SOME, False),
        ("paid", SOME, False),
        ("user_id", pd.array(SOME, "int64[pyarrow]"), True),
        ("season", [f"{1990 + n}-{1991 + n}" for n in SOME], False),
        ("seen", 1_700_000_000 + N**2 * 9973, False),
        ("code", 100_000_000 + N % 4, False),
    ],
)
def test_identifiers_are_told_by_name_or_by_shape(name, values, expected):
    assert bool(why_identifier(pd.Series(values, name=name))) == expected
