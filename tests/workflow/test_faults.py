import os
import signal
import time
from pathlib import Path

import numpy as np
import pytest

from projects import QUICK, Project, jobs, wait_for

KILLS = int(os.environ.get("KILLS", "3"))
STUDY = QUICK | {"methods": ["tree_shap", "permutation"], "metrics": ["stability", "deletion_auc"]}
WAITING = """
import os, pathlib, time
def waiting(case):
    pathlib.Path("waiting").write_text(str(os.getpid()))
    while pathlib.Path("hold").exists():
        time.sleep(0.05)
    return [1, 2, 3, 4]
"""


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("undisturbed")).configure(s=STUDY)
    return jobs(project.run()), project.results()


@pytest.mark.parametrize("seed", range(KILLS))
def test_after_a_kill_a_second_run_keeps_finished_work_and_ends_the_same(
    project, undisturbed, seed
):
    every, expected = undisturbed
    rng, run = np.random.default_rng(seed), project.configure(s=STUDY).start()
    log, after = project.folder / "run.log", rng.integers(every.total() - 1)
    wait_for(lambda: "Job stats" in log.read_text() and jobs(log.read_text()).total() >= after)
    time.sleep(rng.random() / 2)
    (os.killpg if seed % 2 else os.kill)(run.pid, signal.SIGKILL)
    run.wait()
    assert jobs(project.run()) + jobs(log.read_text()) <= every
    assert project.results() == expected


def test_a_second_run_is_refused_and_a_job_that_outlives_its_run_ends(project):
    project.write("mine.py", WAITING).write("hold", "")
    run = project.configure(s=QUICK | {"methods": ["mine.py:waiting"]}).start()
    note = project.folder / "waiting"
    orphan = int(wait_for(lambda: note.exists() and note.read_text()))
    assert "Another run is at work" in project.run(succeeds=False)
    run.kill()
    run.wait()
    project.configure(s=QUICK | {"methods": [{"name": "tree_shap", "as": "waiting"}]}).run()
    status = Path(f"/proc/{orphan}/stat")
    assert not status.exists() or status.read_text().split()[2] == "Z"
    assert project.result("s/importance.csv").query("rank == 1").feature.unique().tolist() == [
        "strong"
    ]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))", "File too large"),
    ],
    ids=["a fault", "a full disk"],
)
def test_a_failing_method_costs_no_other_work_and_leaves_no_verdict(project, body, reason):
    project.configure(s=QUICK).run()
    project.write(
        "mine.py",
        f"import resource\ndef bad(case):\n    {body}\n    return case.rows().x[:, [0] * 4]",
    )
    project.configure(s=QUICK | {"methods": ["mine.py:bad", "tree_shap", "drop_zero"]})
    printed = project.run("--cores", "1", succeeds=False)
    assert "explain bad" in printed.splitlines()[-1] and reason in printed.splitlines()[-1]
    assert jobs(printed) == {"explain": 1}
    assert not project.contents("s/work/attributions/bad/*") | project.contents(
        "s/explanations/bad/*"
    )
    assert not project.contents("s/verdict.json") and not project.contents("s/report.html")
    assert "explain" not in jobs(
        project.configure(s=QUICK | {"methods": ["tree_shap", "drop_zero"]}).run()
    )


def test_a_job_computes_on_no_more_threads_than_it_was_given(project):
    count = "len(psutil.Process().threads()) - 1"  # The other one only watches for a later run.
    project.write(
        "mine.py",
        f"import numpy, psutil\ndef threads(case):\n    numpy.ones((500, 500)) @ numpy.ones((500, "
        f"500))\n    case.evaluator.predict(case.split.train.x)\n    return [{count}] * 4",
    )
    project.configure(s=QUICK | {"methods": ["mine.py:threads"]}).run(
        "config.yaml", "results/s/importance.csv", "--cores", "2", "--set-threads", "explain=1"
    )
    assert set(project.result("s/importance.csv").value) == {1}
