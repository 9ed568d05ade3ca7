"""Six CAM methods and their prediction changes."""

import sys
from functools import cache

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.runs import new_folder, run_study
from benchmarks.timing import Comparison, by_turns, run_process
from xai_audit.image.road import impute
from xai_audit.image.views import smooth_noise
from xai_audit.networks.downloads import fetch_from_hub

RESNET, VIT = "timm/resnet50.tv_in1k", "timm/vit_tiny_patch16_224.augreg_in21k_ft_in1k"
SAMPLE = 40
# As in a job, which spreads whole images over its threads.
JOB_VARIABLES = [f"{library}_NUM_THREADS=1" for library in ("OMP", "OPENBLAS", "MKL")]


@cache
def photographs(data):
    return data / "images" / "imagenet" if data else generated(100)


def generated(count):
    folder = new_folder()
    rng = np.random.default_rng(0)
    for number in range(count):
        blotches = Image.fromarray(rng.integers(256, size=(9, 12, 3), dtype=np.uint8))
        blotches.resize((500, 375)).save(folder / f"{number}.jpg")
    lines = "".join(f"{number}.jpg,{number % 1000}\n" for number in range(count))
    (folder / "labels.csv").write_text(f"file,label\n{lines}")
    return folder


def _agreement(ours, theirs):
    gap = np.delete(np.abs(ours - theirs), 1, axis=1).max()
    return f"changes within {gap:.0e} points, but for EigenCAM's"


def cams(data):
    for name in (RESNET, VIT):
        yield _cams(photographs(data), name)


def _cams(folder, name):
    fetch_from_hub(name, weights := new_folder() / "model")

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
    output = new_folder() / "changes.npy"
    study = {
        "kind": "image",
        "data": str(folder),
        "model": RESNET,
        "methods": list(plain_cam.METHODS),
    }
    (peer, _), (seconds, run) = by_turns(
        lambda: run_process([sys.executable, plain_cam.__file__, folder, RESNET, output]),
        lambda: run_study(study | {"metrics": ["stability", "consistency"]}),
        rounds=1,
    )
    table = pd.read_csv(run.results / "prediction_change.csv").pivot_table(
        "value", "image", "method"
    )
    found = table.loc[[path.name for path in plain_cam.labelled(folder)[0]], study["methods"]]
    check = _agreement(found.to_numpy(), np.load(output))
    yield Comparison(
        f"{len(found)} images on ResNet50, whole command", "pytorch-grad-cam", peer, seconds, check
    )


def road(data):
    import torch
    from pytorch_grad_cam.metrics.road import NoisyLinearImputer

    photograph = Image.open(min(photographs(data).glob("*.jp*"))).convert("RGB").resize((224, 224))
    pixels = np.moveaxis(np.asarray(photograph, dtype=np.float32) / 255, 2, 0)
    heat = smooth_noise((224, 224), np.random.default_rng(0))
    masks = [heat < np.quantile(heat, area) for area in (0.2, 0.4, 0.6, 0.8)]
    imputer = NoisyLinearImputer(noise=0)
    (theirs, expected), (ours, found) = by_turns(
        lambda: [imputer(torch.tensor(pixels), torch.tensor(~mask).float()) for mask in masks],
        lambda: [impute(pixels, mask) for mask in masks],
    )
    check = f"pixels within {np.abs(np.subtract(found, np.array(expected))).max():.0e}"
    yield Comparison("ROAD's imputation at four areas", "pytorch-grad-cam", theirs, ours, check)


BENCHMARKS = {"road": road, "cams": cams, "image_command": image_command}
