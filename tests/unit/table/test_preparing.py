from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from builders import booster, case_of, fitted
from xai_audit.common.dealing import deal, halves
from xai_audit.common.quality import quality_of
from xai_audit.common.retraining import Retraining
from xai_audit.common.scores import SCORES
from xai_audit.methods.tree_shap import tree_shap
from xai_audit.readers.header import Dialect
from xai_audit.support.errors import InputError
from xai_audit.table.preparing import prepare_table, read_table
from xai_audit.table.recipe import TableRecipe


def frame(size=120, **columns):
    a, b = np.random.default_rng(0).normal(size=(2, size))
    return pd.DataFrame({"a": a, "b": b, "y": (a > 0).astype(int)} | columns)


@pytest.fixture
def prepare(tmp_path):
    def prepare(table, **recipe):
        table.to_csv(tmp_path / "t.csv", index=False)
        how = TableRecipe("y", **recipe)
        return prepare_table(read_table([tmp_path / "t.csv"], Dialect(), how), how)

    return prepare


def test_equal_rows_stay_on_one_side_and_every_row_is_held_out_once(prepare):
    table, _ = prepare(frame(40).sample(300, replace=True, random_state=0))
    held_out = []
    for split in map(table.split, table.names):
        parts = (split.train, split.explain, split.judge)
        distinct = [{tuple(row) for row in part.x} for part in parts]
        assert sum(map(len, distinct)) == len(set.union(*distinct))
        held_out += [*split.explain.ids, *split.judge.ids]
    assert sorted(held_out) == list(range(300))


def test_rows_of_a_few_yes_or_no_columns_are_spread(prepare):
    columns = dict(zip("abcde", np.random.default_rng(0).integers(2, size=(5, 5000)), strict=True))
    table, _ = prepare(frame(5000, **columns))
    assert all(len(np.unique(table.rows.x[table.fold == n], axis=0)) == 32 for n in range(5))


def test_a_table_with_every_row_twice_keeps_them_together(prepare):
    table, _ = prepare(pd.concat([frame()] * 2))
    assert (table.fold[:120] == table.fold[120:]).all()
    assert (table.judging[:120] == table.judging[120:]).all()


def test_one_giant_set_of_equal_rows_is_spread_and_the_small_ones_are_not(prepare):
    table, overview = prepare(pd.concat([frame(200), frame(200), frame(200, a=0, b=0)]))
    assert (table.fold[:200] == table.fold[200:400]).all()
    assert np.bincount(table.fold[400:]).min() > 30
    assert "unless there are over 12" in overview.facts["Data sets"]


def test_six_groups_of_five_rows_are_never_split():
    groups = np.repeat(np.arange(6), 5)
    fold = deal(groups, groups % 2, 3, rng := np.random.default_rng(0))
    judging = halves(groups, groups % 2, fold, rng)
    assert len({*zip(groups, fold, judging, strict=True)}) == 6
    assert np.bincount(2 * fold + judging).tolist() == [5] * 6


def test_a_table_sorted_by_label_is_split_in_proportion(prepare):
    table, _ = prepare(frame(200, y=[0] * 160 + [1] * 40))
    halves = [half for d in map(table.split, table.names) for half in (d.explain, d.judge)]
    assert [(len(half), half.y.sum()) for half in halves] == [(20, 4)] * 10


def test_one_fold_is_an_80_20_split_and_halving_can_be_off(prepare):
    table, _ = prepare(frame(100), folds=1, halved=False)
    (split,) = map(table.split, table.names)
    assert (len(split.train), len(split.explain)) == (80, 20)
    assert split.explain.ids.tolist() == split.judge.ids.tolist()


@pytest.mark.parametrize(
    ("y", "recipe", "task"),
    [
        (["no", "yes"] * 60, {}, "binary"),
        ([3, 5, 7] * 40, {}, "multiclass"),
        ([3, 5, 7] * 40, {"score": "r2"}, "regression"),
        ([0.5, 1.5, 2.5] * 40, {}, "regression"),
        (range(120), {}, "regression"),
    ],
)
def test_the_task_follows_the_target(prepare, y, recipe, task):
    assert prepare(frame(y=y), **recipe)[0].schema.task == task


@pytest.mark.parametrize(("scale", "offset"), [(1e-5, 0), (1e20, 0), (1, 1.7e9)])
def test_a_target_in_extreme_units_can_still_be_learnt(prepare, scale, offset):
    table, overview = prepare(frame(y=frame()["a"] * scale + offset))
    split = table.split("fold1")
    assert quality_of(fitted(booster(), split), split, SCORES["r2"]).value > 0.9
    assert "in units of" in overview.notes[0]


def test_columns_are_encoded_and_remarked_on(prepare):
    table = frame(colour=["red", "blue", None] * 40, seven=7, name=[f"n{i}" for i in range(120)])
    table, overview = prepare(table.assign(a2=table["a"]))
    assert overview.features == ["a", "b", "colour", "seven", "a2"]
    assert table.schema.features[2].levels == ["blue", "red"]
    np.testing.assert_array_equal(table.rows.x[:3, 2], [1, 0, np.nan])
    notes = " ".join(overview.notes)
    assert (
        "'name' was left out" in notes
        and "importance 0: seven" in notes
        and overview.copies == [["a", "a2"]]
    )


def test_one_word_in_two_unicode_forms_is_one_level_and_lookalikes_are_named(prepare):
    table, overview = prepare(frame(place=["caf\u00e9", "cafe\u0301", "Bar", "bar."] * 30))
    assert table.schema.features[2].levels == ["Bar", "bar.", "caf\u00e9"]
    assert "'Bar' and 'bar.'" in overview.notes[0]


@pytest.mark.parametrize(
    ("table", "recipe", "message"),
    [
        (frame(y=1), {}, "only one class"),
        (frame(8), {}, "Too few rows: the table has 8"),
        (
            frame(a=[0, 1] * 60, b=[0, 0, 1] * 40),
            {"equal_rows": "together"},
            "Too few distinct rows.*equal_rows",
        ),
        (frame(y=[0, 1, 2] * 40), {"score": "roc_auc"}, "fits only binary.*3 classes"),
        (frame(y=["a", "b"] * 60), {"task": "regression"}, "numeric target"),
        (frame(b=np.inf), {}, "line 2: column 'b' holds inf"),
        (frame(), {"ignore": ["b"]}, "1 feature"),
        (frame(), {"ignore": ["bb"]}, "no column 'bb'"),
    ],
)
def test_what_cannot_be_trained_on_is_refused(prepare, table, recipe, message):
    with pytest.raises(InputError, match=message):
        prepare(table, **recipe)


def parts_of(table):
    return [
        (d.train.ids, np.append(d.explain.ids, d.judge.ids)) for d in map(table.split, table.names)
    ]


def test_a_group_never_lies_on_both_sides(prepare):
    table, _ = prepare(frame(30, patient=np.arange(30) // 5), group="patient", folds=3)
    assert table.schema.names == ["a", "b"]
    assert all(not set(train // 5) & set(held_out // 5) for train, held_out in parts_of(table))


def test_by_time_each_period_trains_on_the_past(prepare):
    days = pd.date_range("2024-01-01", periods=120).strftime("%Y-%m-%d")[::-1]
    parts = parts_of(prepare(frame(day=days), time="day")[0])
    assert [(len(train), len(held_out)) for train, held_out in parts] == [
        (20 * n, 20) for n in range(1, 6)
    ]
    assert all(train.min() > held_out.max() for train, held_out in parts)
    with pytest.raises(
        InputError, match="line 2: '01/02/2024' in 'day' could be read in several ways"
    ):
        prepare(frame(day="01/02/2024"), time="day")


def test_a_columns_values_are_data_sets_that_share_one_training(prepare):
    table, _ = prepare(frame(region=["north", "south"] * 60), datasets_by="region")
    (train, north), (again, south) = parts_of(table)
    assert table.names == ["north", "south"] and train.tolist() == again.tolist()
    assert (len(train), set(north % 2), set(south % 2)) == (96, {0}, {1})


def test_test_rows_never_train_and_their_labels_are_matched(tmp_path):
    train = frame(y=["a", "b"] * 60)
    paths, recipe = [tmp_path / "train.csv", tmp_path / "test.csv"], TableRecipe("y", test_files=1)
    train[:80].to_csv(paths[0], index=False)
    train[70:].assign(y=["A.", "b."] * 25).to_csv(paths[1], index=False)
    table, overview = prepare_table(read_table(paths, Dialect(), recipe), recipe)
    assert table.schema.classes == ["a", "b"] and "'A.' as 'a'" in overview.notes[0]
    assert all(
        train.tolist() == list(range(70)) and held_out.min() >= 80
        for train, held_out in parts_of(table)
    )
    train[70:].assign(y=["a", "c"] * 25).to_csv(paths[1], index=False)
    with pytest.raises(InputError, match="labels that no training row has: c"):
        prepare_table(read_table(paths, Dialect(), recipe), recipe)


def test_identifiers_dates_and_a_leak_are_named(prepare):
    table = frame(customer_id=np.arange(120)[::-1] * 7, day=["1.2.2024", "2.2.2024"] * 60)
    folded, overview = prepare(table)
    assert folded.schema.names == ["a", "b"] and len(overview.notes) == 2
    assert overview.warnings[0].startswith("a alone gives the label away")


def test_a_weight_counts_as_copies_of_its_row(prepare):
    weights = np.arange(120) % 3
    table, _ = prepare(frame(w=weights, y=frame()["a"] + frame()["b"] > 0), weight="w", folds=1)
    split, learner = table.split("fold1"), booster(max_bin=500)
    copies = replace(
        split,
        **{
            part: replace(
                rows.take(np.repeat(np.arange(len(rows)), rows.weight.astype(int))), weight=None
            )
            for part, rows in (
                ("train", split.train),
                ("explain", split.explain),
                ("judge", split.judge),
            )
        },
    )
    found = []
    for one in (split, copies):
        model = learner.fit(one.schema, one.train.x, one.train.y, one.train.weight)
        scores = [quality_of(model, one, score).value for score in SCORES.values()]
        losses = Retraining(one, learner, SCORES["log_loss"], model).drop_columns([one])[0].values
        found.append(
            [*scores, *losses, *tree_shap.explain(case_of(one, model)).explanation.importance]
        )
    assert len(table.rows) == 80 and found[0] == pytest.approx(found[1], rel=1e-4)


def test_groups_with_identifiers_of_many_digits_stay_apart(tmp_path):
    rows = np.arange(100)
    frame = pd.DataFrame({"id": 10**18 + rows // 2, "a": rows, "b": rows % 7, "y": rows % 2})
    frame.to_csv(path := tmp_path / "t.csv", index=False)
    how = TableRecipe("y", group="id")
    table, _ = prepare_table(read_table([path], Dialect(), how), how)
    assert (
        np.bincount(table.fold).tolist() == [20] * 5 and (table.fold[::2] == table.fold[1::2]).all()
    )
