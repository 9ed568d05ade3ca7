import hashlib

import numpy as np
import pytest

from papers import QUERIES, records, write_records
from projects import jobs

STUDY = {"kind": "ranking", "data": "papers.jsonl", "queries": QUERIES}


def own_ranker(project, expression):
    code = f"def score(query, papers):\n    return [{expression} for p in papers]\n"
    (project.folder / "mine.py").write_text(code)
    return {"model": "mine.py:score"}


def test_a_trained_ranker_from_papers_to_a_report(project):
    write_records(
        project.folder / "papers.jsonl", [r | {"n_citations": None} for r in records(600)]
    )
    lines = [f"{subset},{query}" for subset, query in QUERIES.items()]
    (project.folder / "q.csv").write_text("\n".join(["subset,query", *lines]))
    methods = ["shapley", "kernel_shap", "ale", "anchor"]
    study = STUDY | {"queries": "q.csv", "methods": methods, "xgboost": {"max_depth": 2}}
    ran = jobs(project.configure(s=study).run())
    assert (ran["train_ranker"], ran["coalitions"], ran["explain"]) == (1, 3, 12)

    values = project.result("s/importance.csv").pivot_table(
        "value", ["dataset", "feature"], "method"
    )
    np.testing.assert_allclose(values["shapley"], values["kernel_shap"], atol=1e-9)
    means = values.groupby("feature").mean()
    # Anchor is left out: most scores lie close together, and the year decides their quartile.
    assert set(means.drop(columns="anchor").idxmax()) == {"abstract"}
    assert not means.loc["n_citations"].any()
    rows = project.result("s/explanations/shapley/cs.FL/rows.csv")
    assert rows["abstract"].abs().mean() == pytest.approx(values["shapley"]["cs.FL", "abstract"])
    assert len(rows) == len(project.result("s/explanations/anchor/cs.FL/rules.csv")) == 100
    assert "abstract" in set(project.result("s/explanations/ale/cs.FL/curves.csv")["feature"])
    page = (project.folder / "results/s/report.html").read_text()
    for words in ("not s2search", "No paper has n_citations", "curves of ale", "rules of anchor"):
        assert words in page


def test_a_field_that_is_constant_in_the_query_is_credited_only_by_masking(project, server):
    given = [record | {"year": 3} for record in records(40)]
    content = write_records(project.folder / "papers.jsonl", given).read_bytes()
    source = {"url": f"{server}/papers.jsonl", "sha256": hashlib.sha256(content).hexdigest()}
    study = STUDY | own_ranker(project, "100 * p.get('year', 0) + p.get('n_citations', 0)")
    study |= {"data": {"any / name": source}, "queries": {"any / name": "q"}, "explain_rows": "all"}
    project.configure(s=study | {"methods": ["ale", "permutation", "shapley", "preddiff"]}).run()
    values = project.result("s/importance.csv").pivot_table("value", "feature", "method")
    assert values.loc["year"].tolist() == pytest.approx([0, 0, 300, 300])
    assert values["shapley"]["n_citations"] == pytest.approx(
        np.mean([r["n_citations"] for r in given])
    )
    assert "year is constant in the query" in (project.folder / "results/s/report.html").read_text()


def test_an_edited_ranker_runs_again_and_its_fault_is_told_once(project):
    write_records(project.folder / "papers.jsonl", records(30))
    study = STUDY | {"methods": ["shapley"]}
    project.configure(s=study | own_ranker(project, "len(p)")).run()
    own_ranker(project, "float('nan')")
    printed = project.run(succeeds=False)
    assert "mine.py:score returned NaN" in printed.splitlines()[-1]
    assert "Error in" not in printed.splitlines()[-2]
