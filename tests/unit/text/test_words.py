import math

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from captum import attr
from lime.lime_text import LimeTextExplainer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from texts import WORDS, transformer
from xai_audit import InputError, audit
from xai_audit.cli.init import init
from xai_audit.text.words.passages import read_passages
from xai_audit.text.words.splitting import words_in

RNG = np.random.default_rng(0)
WEIGHTS = dict(zip(WORDS, RNG.normal(size=len(WORDS)), strict=True))
TEXTS = [" ".join(RNG.choice(WORDS, RNG.integers(4, 12), replace=False)) for _ in range(120)]


def weighted(texts):
    return [1 / (1 + math.exp(-sum(WEIGHTS.get(w, 0) for w in text.split()))) for text in texts]


def values(model, text, method, **settings):
    found = audit(model, [text], methods=[method], metrics=[], progress=False, **settings)
    return found.words.value.to_numpy()


@pytest.fixture(scope="module", params=["bert", "xlnet"])
def pair(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    transformer(folder, request.param, ["no", "yes"], layers=2, mask_token="[UNK]")
    auto = transformers.AutoModelForSequenceClassification
    return auto.from_pretrained(folder), transformers.AutoTokenizer.from_pretrained(folder)


@pytest.mark.parametrize(
    "words",
    [
        ["It", "isn't", "well-made", ",", "at", "1,000.5", "%", "...", "🇩🇪"],
        ["if", "(", "a", ".", "is_ok", "!=", "x", "-", "y", ")"],
        ["电影", "非常", "好看", "。"],
        ["この", "映画", "は", "面白い"],
        ["नमस्ते", "।"],
    ],
)
def test_a_word_is_what_a_reader_calls_one(words):
    text = " ".join(words) if words[0] == "It" else "".join(words)
    assert [text[start:end] for start, end in words_in(text)] == words


def test_known_weights_are_found_and_win():
    truth = [[WEIGHTS[word] for word in text.split()] for text in TEXTS]
    result = audit(weighted, TEXTS, attributions={"truth": truth}, progress=False)
    table = result.words.pivot_table("value", ["row", "position"], "method")
    for method in ("occlusion", "shapley", "kernel_shap", "truth"):
        np.testing.assert_allclose(table[method], np.concatenate(truth), atol=1e-6)
    scores = result.standings.query("question == 'rows'").set_index("method").value
    assert scores["shapley"] > 97 and scores["lime"] > 90 and abs(scores["random"]) < 12
    assert result.verdict["rows"] == result.verdict["model"] and result.verdict["rows"]["winners"]
    assert result.explain(["w1 w2"]).value.tolist() == pytest.approx([WEIGHTS["w1"], WEIGHTS["w2"]])


def test_shapley_values_of_a_negation_and_lime_beside_its_library():
    def model(texts):
        sets = [set(text.split()) for text in texts]
        return np.array([2.0 * ("good" in s) * (1 - 2 * ("not" in s)) + ("a" in s) for s in sets])

    text = "not a good film"
    assert values(model, text, "shapley") == pytest.approx([-2, 1, 0, 0])
    library = LimeTextExplainer(feature_selection="none", random_state=0).explain_instance(
        text, lambda texts: np.outer(model(texts), [0, 1])
    )
    expected = [dict(library.as_list())[word] for word in text.split()]
    found = values(model, text, {"name": "lime", "samples": 5000})
    assert found == pytest.approx(expected, abs=0.12)


def test_a_function_gets_whole_texts_once_each_and_no_words_run_together():
    asked = []

    def model(texts):
        asked.extend(texts)
        return [len(text) + 0.5 for text in texts]

    audit(model, ["f(x)\n  y"], methods=["shapley", "occlusion"], progress=False)
    assert {"f(x)\n  y", "f x)\n  y", "f(x\n  y", "f\n  y", ""} <= set(asked)
    assert not any("fx" in text for text in asked) and len(asked) <= 2**5 + 2


def test_a_pipeline_of_scikit_learn_names_its_classes():
    labels = np.where(np.array(weighted(TEXTS)) > 0.5, "spam", "ham")
    model = make_pipeline(CountVectorizer(), LogisticRegression()).fit(TEXTS, labels)
    slopes = dict(zip(model[0].get_feature_names_out(), model[1].coef_[0], strict=True))
    found = audit(model, TEXTS[:4], labels[:4], methods=["occlusion"], progress=False).words
    assert found.value.tolist() == pytest.approx(found.word.map(slopes).tolist())


def test_gradient_methods_and_attention_equal_their_libraries(pair):
    (model, tokenizer), text = pair, "w3 w9 w1 w7 w20"
    ids = tokenizer(text, return_tensors="pt")
    own = slice(1, -1) if model.config.model_type == "bert" else slice(0, -2)
    table = model.get_input_embeddings()
    inputs = table(ids["input_ids"]).detach().requires_grad_()
    (blank := inputs.detach().clone())[0, own] = table.weight[tokenizer.mask_token_id].detach()

    def log_odds(embeddings):
        types = ids["token_type_ids"].expand(len(embeddings), -1)
        return model(inputs_embeds=embeddings, token_type_ids=types).logits.diff()[:, 0]

    model.set_attn_implementation("eager")
    layers = [one[0].mean(0).detach() for one in model(**ids, output_attentions=True).attentions]
    rolled = torch.eye(7)
    for layer in layers:
        rolled = (layer + torch.eye(7)) / 2 @ rolled
    pooled = 0 if own.start else -1
    expected = {
        "saliency": attr.Saliency(log_odds).attribute(inputs),
        "input_x_gradient": attr.InputXGradient(log_odds).attribute(inputs),
        "integrated_gradients": attr.IntegratedGradients(log_odds).attribute(
            inputs, blank, n_steps=32
        ),
        "attention": layers[-1][None, pooled, :, None],
        "attention_rollout": rolled[None, pooled, :, None],
    }
    for kernels in ("eager", "sdpa")[: 1 + own.start]:
        model.set_attn_implementation(kernels)
        found = audit(pair, [text], methods=list(expected), metrics=[], toward="yes").words
        for method, by_token in expected.items():
            wanted = by_token[0, own].sum(-1).detach()
            np.testing.assert_allclose(found[found.method == method].value, wanted, 1e-3, 1e-5)


def test_text_that_was_cut_off_stays_unseen_and_tokens_sum_to_their_word(pair):
    limited = {"max_tokens": 6, "toward": "yes"}
    whole = values(pair, "w1 w2 w3 w4 w5 w6 w7", "shapley", **limited)
    assert whole.tolist() == values(pair, "w1 w2 w3 w4", "shapley", **limited).tolist()
    apart = values(pair, "w1 w2 w3", "input_x_gradient")
    joined = values(pair, ["w1 w2", "w3"], "input_x_gradient", kind="text")
    assert joined == pytest.approx([apart[0] + apart[1], apart[2]], abs=1e-6)


def test_a_long_text_stays_within_the_budget():
    sizes = []

    def model(texts):
        sizes.append(len(texts))
        return [text.count("w1 ") + 1.5 for text in texts]

    found = values(model, " ".join(["w1"] * 100 + ["w2"] * 1900), "shapley", budget=20_000)
    assert sum(sizes) < 200 and found[:125].sum() == pytest.approx(100) and not found[125:].any()


def test_attention_is_caught_ignoring_the_class_and_the_model_stays_as_it_was(pair):
    before = [weights.clone() for weights in pair[0].parameters()]
    methods = ["attention", "integrated_gradients", "occlusion"]
    result = audit(pair, TEXTS[:4], methods=methods, progress=False)
    assert list(result.verdict["caveats"]) == ["attention"]
    assert all(map(torch.equal, before, pair[0].parameters(), strict=True))
    again = result.explain(TEXTS[:1], "occlusion").value.tolist()
    assert again == result.words.query("row == 0 and method == 'occlusion'").value.tolist()


def test_a_plug_in_gets_the_text_its_words_and_the_gradient(pair):
    def mine(case):
        assert case.text == "w1  w2 w3" and case.words == ["w1", "w2", "w3"]
        return case.by_word(case.embeddings * case.gradient)

    def without(case):
        return case.output_without([0, 0, 0]) - case.output_without(np.eye(3))

    for own, built_in in ((mine, "input_x_gradient"), (without, "occlusion")):
        expected = values(pair, "w1  w2 w3", built_in)
        assert values(pair, "w1  w2 w3", own) == pytest.approx(expected, abs=1e-5)


def test_marked_words_and_values_that_are_split_otherwise():
    given = {"theirs": [[("a", 1), ("b,", 3), ("c", -1)], [("d", 5), ("e", 1), ("f", 2)]]}
    settings = {"rationales": [[0, 1, 0], ["e f"]], "methods": [], "toward": "1"}
    result = audit(weighted, ["a b, c", "d e f"], attributions=given, **settings)
    scores = result.scores.set_index("metric").value
    assert scores["pointing_game"] == 0.5 and scores["mass_inside"] == (3 / 4 + 3 / 8) / 2


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"attributions": {"v": [[1, 2]]}}, "2 values for the 3 words of row 0"),
        ({"attributions": {"v": [[("a", 1), ("z", 2)]]}}, "row 0 has no word 'z'"),
        ({"attributions": {"v": [[("a", 1), ("b", 2)]]}}, "no value for c in row 0"),
        ({"attributions": {"v": [[1, 2, np.nan]]}}, "NaN"),
        ({"rationales": [[1, 0]]}, "2 marks for 3 words"),
        ({"methods": ["saliency"]}, "saliency needs a PyTorch model"),
        ({"methods": ["zzz"]}, r"choices are: (?!.*(tree_shap|grad_cam|anchor)).*occlusion"),
    ],
)
def test_bad_input_is_named(settings, cause):
    with pytest.raises(InputError, match=cause):
        audit(weighted, ["a b c"], **settings)


@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl"])
def test_lists_of_words_read_alike_in_every_format(tmp_path, suffix):
    frame = pd.DataFrame({"t": [["He", "is", ","], ["New York", "NA"]], "m": [[1, 0, 0], [0, 1]]})
    savers = {"csv": frame.to_csv, "parquet": frame.to_parquet}
    path = tmp_path / f"texts.{suffix}"
    savers.get(suffix, lambda to: frame.to_json(to, orient="records", lines=True))(path)
    first, second = read_passages(path, (None, None, "m"), [], None)
    assert (first.text, first.marks.tolist()) == ("He is ,", [[0, 2]])
    assert (second.beginning(9)[1].tolist(), second.marks.tolist()) == (
        [[0, 8], [9, 11]],
        [[9, 11]],
    )


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ('text\ngood film\n""\n\nbad, dull\n"a ""b"""\n', ["good film", "", "bad, dull", 'a "b"']),
        ("text\n['a' 'good' \"it's\"]\n['b']\n", ["a good it's", "b"]),
    ],
)
def test_a_file_of_one_column_keeps_its_rows(tmp_path, content, texts):
    (file := tmp_path / "t.csv").write_text(content)
    assert [one.text for one in read_passages(file, (None, None, None), [], None)] == texts


@pytest.mark.parametrize("options", [("--target", "label"), ()])
def test_init_finds_the_one_text_among_other_columns(tmp_path, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"id": ["r-0-a", "r-1-b", "r-2-c"], "t": TEXTS[:3], "label": [0, 1, 0]}).to_csv(
        "t.csv", index=False
    )
    (tmp_path / "m.py").write_text("def f(texts): return [len(t) / 99 for t in texts]")
    init("t.csv", "label" if options else None, "m.py:f", None, None)
    assert (
        "kind: text" in (config := (tmp_path / "config.yaml").read_text()) and "text: t" in config
    )


def test_numbered_labels_go_by_their_size_and_sizes_are_about_no_class():
    def model(texts):
        return [[text.count("a"), text.count("b"), text.count("c") + 0.5] for text in texts]

    found = audit(model, ["a b c"] * 3, [10, 9, -1], methods=["occlusion"], toward="10").words
    assert found.query("row == 0").value.idxmax() % 3 == 2
    sizes = {"attributions": {"mine": [[1, 0]]}, "methods": [], "toward": "0"}
    signed, unsigned = (audit(weighted, ["w1 w2"], **sizes, unsigned=u) for u in ([], ["mine"]))
    assert signed.row_fidelity.gain[0] == -unsigned.row_fidelity.gain[0] != 0


@pytest.mark.parametrize(("words", "searched"), [(8, True), (100_000, False)])
def test_a_long_text_is_cut_and_gets_no_search(words, searched):
    def model(texts):
        return [0.9 if "fine" in text else 0.2 for text in texts]

    texts = ["fine" + " film" * words, "dull" + " film" * words]
    result = audit(model, texts, methods=["occlusion"], max_tokens=400, progress=False)
    assert result.words.position.max() == min(words, 399)
    assert ("search" in result.verdict["rows"]["yardstick"]) == searched
