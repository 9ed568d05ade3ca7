import numpy as np
import pytest

from texts import planted
from xai_audit.support.errors import InputError
from xai_audit.table.recipe import TableRecipe
from xai_audit.text.corpus import read_text_table
from xai_audit.text.near_copies import group_near_copies
from xai_audit.text.splits import prepare_texts


def corpus_of(tmp_path, table):
    table.to_csv(tmp_path / "t.csv", index=False)
    return read_text_table(tmp_path / "t.csv", "label", [], None)


def with_copies(size):
    """Each text four times, with one word of a hundred changed."""
    rng = np.random.default_rng(0)
    words = np.repeat(rng.integers(10_000, size=(size, 100)), 4, axis=0)
    words[np.arange(4 * size), rng.integers(100, size=4 * size)] = rng.integers(
        10_000, size=4 * size
    )
    return [" ".join(map(str, line)) for line in words]


def test_near_copies_and_families_form_groups():
    groups, _ = group_near_copies(with_copies(30), ["kin", *[""] * 118, "kin"])
    expected = np.arange(120) // 4 % 29
    assert np.array_equal(groups[:, None] == groups, expected[:, None] == expected)


def test_a_split_is_80_to_20_and_keeps_near_copies_on_one_side(tmp_path):
    table = planted(200).assign(first=with_copies(50), middle="m", last="")
    ((split, _),), overview = prepare_texts(
        {"c": corpus_of(tmp_path, table)}, TableRecipe("label", folds=1)
    )
    sides = [set(rows.ids // 4) for rows in (split.train, split.explain, split.judge)]
    assert len(split.train) == 160 and sum(map(len, sides)) == 50
    assert [feature.constant for feature in split.schema.features] == [False, False, True]
    assert "50 groups of near-copies" in overview.facts["Corpus c"]


def test_cells_stay_text(tmp_path):
    table = planted(3).assign(first=["NA", "007", "null"], label=["1", "none", "1"])
    corpus = corpus_of(tmp_path, table)
    assert [row[0] for row in corpus.texts] == ["NA", "007", "null"]
    assert corpus.labels == ["1", "none", "1"]


def test_a_given_model_gets_all_rows_and_its_own_order_of_classes(tmp_path):
    table = planted(20)
    recipe = TableRecipe("label", folds=1, halved=False, classes=["BETA", "ALPHA"])
    ((split, _),), _ = prepare_texts({"c": corpus_of(tmp_path, table)}, recipe)
    assert split.explain.y.tolist() == (table.label == "alpha").tolist()


@pytest.mark.parametrize(
    ("table", "recipe", "message"),
    [
        (planted().assign(label="a"), {}, "only one class"),
        (planted(8), {}, "Too few texts"),
        (planted().drop(columns=["first", "last"]), {}, "takes at least 2"),
        (planted(3).assign(label=["a", "", "b"]), {}, "line 3: column 'label' needs a label"),
        (planted().assign(label=[0, 1] * 75), {"classes": ["1", "2"]}, "has no class '0'"),
        (planted(), {"classes": ["x", "y"]}, "The model has no class .* `classes`"),
    ],
)
def test_a_fault_is_named(tmp_path, table, recipe, message):
    with pytest.raises(InputError, match=message):
        prepare_texts({"c": corpus_of(tmp_path, table)}, TableRecipe("label", folds=1, **recipe))
