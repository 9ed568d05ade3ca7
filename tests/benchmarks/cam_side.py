"""One side of the CAM benchmark, in a process of its own. The time leaves out loading the model.

Usage: python -m benchmarks.cam_side SIDE FOLDER WEIGHTS IMAGES OUTPUT
"""

import sys
import time
from pathlib import Path

import numpy as np
from xai_audit.methods._image_pass import Mapper

from benchmarks import plain_cam
from benchmarks.timing import CORES
from xai_audit.config.catalogue import built_in_methods
from xai_audit.image.network import Network
from xai_audit.image.sources import load_classifier
from xai_audit.image.views import Memo

side, folder, weights, size, output = sys.argv[1:]
paths, labels = (some[: int(size)] for some in plain_cam.labelled(folder))
classifier = load_classifier({}, Path(weights))
started = time.perf_counter()
if side == "ours":
    methods = {name: built_in_methods()[name].function for name in plain_cam.METHODS}
    mapper = Mapper(Network(classifier), Path(folder), methods, threads=CORES)
    changes = [
        image.changes for image in mapper.explain([p.name for p in paths], labels, Memo())[0]
    ]
else:
    changes = plain_cam.changes(classifier.module.eval(), paths, labels)
np.savez(output, changes=changes, seconds=time.perf_counter() - started)
