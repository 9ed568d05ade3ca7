"""Huang's third case study with pytorch-grad-cam as its README shows, in batches.

Usage: python plain_cam.py FOLDER MODEL OUTPUT
"""

import csv
import sys
from pathlib import Path

import numpy as np
import pytorch_grad_cam as cams
import timm
import torch
from PIL import Image, ImageOps
from pytorch_grad_cam.utils.model_targets import ClassifierOutputTarget

BATCH = 8
METHODS = {
    "grad_cam": cams.GradCAM,
    "eigen_cam": cams.EigenCAM,
    "grad_cam_plus_plus": cams.GradCAMPlusPlus,
    "grad_cam_elementwise": cams.GradCAMElementWise,
    "xgrad_cam": cams.XGradCAM,
    "hires_cam": cams.HiResCAM,
}


def changes(model, paths, labels):
    """By image and method."""
    *steps, normalise = timm.data.create_transform(
        **timm.data.resolve_model_data_config(model)
    ).transforms
    layer, reshape = (
        (model.layer4, None) if hasattr(model, "layer4") else (model.blocks[-1].norm1, _tokens)
    )
    found = []
    for start in range(0, len(paths), BATCH):
        images = [
            ImageOps.exif_transpose(Image.open(p)).convert("RGB")
            for p in paths[start : start + BATCH]
        ]
        for step in steps:
            images = list(map(step, images))
        raw = torch.stack(images)
        classes = labels[start : start + BATCH]
        columns = []
        with torch.no_grad():
            before = model(normalise(raw))[range(len(raw)), classes]
        for method in METHODS.values():
            with method(model, [layer], reshape) as cam:
                maps = cam(normalise(raw), list(map(ClassifierOutputTarget, classes)))
            with torch.no_grad():
                after = model(normalise(raw * torch.from_numpy(maps)[:, None]))
            columns.append(100 * (after[range(len(raw)), classes] / before - 1).abs())
        found.append(np.column_stack(columns))
    return np.vstack(found)


def _tokens(tensor):
    return cams.utils.reshape_transforms.vit_reshape_transform(tensor)


def labelled(folder):
    with Path(folder, "labels.csv").open() as file:
        rows = list(csv.DictReader(file))
    return [Path(folder, row["file"]) for row in rows], [int(row["label"]) for row in rows]


if __name__ == "__main__":
    folder, name, output = sys.argv[1:]
    np.save(
        output,
        changes(timm.create_model(f"hf-hub:{name}", pretrained=True).eval(), *labelled(folder)),
    )
