"""What comes with the images from elsewhere: maps, boxes and masks."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path, PurePosixPath

import numpy as np
from PIL import Image

from xai_audit.image.files import read_image
from xai_audit.image.folder import SUFFIXES, finder
from xai_audit.image.views import ImageList, as_map, resized
from xai_audit.support.arrays import Array
from xai_audit.support.errors import InputError

SIDES = ["left", "top", "right", "bottom"]


def read_map(folder: Path, name: str, images: ImageList) -> Array:
    if not folder.is_dir():
        raise InputError(f"{folder} must be a folder with a .npy file for each image.")
    if (file := _beside(folder, name, (".npy",), images)) is None:
        raise InputError(f"The map {folder / PurePosixPath(name).stem}.npy of {name} is missing.")
    try:
        return as_map(np.load(file), f"The map {file}")
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"The map {file} is empty, or not an array from numpy.save.") from error


def read_boxes(path: Path, names: list[str], encoding: str | None) -> dict[str, Array | str]:
    """`names` are those of all images, also outside the sample."""
    from xai_audit.readers.cells import read_columns
    from xai_audit.readers.header import Dialect
    from xai_audit.readers.places import place

    frame = read_columns(path, Dialect(encoding), ["file"], SIDES)
    find, boxes = finder(names), defaultdict(list)
    for line, file, box in zip(frame.index, frame["file"], frame[SIDES].to_numpy(), strict=True):
        if not (box[2:] > box[:2]).all():
            raise InputError(f"{place(line)}: right must exceed left, and bottom must exceed top.")
        boxes[find(file, place(line))].append(box)
    if frame[SIDES].to_numpy().max() <= 1:
        raise InputError(f"The boxes of {path} must be in pixels, and not in shares of the image.")
    return {name: np.array(own) for name, own in boxes.items()}


def find_masks(folder: Path, images: ImageList) -> dict[str, Array | str]:
    files = {name: _beside(folder, name, SUFFIXES, images) for name in images.names}
    if not any(files.values()):
        raise InputError(f"{folder} holds no mask that is named like an image.")
    return {name: str(file) for name, file in files.items() if file}


def mask_of(marks: Array | str, name: str, size: tuple[int, int]) -> Array:
    """True inside, in an image of this width and height. In a mask, all but black is inside."""
    if isinstance(marks, str):
        if (mask := read_image(Path(marks), behind="black")).size != size:
            raise InputError(
                f"The mask {marks} has the size {mask.size}, but its image has {size}."
            )
        values = np.asarray(mask).max(axis=2)
        # A JPEG's black is not quite black.
        return values > (values.max() // 2 if marks.lower().endswith((".jpg", ".jpeg")) else 0)
    inside = np.zeros(size[::-1], bool)
    for box in marks:
        if (box[:2] >= size).any() or (box[2:] > 1.05 * np.array(size) + 1).any():
            raise InputError(f"A box of {name} lies outside its {size[0]} by {size[1]} pixels.")
        left, top, right, bottom = box.clip(0).round().astype(int)
        inside[top:bottom, left:right] = True
    return inside


def seen_through(transform: Callable[[Image.Image], Array], values: Array) -> Array:
    """Values over a whole image, after the model's resize and crop. A transform takes only 8 bits,
    so it gets pictures of each pixel's row and column, at which the values are then looked up."""

    def through(grey: Array) -> Array:
        picture = Image.fromarray(np.broadcast_to(grey, values.shape).round().astype(np.uint8))
        return 255 * transform(picture.convert("RGB")).mean(axis=0)

    (height, width), coarse = values.shape, resized(values, (256, 256))
    ramps = ((np.arange(size) + 0.5) * 256 / size - 0.5 for size in (height, width))
    down, across = (ramp.clip(0, 255) for ramp in ramps)
    rows, columns = (through(r).round().astype(int).clip(0, 255) for r in (down[:, None], across))
    # Padding is the same under black and white.
    return coarse[rows, columns] * (through(np.array(255)) - through(np.array(0)) > 127)


def _beside(folder: Path, name: str, suffixes: tuple[str, ...], images: ImageList) -> Path | None:
    """Under the image's own subfolder, or else by its stem alone."""
    own = PurePosixPath(name)
    for base in dict.fromkeys([name, str(own.with_suffix("")), own.stem]):
        files = (folder / f"{base}{ending}" for s in suffixes for ending in (s, s.upper()))
        if file := next(filter(Path.is_file, files), None):
            twins = (n for n in images.names if n != name and own.stem in n)
            for twin in map(PurePosixPath, twins):
                if base in (str(twin.with_suffix("")), twin.stem):
                    raise InputError(
                        f"{file} could belong to {name} or to {twin}. Name it {name}{file.suffix}."
                    )
            return file
    return None
