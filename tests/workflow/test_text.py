import itertools
import subprocess

from projects import jobs
from texts import SIGNS, juliet_case, planted, transformer, write

STUDY = {"kind": "text", "data": "texts.csv", "target": "label", "model": "tiny", "folds": 1}
METHODS = {"shapley", "kernel_shap", "preddiff", "mean_centroid_preddiff"}


def test_all_four_methods_find_the_part_that_holds_the_label(project):
    planted().to_csv(project.folder / "texts.csv", index=False)
    transformer(project.folder / "tiny", "xlnet")
    training = {"epochs": 12, "learning_rate": 0.02}
    ran = jobs(project.configure(s=STUDY | {"training": training}).run())
    assert (ran["fine_tune"], ran["coalitions"], ran["drop_column"]) == (1, 1, 0)
    first = project.result("s/importance.csv").query("rank == 1 and method != 'random'")
    assert dict(zip(first.method, first.feature, strict=True)) == dict.fromkeys(METHODS, "middle")
    page = (project.folder / "results/s/report.html").read_text()
    assert "for the majority class" in page and "no better than" not in page


def test_a_given_classifier_is_not_fine_tuned_and_is_flagged_if_it_knows_nothing(project):
    planted().assign(label=["alpha"] * 140 + ["beta"] * 10).to_csv(
        project.folder / "texts.csv", index=False
    )
    transformer(project.folder / "tiny", classes=SIGNS[:2])
    study = STUDY | {"methods": ["preddiff"], "metrics": [], "explain_rows": "all"}
    assert "fine_tune" not in jobs(project.configure(s=study).run())
    assert len(project.result("s/explanations/preddiff/texts/rows.csv")) == 150
    page = (project.folder / "results/s/report.html").read_text()
    assert page.index("no better than the majority class") < page.index("Corpus texts")


ALONE = """
import pathlib, time
def alone(case):
    (inside := pathlib.Path("inside")).mkdir()
    time.sleep(3)
    inside.rmdir()
    return range(len(case.schema.features))
"""


def test_methods_of_the_users_take_turns_on_one_gpu(project):
    planted().to_csv(project.folder / "texts.csv", index=False)
    transformer(project.folder / "tiny", classes=SIGNS)
    methods = [{"name": "mine.py:alone", "as": name} for name in "ab"]
    project.write("mine.py", ALONE).configure(s=STUDY | {"methods": methods, "metrics": []})
    printed = project.run("--cores", "2", "--resources", "gpu=1")
    assert jobs(printed)["explain"] == 2


def test_a_corpus_is_fetched_by_its_commit(project):
    unlike = {}
    for number, version in itertools.product(range(25), ["bad", "goodG2B"]):
        name, source = juliet_case(89, number, version)
        fields = ", ".join(f"v{number}_{field}" for field in range(30))
        unlike[name] = f"{source} class U {{ int {fields}; }}"
    origin = write(project.folder / "origin", unlike)
    git = ["git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], ["commit", "-m", "Add"], ["rev-parse", "HEAD"]):
        commit = subprocess.run(
            [*git, *step], check=True, capture_output=True, text=True
        ).stdout.strip()
    transformer(project.folder / "tiny")
    study = {"kind": "text", "model": "tiny", "folds": 1}
    project.configure(s=study | {"data": {"git": str(origin), "commit": commit}})
    assert jobs(project.run("--until", "prepare")) == {"fetch_folder": 1, "prepare": 1}
    project.configure(s=study | {"data": {"git": str(origin), "commit": commit[::-1]}})
    assert "give its folder as `data`" in project.run("--until", "prepare", succeeds=False)


def test_a_model_that_the_hub_does_not_give_is_named(project, server, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", server)
    planted().to_csv(project.folder / "texts.csv", index=False)
    printed = project.configure(s=STUDY | {"model": "nobody/nothing"}).run(succeeds=False)
    assert "nobody/nothing is not a folder, and the hub did not give it" in printed
    assert "give its folder as `model`" in printed and "prepare" not in jobs(printed)
