"""Huang's four methods on a small BERT, by comment, code and import."""

import itertools
import math
import re
from functools import cache

import numpy as np

from benchmarks.runs import new_folder
from benchmarks.timing import CORES, Comparison, by_turns
from builders import case_of
from texts import planted
from xai_audit.common.scores import explained_output
from xai_audit.methods.game import coalitions_of
from xai_audit.methods.kernel_shap import kernel_shap
from xai_audit.methods.preddiff import mean_centroid_preddiff, preddiff
from xai_audit.methods.shapley import shapley
from xai_audit.support.environments import ROOT

MODEL = "google/bert_uncased_L-2_H-128_A-2"
PEER_BATCH = 8


def corpora(data):
    from xai_audit.text.corpus import read_java, read_text_table

    if data:
        cwes = [15, 23, 36, 78, 80, 81, 83, 89, 500, 566, 601, 643, 690, 789]
        return {
            n: read_java(data / "java" / n, False, cwes, 0.1, None) for n in ("juliet", "owasp")
        }
    return {"generated": read_text_table(long_texts(1000), "label", [], None)}


def long_texts(rows):
    """Of about 1,500 words each, so that all are cut."""
    rng = np.random.default_rng(0)
    words = re.findall("[a-z]+", (ROOT / "LICENSE").read_text())
    table = planted(rows)
    for part in ("first", "middle", "last"):
        table[part] += [
            " ".join(["", *rng.choice(words, rng.integers(100, 900))]) for _ in range(rows)
        ]
    table.to_csv(path := new_folder() / "texts.csv", index=False)
    return path


@cache
def classifier():
    """The small BERT with an untrained head, which takes as long as a trained one."""
    import transformers

    labels = dict(enumerate(sorted(set(planted(100).label))))
    folder = new_folder()
    kind = transformers.AutoModelForSequenceClassification
    kind.from_pretrained(MODEL, id2label=labels).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(MODEL).save_pretrained(folder)
    return folder


def text(data):
    from xai_audit.networks.downloads import fetch_from_hub
    from xai_audit.table.recipe import TableRecipe
    from xai_audit.text.splits import prepare_texts

    fetch_from_hub(MODEL, folder := new_folder() / "model")
    for split, texts in prepare_texts(corpora(data), TableRecipe("label", folds=1))[0]:
        yield _text(split, texts, folder)


def _text(split, texts, folder):
    import shap
    import torch
    import transformers
    from sklearn.mixture import GaussianMixture

    from xai_audit.text.classifier import TextClassifier, load_network
    from xai_audit.text.tokens import Tokens

    rows = split.explain
    tokens = Tokens.of(texts, folder, None)
    network = load_network(folder, tokens, num_labels=len(split.schema.classes)).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    parts = range(rows.x.shape[1])

    def ours():
        torch.set_num_threads(1)
        model = TextClassifier(lambda: network, Tokens.of(texts, folder, None))
        model.threads = CORES
        case = case_of(split, model, explain_rows="all", threads=CORES)
        case.coalitions = coalitions_of(case)
        methods = (shapley, kernel_shap, preddiff, mean_centroid_preddiff)
        found = [method.explain(case).explanation.importance for method in methods]
        return found[0]

    # The peer gets each part as it was cut, so that both sides explain the same game.
    cut = [
        [tokenizer.decode(tokens.flat[tokens.starts[n] : tokens.starts[n + 1]]) for n in pieces]
        for pieces in tokens.pieces_of(rows.x)
    ]

    @torch.inference_mode()
    def outputs(joined, y):
        logits = np.concatenate(
            [
                network(
                    **tokenizer(
                        joined[s : s + PEER_BATCH],
                        padding=True,
                        truncation=True,
                        max_length=512,
                        return_tensors="pt",
                    )
                ).logits
                for s in range(0, len(joined), PEER_BATCH)
            ]
        )
        return explained_output(
            split.schema.task, np.diff(logits) if logits.shape[1] == 2 else logits, y
        )

    def worth(kept):
        return outputs([" ".join(row[part] for part in kept) for row in cut], rows.y)

    def differences():
        whole = worth(parts)
        return whole, [np.abs(whole - worth([p for p in parts if p != gone])) for gone in parts]

    def kernel(row, label):
        def masked(masks):
            return outputs([" ".join(itertools.compress(row, mask)) for mask in masks], label)

        explainer = shap.KernelExplainer(masked, np.zeros((1, len(row))))
        return explainer.shap_values(np.ones(len(row)), l1_reg=0, silent=True)

    def theirs():
        torch.set_num_threads(CORES)
        table = {
            c: worth(c)
            for size in range(len(parts) + 1)
            for c in itertools.combinations(parts, size)
        }
        values = [
            sum(
                (table[tuple(sorted((*c, p)))] - v) / len(parts) / math.comb(len(parts) - 1, len(c))
                for c, v in table.items()
                if p not in c
            )
            for p in parts
        ]
        for row, label in zip(cut, rows.y, strict=True):
            kernel(row, label)
        differences()
        whole, changes = differences()
        for change in changes:
            GaussianMixture(2).fit(np.column_stack([change, whole]))
        return np.abs(values).mean(axis=1)

    (peer_seconds, expected), (seconds, found) = by_turns(theirs, ours, rounds=1)
    check = f"Shapley importances within {np.abs(found - expected).max():.0e}"
    work = f"Four methods on {len(rows)} texts of {split.name}"
    return Comparison(work, "shap and plain loops", peer_seconds, seconds, check)


BENCHMARKS = {"text": text}
