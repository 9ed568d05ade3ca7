"""Texts by word: beside Captum, and the tables of docs/text.md."""

import time

import numpy as np
import pandas as pd

import xai_audit
from benchmarks.runs import run_study
from benchmarks.timing import CORES, Comparison, by_turns, time_within
from xai_audit.text.words.splitting import words_in

DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
SMALL_BERT = "google/bert_uncased_L-2_H-128_A-2"
SENTENCES = [
    "the plot is thin , but the two leads are so good that you will hardly mind it at all .",
    "a dull and overlong film that never finds a reason for any of its many characters to exist .",
    "it is not the worst comedy of the year , though it tries hard enough to be just that .",
    "warm , funny and beautifully shot , this is the rare sequel that betters the first one .",
]


def words(data):
    import torch
    import transformers

    from benchmarks import plain_words

    pipeline = transformers.pipeline("text-classification", DISTILBERT)
    lists = [[text[a:b] for a, b in words_in(text)] for text in SENTENCES]
    settings = {"kind": "text", "progress": False, "explain_rows": "all"}

    def theirs():
        torch.set_num_threads(CORES)
        texts = [plain_words.Text(pipeline.model, pipeline.tokenizer, one) for one in lists]
        found = [text.attributions() for text in texts]
        gains = [[t.gain(v) for v in own.values()] for t, own in zip(texts, found, strict=True)]
        return {m: np.concat([own[m] for own in found]) for m in found[0]}, np.array(gains)

    def ours():
        started = time.perf_counter()
        with (
            time_within(type(pipeline.model), "forward") as forward,
            time_within(torch.autograd, "grad") as back,
        ):
            asked = {"methods": plain_words.METHODS, "metrics": ["row_fidelity"]}
            result = xai_audit.audit(pipeline, lists, **asked, **settings)
        return result, (sum(forward) + sum(back)) / CORES / (time.perf_counter() - started)

    (peer, (expected, _)), (seconds, (result, share)) = by_turns(theirs, ours, rounds=1)
    closely = {"name": "shapley", "orders": 64}
    exact = xai_audit.audit(
        pipeline, lists, methods=[closely], metrics=[], seed=1, **settings
    ).words
    signs = np.sign(exact.groupby("row").value.transform("sum").sort_index().to_numpy())
    table = result.words.pivot_table("value", ["row", "position"], "method")
    order = exact.sort_values(["row", "position"]).index
    exact, signs = exact.value.to_numpy()[order], signs[order]
    gap = max(
        np.abs(table[m] * signs - expected[m]).max() for m in ("occlusion", "integrated_gradients")
    )
    own, other = (
        np.sqrt(np.mean([(found[m] - exact) ** 2 for m in ("shapley", "kernel_shap")]))
        for found in (table, {m: values * signs for m, values in expected.items()})
    )
    check = f"Exact methods within {gap:.0e}; sampling error {own:.2f}, against {other:.2f}"
    check += f"; model {share:.0%}"
    yield Comparison(
        "Eight methods and their fidelity, 4 sentences, DistilBERT", "Captum", peer, seconds, check
    )


def standings_of(run, *metrics):
    """As a table for the docs."""
    standings = pd.read_csv(run.results / "standings.csv").query("question == 'rows'")
    scores = pd.read_csv(run.results / "scores.csv").pivot_table("value", "method", "metric")
    yield f"\n{run.row('The run')}\n\n| Method | Verdict | Fidelity | {' | '.join(metrics)} |"
    for one in standings.itertuples():
        cells = " | ".join(f"{scores[metric][one.method]:.2f}" for metric in metrics)
        fidelity = f"{one.value:z.0f} ({one.low:z.0f} to {one.high:z.0f})"
        yield f"| `{one.method}` | {one.status} | {fidelity} | {cells} |"


def sst2(data):
    if data:
        study = {"kind": "text", "data": str(data / "texts/sst2-dev.tsv"), "target": "label"}
        study["methods"] = [
            *("occlusion", "shapley", "kernel_shap", "lime", "integrated_gradients"),
            *("input_x_gradient", "attention", "random"),
        ]
        run = run_study(study | {"model": DISTILBERT, "explain_rows": 200})
        yield from standings_of(run, "randomisation_last_layer")


def geco(data):
    if data:
        study = {
            "kind": "text",
            "data": str(data / "texts/geco-train.jsonl.gz"),
            "text": "sentence",
        }
        study |= {"target": "target", "rationales": "ground_truth", "model": SMALL_BERT}
        yield from standings_of(
            run_study(study | {"explain_rows": 150}), "pointing_game", "mass_inside"
        )


BENCHMARKS = {"words": words, "sst2": sst2, "geco": geco}
