from pathlib import Path

import pytest
import yaml

from xai_audit.config.files import read_yaml
from xai_audit.config.manual import manual
from xai_audit.config.root import read_config
from xai_audit.support.errors import InputError

CONFIGS = Path(__file__).parents[3] / "config"


def study(**keys):
    given = {"kind": "table", "data": "t.csv", "target": "y"} | keys
    return read_config({"studies": {"s": given}}).studies["s"]


def test_the_reference_page_is_in_step():
    assert (CONFIGS / "README.md").read_text() == manual(), "Run `make docs`."


@pytest.mark.parametrize(
    "path",
    [CONFIGS / "config.yaml", *sorted(CONFIGS.glob("studies/*.yaml"))],
    ids=lambda path: path.name,
)
def test_each_shipped_config_is_valid(path):
    assert read_config(yaml.safe_load(path.read_text())).studies


def test_a_method_takes_a_label_and_parameters():
    entries = ["permutation", {"name": "permutation", "as": "more", "repeats": 9}]
    chosen = [(c.label, c.parameters) for c in study(methods=entries).chosen_methods]
    assert chosen == [("permutation", {"repeats": 5}), ("more", {"repeats": 9})]


def test_by_default_only_the_metrics_that_fit_are_taken():
    names = {metric.name for metric in study(folds=1, methods=["hfd", "random"]).chosen_metrics}
    assert names - {"deletion_auc", "insertion_auc"} == {
        "cumulative_auc",
        "single_spearman",
        "ratio_std",
        "covariance",
    }


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"methds": []}, "studies.s: unknown key 'methds'. Did you mean 'methods'"),
        ({"kind": "tabel"}, "unknown kind 'tabel'. Did you mean 'table'"),
        (
            {"methods": ["treeshap"]},
            r"methods\[0\]: unknown method 'treeshap'. Did you mean 'tree_shap'",
        ),
        ({"methods": [{"name": "permutation", "repeat": 2}]}, "Did you mean 'repeats'"),
        ({"methods": [{"name": "permutation", "repeats": 0}]}, "repeats: should be greater"),
        ({"methods": [{"name": "hfd", "as": "../x"}]}, "cannot name a file"),
        ({"methods": ["hfd", "hfd"]}, "2 methods are called hfd"),
        ({"methods": []}, "at least 1 item"),
        ({"metrics": ["stabilty"]}, "Did you mean 'stability'"),
        ({"metrics": ["stability"], "folds": 1}, "needs at least 2 data sets"),
        ({"score": "acuracy"}, "Did you mean 'accuracy'"),
        ({"xgboost": {"depth": 3}}, "xgboost: unknown key 'depth'. Did you mean 'max_depth'"),
        ({"explain_rows": "most"}, "whole number above 0, or `all`"),
        ({"target": True}, "quotation marks"),
        ({"ignore": "y"}, "also listed under `ignore`"),
        ({"data": "https://example.org/t.csv"}, "needs its checksum"),
        ({"data": {"url": "https://example.org/t.csv"}}, "sha256: this key is required"),
        ({"encoding": "klingon"}, "unknown encoding"),
    ],
)
def test_a_fault_is_named_in_one_line(keys, message):
    with pytest.raises(InputError, match=message) as raised:
        study(**keys)
    assert len(str(raised.value).splitlines()) == 2


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"methods": ["hfd"]}, "hfd fits only these kinds of study: table"),
        ({"metrics": ["cumulative_auc"]}, "needs a model that can be retrained"),
        ({"model": "mine.py"}, "file.py:function"),
        ({"model": "mine.py:score", "relevance": "r.csv"}, "is for the trained ranker"),
        ({"data": {"other": "p.jsonl"}}, "no file for these subsets: a"),
        ({"queries": {"a": " "}}, "queries.a: this is blank"),
        ({"queries": "absent.csv"}, "absent.csv cannot be read"),
    ],
)
def test_a_fault_in_a_ranking_study_is_named(keys, message):
    given = {"kind": "ranking", "data": "p.jsonl", "queries": {"a": "q"}} | keys
    with pytest.raises(InputError, match=message):
        read_config({"studies": {"s": given}})


@pytest.mark.parametrize("name", ["010", "12:30", "0000-00-00"])
def test_a_name_that_yaml_would_turn_into_another_number_is_refused(tmp_path, name):
    (path := tmp_path / "config.yaml").write_text(f"ignore: [{name}]")
    with pytest.raises(InputError, match="not valid YAML"):
        read_yaml(path)
