"""What a run prints, and the warm process in which its jobs start."""

import fcntl
import os
import pty
import struct
import subprocess
import termios
from contextlib import suppress

from projects import BIN, QUICK

JUDGED = QUICK | {"metrics": ["row_fidelity"]}
NOTES = """
import os
diary = open(os.environ["DIARY"], "a")
def noted(case):
    diary.write(f"{case.split.name}\\n")
    if os.environ.get("CRASH"):
        os.kill(os.getpid(), 9)
    return range(len(case.schema.features))
"""


def test_a_run_ends_in_its_verdict_and_keeps_snakemakes_output_in_a_log(project):
    project.configure(s=JUDGED | {"thresholds": {"row_fidelity": 200}})
    lines = project.call("xai-audit", "run", "--check", succeeds=3).splitlines()
    assert len(lines) <= 40 and not any("jobid" in line for line in lines)
    assert any("tree_shap is best, but misses your threshold" in line for line in lines)
    assert lines[-2] == f"Report: {project.folder}/results/s/report.html"
    assert lines[-1].startswith("The check failed.")
    assert all(
        "Finished jobid" in log.read_text() for log in project.folder.glob(".snakemake/log/*")
    )
    assert lines[-2] in project.call("xai-audit", "run").splitlines()
    project.call("xai-audit", "run", "--check", "-Rexplain", succeeds=3)
    partly = project.call("xai-audit", "run", "--check", "--until", "prepare", succeeds=1)
    assert "needs a whole run" in partly and "tree_shap" not in partly
    assert "Nothing to be done" in project.call("xai-audit", "run", "--dry-run")


def test_a_terminal_gets_one_line_that_is_drawn_again(project):
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 120, 0, 0))
    command, shown = [BIN / "xai-audit", "run"], b""
    with subprocess.Popen(command, cwd=project.configure(s=JUDGED).folder, stderr=terminal):
        os.close(terminal)
        with suppress(OSError):
            while some := os.read(screen, 4096):
                shown += some
    progress, _, verdict = shown.decode().partition("\n")
    assert "% |" in progress and " left; s: " in progress and "Trust tree_shap" in verdict


def test_a_failure_is_its_cause_last_and_a_users_open_file_is_written(project, monkeypatch):
    project.write("mine.py", NOTES).configure(s=QUICK | {"methods": ["mine.py:noted"]})
    monkeypatch.setenv("DIARY", str(diary := project.folder / "diary"))
    project.call("xai-audit", "run")
    assert diary.read_text().split() == ["fold1", "fold2", "fold3"]
    monkeypatch.setenv("CRASH", "1")
    killed = project.call("xai-audit", "run", "--forcerun", "explain", succeeds=False).splitlines()
    assert len(killed) <= 40 and "explain" in killed[-1] and "killed" in killed[-1]
    wrong = project.call("xai-audit", "run", "--no-such-option", succeeds=False).splitlines()
    assert len(wrong) <= 40 and "unrecognized arguments: --no-such-option" in wrong[-1]
