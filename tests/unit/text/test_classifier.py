from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers

from builders import case_of
from texts import SIGNS, planted, transformer
from xai_audit.common.scores import SCORES
from xai_audit.core.split import Feature, Rows, Schema, Split
from xai_audit.methods.game import coalitions_of
from xai_audit.methods.shapley import shapley
from xai_audit.networks.devices import Batches
from xai_audit.support.errors import InputError
from xai_audit.text import classifier, fine_tuning
from xai_audit.text.assessment import assess
from xai_audit.text.classifier import TextClassifier
from xai_audit.text.fine_tuning import FineTuner
from xai_audit.text.tokens import Tokens, fair_shares


def study(folder, texts, y, classes=2, limit=None):
    parts = len(texts[0])
    x = np.repeat(np.arange(len(texts), dtype=float)[:, None], parts, axis=1)
    features = [Feature(f"part{number}", []) for number in range(parts)]
    task = "binary" if classes == 2 else "multiclass"
    rows = Rows(x, np.array(y, dtype=float), np.arange(len(x)))
    split = Split("d", Schema(features, task, SIGNS[:classes], optional=True), rows, rows, rows)
    return split, TextClassifier.saved_in(folder, Tokens.of(texts, folder, limit))


def planted_study(folder, size, classes=2):
    table = planted(size, classes)
    return study(folder, table.to_numpy()[:, :3].tolist(), table.label.map(SIGNS.index), classes)


@pytest.mark.parametrize("kind", ["bert", "xlnet"])
def test_masked_texts_score_as_the_library_scores_them_one_by_one(tmp_path, kind):
    split, model = planted_study(transformer(tmp_path, kind, SIGNS), 12, classes=3)
    kept = np.random.default_rng(0).random((12, 3)) < 0.6
    texts = [
        " ".join(row[keep])
        for row, keep in zip(planted(12, 3).to_numpy()[:, :3], kept, strict=True)
    ]
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path)
    network = transformers.AutoModelForSequenceClassification.from_pretrained(tmp_path)
    expected = [
        network(**tokenizer(text, return_tensors="pt")).logits[0].tolist() for text in texts
    ]
    assert np.ptp(expected, axis=0).min() > 0.01
    np.testing.assert_allclose(
        model.predict(np.where(kept, split.explain.x, np.nan)), expected, atol=1e-5
    )


def test_removing_a_long_comment_pulls_no_unseen_code_into_view(tmp_path):
    comment, seen = " ".join(["w1"] * 8), "w2 w3 w4"
    texts = [[comment, f"{seen} alpha"], [comment, f"{seen} beta"]]
    split, model = study(transformer(tmp_path, classes=SIGNS[:2]), texts, [0, 1], limit=8)
    whole, code_alone = (
        model.tokens.batch(model.tokens.pieces_of(np.array([x]))) for x in ([0, 0], [np.nan, 0])
    )
    assert whole["input_ids"].tolist() == [[2, 5, 5, 5, 6, 7, 8, 3]]
    assert code_alone["input_ids"].tolist() == [[2, 6, 7, 8, 3]]
    (note,) = assess(model, split, SCORES["accuracy"])[0].notes
    assert "100% of the explained texts were truncated" in note and "part0 62%, part1 25%" in note


def test_what_a_short_part_leaves_goes_to_the_others():
    assert fair_shares([100, 2, 50], 30) == [14, 2, 14]
    assert fair_shares([5, 2, 3], 30) == [5, 2, 3]


def test_equal_inputs_are_scored_once(tmp_path, monkeypatch):
    texts = [["w1", f"w{number}"] for number in range(2, 12)]
    split, model = study(transformer(tmp_path, classes=SIGNS[:2]), texts, [0, 1] * 5)
    scored, logits_of = [], classifier.logits_of

    def counting(network, batch):
        scored.append(len(batch["input_ids"]))
        return logits_of(network, batch)

    monkeypatch.setattr(classifier, "logits_of", counting)
    case = case_of(split, model)
    case.coalitions = coalitions_of(case)
    values = shapley.explain(case).explanation.per_row
    assert sum(scored) == 10 + 2 + 2 * 10
    gain = model.predict(split.explain.x) - model.predict(np.full((1, 2), np.nan))
    np.testing.assert_allclose(values.sum(axis=1), gain[:, 0], atol=1e-6)


@pytest.mark.parametrize("kind", ["bert", "xlnet"])
def test_retraining_without_the_telling_part_learns_nothing(tmp_path, kind):
    split, model = planted_study(transformer(tmp_path, kind), 160)
    split = replace(
        split,
        train=split.train.take(np.arange(96)),
        judge=split.train.take(np.arange(96, 160)),
    )
    tuner = FineTuner(model.tokens, str(tmp_path), epochs=15, learning_rate=0.02)
    refit, judge = tuner.without(split), split.judge
    without_first, without_middle = (
        SCORES["accuracy"].on(judge, refit([part])(judge.x)) for part in (0, 1)
    )
    assert without_first > 0.95 and without_middle < 0.7


def test_a_resumed_fine_tuning_ends_as_an_unbroken_one(tmp_path, monkeypatch):
    split, model = planted_study(transformer(tmp_path), 48)
    tuner = FineTuner(model.tokens, str(tmp_path), epochs=3, checkpoint_seconds=0)
    given, steps = (split.schema, split.train.x, split.train.y), []
    unbroken = tuner.train(*given).state_dict()

    def dying(network, batch):
        steps.append(batch)
        if len(steps) == 5:
            raise KeyboardInterrupt
        return classifier.logits_of(network, batch)

    monkeypatch.setattr(fine_tuning, "logits_of", dying)
    with pytest.raises(KeyboardInterrupt):
        tuner.train(*given, tmp_path / "state")
    resumed = tuner.train(*given, tmp_path / "state").state_dict()
    assert len(steps) == 9 + 1
    assert all(torch.equal(unbroken[name], resumed[name]) for name in unbroken)


def test_a_fine_tuning_that_fills_the_device_names_what_to_lower(tmp_path, monkeypatch):
    split, model = planted_study(transformer(tmp_path), 8)

    def full(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(fine_tuning, "logits_of", full)
    with pytest.raises(InputError, match="batch_size"):
        FineTuner(model.tokens, str(tmp_path)).train(split.schema, split.train.x, split.train.y)


def test_batches_shrink_when_the_device_is_full_and_stay_small():
    sizes = []

    def work(batch):
        sizes.append(len(batch))
        if len(batch) > 2:
            raise torch.OutOfMemoryError
        return [-item for item in batch]

    found = Batches(torch.device("cpu"), 1).map(work, [range(8), range(8, 16)])
    assert found == [-item for item in range(16)] and sizes == [8, 4, *[2] * 8]


def test_long_parts_from_two_rows_still_fit_the_limit(tmp_path):
    texts = [["w1 " * 9, "w2"], ["w3", "w4 " * 9]]
    _, model = study(transformer(tmp_path, classes=SIGNS[:2]), texts, [0, 1], limit=8)
    mixed = model.tokens.batch(model.tokens.pieces_of(np.array([[0.0, 1.0]])))
    assert mixed["input_ids"].tolist() == [[2, 5, 5, 5, 8, 8, 8, 3]]
