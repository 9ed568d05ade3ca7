import pytest

from projects import QUICK
from xai_audit.config.catalogue import all_methods


def test_methods_are_listed_by_the_taxonomy(project):
    printed = project.call("xai-audit", "methods")
    assert all(f"  {name}  [" in printed for name in all_methods())
    assert printed.index("mutation") < printed.index("permutation  [") < printed.index("Control")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"data": "tabel.csv"}, "Did you mean 'table.csv'?"),
        ({"data": "."}, "is a folder"),
        ({"methods": ["shap_tree"]}, "unknown method 'shap_tree'"),
    ],
)
def test_a_fault_in_the_config_stops_the_run_at_once(project, keys, message):
    printed = project.configure(s=QUICK | keys).run(succeeds=False)
    assert message in printed and len(printed.splitlines()) <= 2
    assert not (project.folder / "results").exists()


def test_a_config_that_cannot_be_read_is_named(project):
    assert "absent.yaml cannot be read" in project.run("absent.yaml", succeeds=False)
    (project.folder / "config.yaml").write_text("studies:\n  s: [\n")
    assert "line 3" in project.run(succeeds=False)
    (project.folder / "config.yaml").write_text("studies:\n  s: {}\n  s: {}\n")
    assert "'s' is repeated" in project.run(succeeds=False)
