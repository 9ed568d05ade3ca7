from pathlib import Path

import pytest
import yaml

from xai_audit.config.files import read_yaml
from xai_audit.config.manual import manual
from xai_audit.config.root import read_config
from xai_audit.config.selection import select
from xai_audit.support.errors import InputError
from xai_audit.support.privacy import public, without_places

CONFIGS = Path(__file__).parents[3] / "config"


def study(**keys):
    given = {"kind": "table", "data": "t.csv", "target": "y"} | keys
    return read_config({"studies": {"s": given}}).studies["s"]


def chosen(**keys):
    return select(found := study(**keys), found.best_case)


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
    found = [(c.label, c.parameters) for c in chosen(methods=entries).methods.values()]
    assert found == [("permutation", {"repeats": 5}), ("more", {"repeats": 9})]


def test_by_default_only_the_metrics_that_fit_are_taken():
    names = {metric.name for metric in chosen(folds=1, methods=["hfd", "random"]).metrics}
    assert names - {"deletion_auc", "insertion_auc", "completeness", "sparseness"} == {
        "fidelity",
        "row_fidelity",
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
        ({"methods": []}, "none is named"),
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


@pytest.mark.parametrize(
    ("family", "members"),
    [("mutation", {"ale", "permutation", "pdp"}), ("simplification", {"anchor", "lime"})],
)
def test_a_family_has_its_plug_ins_but_nothing_that_needs_an_install(family, members):
    assert set(chosen(methods=[{"family": family}]).methods) == members


def test_a_stage_cannot_read_a_setting_that_would_not_rerun_it():
    narrow = study(budget=7).only(["folds"])
    assert narrow.folds == 5
    with pytest.raises(AttributeError):
        _ = narrow.budget


def test_checking_a_config_loads_no_model_and_fetches_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("model.py").write_text("open('loaded', 'w')")
    absent = {"url": "http://127.0.0.1:9/t.csv", "sha256": "0" * 64}
    assert study(data=absent, model="model.py:predict", datasets_by="x", methods="tree_shap")
    assert [path.name for path in tmp_path.iterdir()] == ["model.py"]


@pytest.mark.parametrize(
    ("place", "shown"),
    [
        ("https://me:pw@example.org/t.csv?token=abc#k", "https://example.org/t.csv"),
        ("https://example.org/s/secret/t.csv", "https://example.org/…/t.csv"),
        ("token@example.org:corpus.git", "example.org:corpus.git"),
        ("/home/someone/t.csv", "t.csv"),
        ("~/clients/t.csv", "t.csv"),
        ("../clients/t.csv", "t.csv"),
        ("data/t.csv", "data/t.csv"),
    ],
)
def test_a_place_is_shown_without_secrets_or_outer_folders(place, shown):
    assert public(place) == shown


def test_a_message_loses_its_places_but_keeps_text_that_only_looks_like_one(tmp_path):
    message = f"Cannot open {tmp_path}/m.bin from https://example.org/m?key=1, for /api/login."
    assert (
        without_places(message) == "Cannot open m.bin from https://example.org/m, for /api/login."
    )
