"""Times alibi's ALE and Anchor on a ranker's `score(query, papers)`, in alibi's environment.

Usage: python alibi_ranker.py WORK_FOLDER SUBSET QUERY ANCHOR_ROWS
"""

import json
import sys
import time
from pathlib import Path

import numpy as np

SCRIPTS = Path(__file__).parents[2] / "workflow_scripts"
sys.path += [str(SCRIPTS), str(SCRIPTS / "standalone")]


def main(work, subset, query, anchor_rows):
    import run_alibi

    from xai_audit.ranking.papers import FIELDS, decode, encode
    from xai_audit.support.files import load

    ranker = load(Path(work, "ranker.pkl"))
    # Once its booster is loaded, XGBoost answers. Our own trees need numba, which alibi lacks.
    assert ranker.booster.booster
    with Path(work, "subsets", f"{subset}.jsonl").open() as file:
        file.readline()
        x, texts = encode([json.loads(line)[1] for line in file])
    x = x[~np.isnan(x).any(axis=1)]

    def scores(rows):
        return ranker.score(query, decode(rows, texts))[:, None]

    def seconds(answers):
        started = time.perf_counter()
        list(answers)
        return time.perf_counter() - started

    edges = np.unique(np.quantile(scores(x), [0.25, 0.5, 0.75])).tolist()
    levels = {column: list(map(str, values)) for column, values in enumerate(texts)}
    sample = np.random.default_rng(0).choice(x, int(anchor_rows), replace=False)
    anchors = run_alibi.anchor(scores, sample, x, list(FIELDS), 0, edges, 0.95, levels)
    scale = len(x) / len(sample)
    print(
        json.dumps({"ALE": seconds(run_alibi.ale(scores, x)), "Anchor": scale * seconds(anchors)})
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
