"""Generated tables of shapes that stress different parts of the workflow."""

from dataclasses import dataclass

import joblib
import numpy as np
import pandas as pd

# A kernel machine behind a service: 2 ms a call, and a few microseconds a row.
BLACK_BOX = """
import time
import numpy as np

rng = np.random.default_rng(0)
CENTRES, WEIGHTS = rng.normal(size=(2000, {columns})), rng.normal(size=2000)
SCALES = 0.8 ** np.arange({columns})

def predict(frame):
    time.sleep(0.002)
    x, centres = frame.to_numpy(float) * SCALES, CENTRES * SCALES
    blocks = np.array_split(x, len(x) // 200 + 1)
    squares = (centres**2).sum(axis=1)
    gaps = (squares + (b**2).sum(axis=1)[:, None] - 2 * b @ centres.T for b in blocks)
    margins = [np.exp(-gap / 2) @ WEIGHTS for gap in gaps]
    return 1 / (1 + np.exp(-np.concatenate(margins) / 10))
"""


@dataclass(frozen=True)
class Shape:
    rows: int
    columns: int
    # 0 is regression.
    classes: int = 2
    levels: tuple = ()
    model: str = "xgboost"


SHAPES = {
    "small": Shape(500, 10),
    "usual": Shape(20_000, 20),
    "long": Shape(1_000_000, 20),
    "wide": Shape(5_000, 500),
    "classes": Shape(10_000, 20, classes=20),
    "levels": Shape(20_000, 12, classes=0, levels=(30, 200, 1000)),
    "black_box": Shape(5_000, 15, model="black_box"),
    "forest": Shape(10_000, 20, model="forest"),
}


def table_of(shape, seed=0):
    """Correlated columns of falling weight, some of them counts, with one interaction."""
    rng = np.random.default_rng(seed)
    outputs = shape.classes if shape.classes > 2 else 1
    recipe = np.random.default_rng(shape.columns)
    x = rng.normal(size=(shape.rows, shape.columns))
    x[:, 1:] += 0.5 * x[:, :-1] * (recipe.random(shape.columns - 1) < 0.3)
    weights = recipe.normal(size=(shape.columns, outputs))
    signal = np.tanh(x) @ (2 * weights / np.arange(1, shape.columns + 1)[:, None] ** 0.7)
    signal[:, 0] += x[:, 0] * x[:, 1]
    x[:, 2::4] = np.floor(np.exp(x[:, 2::4]))
    frame = pd.DataFrame(x.round(4)).add_prefix("x")
    for count in shape.levels:
        codes = (count * rng.random(shape.rows) ** 2).astype(int)
        frame[f"of{count}"] = np.char.add("level", codes.astype(str))
        signal += recipe.normal(size=(count, outputs))[codes] / 2
    signal += rng.normal(size=signal.shape) / 2
    if shape.classes > 2:
        return frame.assign(y=np.char.add("class", signal.argmax(axis=1).astype(str)))
    return frame.assign(y=(signal[:, 0] > 0).astype(int) if shape.classes else signal[:, 0])


def write_study(shape, folder):
    """Write the table and any model into the folder, and give the study that reads them."""
    frame = table_of(shape)
    study = {"data": str(folder / "table.csv"), "target": "y"}
    if shape.model == "forest":
        from sklearn.ensemble import RandomForestClassifier

        other = table_of(shape, seed=1)
        forest = RandomForestClassifier(random_state=0, n_jobs=-1)
        joblib.dump(forest.fit(other.drop(columns="y"), other.y), folder / "forest.joblib")
        study["model"] = str(folder / "forest.joblib")
    elif shape.model == "black_box":
        (folder / "service.py").write_text(source := BLACK_BOX.format(columns=shape.columns))
        exec(source, service := {})
        chances = service["predict"](frame.drop(columns="y"))
        frame["y"] = (np.random.default_rng(0).random(len(frame)) < chances).astype(int)
        study["model"] = f"{folder / 'service.py'}:predict"
    frame.to_csv(study["data"], index=False)
    return study
