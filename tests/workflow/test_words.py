import json
import runpy

import pandas as pd

from texts import planted, transformer
from xai_audit import audit

MINE = """
import math
def predict(texts):
    odds = (math.exp(3 * t.count("beta") - 3 * t.count("alpha") + len(t) / 20) for t in texts)
    return [one / (1 + one) for one in odds]
"""


def corpus(size):
    table = planted(size)
    return pd.DataFrame({"text": table["first"] + " " + table["middle"], "label": table["label"]})


def test_init_and_run_explain_a_function_by_word_as_audit_does(project):
    (table := corpus(30)).loc[0, "text"] += " <script>=1+1"
    table.to_csv(project.folder / "t.csv", index=False)
    project.write("mine.py", MINE)
    (project.folder / "config.yaml").unlink(missing_ok=True)
    project.call("xai-audit", "init", "t.csv", "--target", "label", "--model", "mine.py:predict")
    project.run()
    model = runpy.run_path(project.folder / "mine.py")["predict"]
    imported = {"name": "imported", "file": str(project.folder / "results/t/words.csv")}
    live = audit(model, table.text, table.label)
    pd.testing.assert_series_equal(project.result("t/words.csv").value, live.words.value)
    assert json.loads((project.folder / "results/t/verdict.json").read_text()) == live.verdict
    again = audit(model, table.text, methods=["lime", imported | {"method": "lime"}])
    assert again.verdict["clones"] == [["lime", "imported"]]
    report, rows = (
        (project.folder / f"results/t/{n}.html").read_text() for n in ("report", "rows")
    )
    assert table.text[1] not in report and "<script>=" not in rows and rows.count('"pieces"') == 30


def test_a_fine_tuned_model_is_audited_against_marked_words(project):
    corpus(100).assign(why=lambda t: t.label).to_csv(project.folder / "t.csv", index=False)
    transformer(project.folder / "base")
    study = {"kind": "text", "data": "t.csv", "target": "label", "model": "base"}
    training = {"epochs": 12, "learning_rate": 0.01}
    project.configure(s=study | {"rationales": "why", "training": training}).run()
    scores = project.result("s/scores.csv").pivot_table("value", "method", "metric")
    assert len(scores) == 12 and project.result("s/words.csv").row.nunique() == 20
    assert scores.pointing_game["shapley"] > 0.6 > scores.pointing_game["random"]
    assert scores.row_fidelity["shapley"] > 80
