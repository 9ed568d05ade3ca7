import pytest
import torch

import slurm
from networks import patch_finder, write_planted
from papers import records, write_records
from projects import Project, wait_for

pytestmark = pytest.mark.skipif(bool(slurm.why_not()), reason=slurm.why_not() or "")
OPTIONS = (
    "--slurm",
    "--slurm-init-seconds-before-status-checks",
    "1",
    "--seconds-between-status-checks",
    "1",
)
RANKER = """
import pathlib, sys, time
def score(query, papers):
    while "explain" in sys.argv and pathlib.Path("ho" + "ld").exists():
        pathlib.Path("wait" + "ing").touch()
        time.sleep(0.1)
    return [len(str(paper)) + str(paper).count(query[:3]) for paper in papers]
"""


def prepared(folder):
    project = Project(folder).write("ranker.py", RANKER)
    write_records(
        folder / "papers.jsonl",
        [r | {"categories": [f"s{n % 4}"]} for n, r in enumerate(records(80))],
    )
    write_planted(folder / "photos", 4)
    torch.save(patch_finder(), folder / "network.pt")
    project.write(
        "network.py",
        "import torch\ndef build(): return torch.load('network.pt', weights_only=False)",
    )
    papers = {
        "kind": "ranking",
        "data": "papers.jsonl",
        "model": "ranker.py:score",
        "methods": ["ale", "permutation"],
    }
    project.configure(
        papers=papers
        | {"queries": {f"s{n}": "automata" for n in range(4)}, "metrics": ["stability"]},
        photos={
            "kind": "image",
            "data": "photos",
            "model": "network.py:build",
            "size": 32,
            "methods": ["grad_cam", "random"],
            "metrics": [],
        },
    )
    with (folder / "config.yaml").open("a") as config:
        config.write("slurm: {partition: plain, gpu_partition: graphics}\n")
    return project


def test_a_cluster_gives_the_local_results_after_a_kill_and_a_cancelled_job(tmp_path):
    local, project = prepared(tmp_path / "local"), prepared(tmp_path / "cluster").write("hold", "")
    local.run()
    waiting = project.folder / "waiting"

    def held_job(other_than=None):
        def running():
            listed = slurm.ask(inside, "squeue", "-h", "-t", "RUNNING", "-o", "%i %k").splitlines()
            numbers = [line.split()[0] for line in listed if "subsets" in line]
            return [] if other_than in numbers else numbers

        wait_for(running, 200)
        waiting.unlink(missing_ok=True)
        wait_for(waiting.exists, 200)
        return running()[0]

    with slurm.cluster() as inside:
        run = project.start(*OPTIONS, inside=inside)
        try:
            orphan = held_job()
        finally:
            run.kill()
            run.wait()
        run = project.start(*OPTIONS, inside=inside)
        try:
            slurm.ask(inside, "scancel", cancelled := held_job(other_than=orphan))
            (project.folder / "hold").unlink()
            assert run.wait(400) == 0, (project.folder / "run.log").read_text()[-3000:]
        finally:
            run.kill()
        table = [
            line.split("|")
            for line in slurm.ask(
                inside, "squeue", "-h", "-t", "all", "-o", "%i|%T|%P|%k"
            ).splitlines()
        ]
    assert project.results() == local.results()
    states = {number: state for number, state, _, _ in table}
    assert states[orphan] == states[cancelled] == "CANCELLED"
    assert all(
        (partition == "graphics") == ("explain" in what and "photos" in what)
        and partition != "other"
        for _, _, partition, what in table
    )
    finished = [what for _, state, _, what in table if state == "COMPLETED" and "subsets" in what]
    assert len(finished) == 1


def test_the_manuals_example(project, follow):
    with slurm.cluster() as inside:
        follow("docs/cluster.md", inside)
    assert set(project.result("churn/importance.csv").method) == {"tree_shap"}
    assert set(project.result("inner/importance.csv").method) == {"ale"}
