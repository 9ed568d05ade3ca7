"""Checks the workflow against published figures, on data that the project may not ship.

Usage: make check DATA=folder
"""

import gzip
import itertools
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from builders import split_of
from projects import Project
from xai_audit.metrics._search import best_places
from xai_audit.ranking.papers import FIELDS
from xai_audit.support.files import load
from xai_audit.table.masker import ColumnMasker

HUANGS_TABLE_1 = pd.DataFrame(
    {
        "ale": [2.6864, 5.4923, 2.5473, 0.2504, 0.506, 0.266],
        "shapley": [1.6359, 5.4701, 0.8989, 0.0987, 1.0298, 0.171],
        "anchor": [0.1592, 0.4659, 0.0853, 0.0074, 0.1724, 0.0461],
        "shap": [1.2729, 4.5293, 0.7461, 0.0899, 0.8781, 0.1473],
    },
    index=["title", "abstract", "venue", "authors", "year", "n_citations"],
).unstack()
# Huang's equations 3 and 4, worked out from the authors' importances per subset.
STABILITY = {"ale": 0.116169, "shapley": 0.133049, "anchor": 0.154860, "shap": 0.138739}
CONSISTENCY = {"ale": 0.181287, "shapley": 0.080702, "anchor": 0.120468, "shap": 0.083041}
DISTANCE_TO_ALE = {"shapley": 0.161404, "anchor": 0.214035, "shap": 0.168421}
MASKINGS = {
    "keep_" + "".join(map(str, bits)): list(itertools.compress(FIELDS, bits))
    for bits in itertools.product((0, 1), repeat=len(FIELDS))
}
REPLAY = """
import json, pathlib
SCORES = json.loads(pathlib.Path(__file__).with_name("scores.json").read_text())
def score(query, papers):
    return [SCORES[repr([query, sorted(paper.items())])] for paper in papers]
"""


def published_importances(data, project):
    table = data / "papers" / "published_importances.csv"
    project.configure(huang={"kind": "importances", "data": str(table)}).run()
    means = project.result("huang/importance.csv").groupby(["method", "feature"]).value.mean()
    scores = project.result("huang/scores.csv").set_index(["metric", "method"]).value
    distances = project.result("huang/agreement.csv").set_index(["method", "other"]).distance
    yield "Huang's Table 1", means, HUANGS_TABLE_1, 5e-5
    yield "stability", scores["stability"], STABILITY, 5e-7
    yield "consistency", scores["consistency"], CONSISTENCY, 5e-7
    yield "distance to ale", distances["ale"], DISTANCE_TO_ALE, 5e-7


def replayed_scores(data, project):
    """A ranker that looks up what s2search gave, by the query and the fields that are kept."""
    whole = ["cs.FL", "cs.PF", "cs.AR", "cs.ET", "cs.MS"]
    records, queries, recorded = corpus(data)
    scores = {}
    for row in recorded[recorded["subset"].isin(whole)].to_dict("records"):
        record = records[row["id"]]
        for column, kept in MASKINGS.items():
            paper = {field: record[field] for field in kept if record.get(field) is not None}
            scores[repr([queries[row["subset"]], sorted(paper.items())])] = row[column]
    (project.folder / "scores.json").write_text(json.dumps(scores))
    (project.folder / "replay.py").write_text(REPLAY)
    study = ranking_study(data) | {"queries": {name: queries[name] for name in whole}}
    study |= {"model": "replay.py:score", "methods": ["shapley", "kernel_shap"], "metrics": []}
    project.configure(replay=study).run()
    found = (
        project.result("replay/importance.csv").set_index(["method", "dataset", "feature"]).value
    )
    exact = (
        pd.read_csv(data / "papers" / "exact_shapley.csv").set_index(["dataset", "feature"]).value
    )
    for method in study["methods"]:
        yield f"{method} on replayed scores", found[method], exact[whole], 1e-6


def imitated_scores(data, project):
    """The built-in ranker, trained on s2search's scores. Prints the tables of docs/ranking.md."""
    _, queries, recorded = corpus(data)
    long = recorded.query("suspect == 0").melt(
        ["subset", "id"], list(MASKINGS), "kept", "relevance"
    )
    removed = {
        column: " ".join(f for f in FIELDS if f not in kept) for column, kept in MASKINGS.items()
    }
    table = long.sample(frac=1 / 4, random_state=0).assign(
        query=lambda t: t["subset"].map(queries),
        paper=lambda t: t["id"],
        without=lambda t: t["kept"].map(removed),
    )
    table[["query", "paper", "relevance", "without"]].to_csv(project.folder / "r.csv", index=False)
    anchor = {"name": "anchor", "edges": [-17, -10, -5, 0, 3, 5, 6, 7, 8, 9]}
    study = {"relevance": "r.csv", "methods": ["ale", "shapley", anchor, "kernel_shap"]}
    project.configure(imitation=ranking_study(data) | study).run()
    means = project.result("imitation/importance.csv").pivot_table("value", "method", "feature")
    scores = project.result("imitation/scores.csv").pivot_table("value", "method", "metric")
    print(means[list(FIELDS)].join(scores).round(4).to_string())
    (quality,), _ = load(project.folder / "results/imitation/work/ranker_quality.pkl")
    yield f"R² of {quality.value:.4f} on unseen papers", pd.Series([quality.value]), [1], 0.01


def searched_sentences(data, project):
    """The yardstick's search, on Edin's tables of BERT's logits under every masking of words."""
    gains = []
    for _, table in pd.read_parquet(data / "texts" / "sst2_coalitions.parquet").groupby("id"):
        masked = [sum(1 << word - 1 for word in json.loads(words)) for words in table.word_key]
        width = max(masked).bit_length()
        output, bits = np.empty(2**width), 2 ** np.arange(width)
        output[masked] = table.positive_logit - table.negative_logit
        output *= np.sign(output[0])

        def worth(masks, output=output, bits=bits):
            return output[~masks @ bits] - output[masks @ bits]

        _, sizes = ColumnMasker(split_of(np.eye(width), np.zeros(width)), None).steps(None)
        places = best_places(worth, 1, width, sizes)
        gains.append(worth(places < sizes[:, None, None]).mean())
    yield (
        f"a search that gains {np.mean(gains):.3f} of 7.098",
        pd.Series([np.mean(gains)]),
        [7.098],
        0.198,
    )


def corpus(data):
    with gzip.open(data / "papers" / "papers.jsonl.gz", "rt") as file:
        records = {record["id"]: record for record in map(json.loads, file)}
    queries = pd.read_csv(data / "papers" / "queries.csv", index_col="subset")["query"].to_dict()
    return records, queries, pd.read_csv(data / "papers" / "s2search_scores.csv.gz")


def ranking_study(data):
    files = {"data": "papers.jsonl.gz", "queries": "queries.csv"}
    paths = {key: str(data / "papers" / name) for key, name in files.items()}
    return paths | {"kind": "ranking", "explain_rows": "all"}


CHECKS = [published_importances, replayed_scores, imitated_scores, searched_sentences]


def main(data):
    failed = False
    for check in CHECKS:
        with tempfile.TemporaryDirectory() as folder:
            for name, found, expected, allowed in check(data, Project(Path(folder))):
                expected = pd.Series(expected)
                gap = np.abs(found.loc[expected.index].to_numpy() - expected.to_numpy()).max()
                failed |= not gap <= allowed
                outcome = "ok" if gap <= allowed else "FAILED"
                print(f"{outcome}: {name}, {len(expected)} values, largest gap {gap:.1e}")
    return failed


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()) if len(sys.argv) == 2 else __doc__)
