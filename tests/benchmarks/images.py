"""Six CAM methods and their prediction changes."""

import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.tables import SCRATCH, run_workflow
from benchmarks.timing import Comparison, by_turns, run_process
from xai_audit.models.downloads import fetch_from_hub
from xai_audit.plan.spec import JOB_VARIABLES

RESNET, VIT = "timm/resnet50.tv_in1k", "timm/vit_tiny_patch16_224.augreg_in21k_ft_in1k"
SAMPLE = 40


@cache
def photographs(data):
    if data:
        return data / "images" / "imagenet"
    folder = Path(tempfile.mkdtemp(dir=SCRATCH.name))
    rng = np.random.default_rng(0)
    for number in range(100):
        Image.fromarray(rng.integers(256, size=(9, 12, 3), dtype=np.uint8)).resize((500, 375)).save(
            folder / f"{number}.jpg"
        )
    (folder / "labels.csv").write_text(
        "file,label\n" + "".join(f"{n}.jpg,{n}\n" for n in range(100))
    )
    return folder


def _agreement(ours, theirs):
    gap = np.delete(np.abs(ours - theirs), 1, axis=1).max()
    return f"changes within {gap:.0e} points, but for EigenCAM's"


def cams(data):
    for name in (RESNET, VIT):
        yield _cams(photographs(data), name)


def _cams(folder, name):
    fetch_from_hub(name, weights := Path(tempfile.mkdtemp(dir=SCRATCH.name), "model"))

    def side(which, *variables):
        output = weights.with_name(f"{which}.npz")
        script = [
            sys.executable,
            "-m",
            "benchmarks.cam_side",
            which,
            folder,
            weights,
            SAMPLE,
            output,
        ]
        run_process(["env", *variables, *script])
        return float(np.load(output)["seconds"]), np.load(output)["changes"]

    peer, expected = side("theirs")
    seconds, found = side("ours", *JOB_VARIABLES)
    work = f"Six maps and changes, {SAMPLE} images, {name.split('/')[1].split('.')[0]}"
    return Comparison(work, "pytorch-grad-cam", peer, seconds, _agreement(found, expected))


def image_command(data):
    from benchmarks import plain_cam

    folder = photographs(data)
    output = Path(SCRATCH.name, "changes.npy")
    study = {
        "kind": "image",
        "data": str(folder),
        "model": RESNET,
        "methods": list(plain_cam.METHODS),
    }
    (peer, _), (seconds, (results, _)) = by_turns(
        lambda: run_process([sys.executable, plain_cam.__file__, folder, RESNET, output]),
        lambda: run_workflow(study | {"metrics": ["stability", "consistency"]}),
        rounds=1,
    )
    table = pd.read_csv(results / "prediction_change.csv").pivot_table("value", "image", "method")
    found = table.loc[[path.name for path in plain_cam.labelled(folder)[0]], study["methods"]]
    check = _agreement(found.to_numpy(), np.load(output))
    yield Comparison(
        f"{len(found)} images on ResNet50, whole command", "pytorch-grad-cam", peer, seconds, check
    )


BENCHMARKS = [cams, image_command]
