import json

import numpy as np
import torch

from networks import patch_finder, write_planted
from projects import jobs

BUILD = """
import torch
from torch import nn
def build():
    net = nn.Sequential(nn.Conv2d(3, 8, 4, 4), nn.ReLU(),
        nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, 2))
    net.load_state_dict(torch.load("weights.pt"))
    return net
"""
STUDY = {"kind": "image", "data": "photos", "model": "mine.py:build", "size": 32}


def prepared(project, count):
    write_planted(project.folder / "photos", count)
    torch.save(patch_finder().state_dict(), project.folder / "weights.pt")
    (project.folder / "mine.py").write_text(BUILD)
    return project


def test_from_photographs_to_a_verdict(project):
    prepared(project, 24).configure(s=STUDY | {"judge_images": 16}).run()
    changes = project.result("s/prediction_change.csv")
    assert list(changes) == ["image", "method", "value"] and len(changes) == 24 * 16
    assert np.load(project.folder / "results/s/maps/1.npz")["maps"].shape == (24, 8, 8, 8)
    verdict = json.loads((project.folder / "results/s/verdict.json").read_text())
    assert verdict["task"] is None and verdict["clones"][0][:1] == ["grad_cam"]
    assert verdict["rows"] == verdict["model"] and verdict["rows"]["beats_chance"]
    assert verdict["rows"]["leader"] not in verdict["caveats"]
    scores = project.result("s/scores.csv").pivot_table("value", "method", "metric")
    assert scores.row_fidelity["grad_cam"] > 30 > 0 > scores.row_fidelity["centre_blob"]
    assert scores.randomisation["grad_cam"] < 0.8 < scores.randomisation["centre_blob"]
    page = (project.folder / "results/s/report.html").read_text()
    assert page.count('class="exhibit"') == 6 and "100.0% of these images, against 50.0%" in page


def test_a_corrupt_image_and_an_unknown_label_are_named_before_the_long_work(project):
    prepared(project, 4).configure(
        s=STUDY | {"classes": ["a_red", "green"], "metrics": [], "methods": ["grad_cam"]}
    )
    (broken := project.folder / "photos/a_red/broken.png").write_text("no image")
    printed = project.run(succeeds=False)
    assert "broken.png is corrupt" in printed.splitlines()[-1] and not jobs(printed)
    broken.unlink()
    assert "The label 'b_blue' is not among the model's classes" in project.run(succeeds=False)
