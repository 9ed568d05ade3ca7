"""One side of the CAM benchmark, in a process of its own. The time leaves out loading the model.

Usage: python -m benchmarks.cam_side SIDE FOLDER WEIGHTS IMAGES OUTPUT
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import plain_cam
from benchmarks.timing import CORES
from xai_audit import pipeline
from xai_audit.common.options import ExplainOptions
from xai_audit.config.catalogue import choose_method
from xai_audit.config.root import read_study
from xai_audit.image.sources import load_classifier

side, folder, weights, size, output = sys.argv[1:]
paths, labels = (some[: int(size)] for some in plain_cam.labelled(folder))
if side == "ours":
    study = read_study({"kind": "image", "data": folder, "model": weights})
    shard = pipeline.train(study, pipeline.prepare(study).data, "1").shard
    shard = replace(shard, trainings=[[path.name for path in paths]])
    # Loads the network.
    shard.models[paths[0].name].loaded  # noqa: B018
    started = time.perf_counter()
    methods = list(map(choose_method, plain_cam.METHODS))
    attributions = pipeline.explain(shard, methods, ExplainOptions(), CORES)
    changes = np.reshape([attribution.change for attribution in attributions], (len(paths), -1))
else:
    classifier = load_classifier({}, Path(weights))
    started = time.perf_counter()
    changes = plain_cam.changes(classifier.module.eval(), paths, labels)
np.savez(output, changes=changes, seconds=time.perf_counter() - started)
