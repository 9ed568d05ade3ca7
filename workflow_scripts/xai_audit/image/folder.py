"""Which files of a folder are a study's images, and the label of each. No image is opened."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from unicodedata import normalize

from xai_audit.common.results import Overview
from xai_audit.image.views import ImageList
from xai_audit.support.digests import sha256, visible_files
from xai_audit.support.errors import InputError, listing, suggestion

SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".webp", ".tif", ".tiff"),
    *(".bmp", ".gif", ".ppm", ".pgm", ".avif"),
)
LABELS = "labels.csv"
_LITTER = ("thumbs.db", "desktop.ini", LABELS)


@dataclass(frozen=True)
class Listing:
    images: ImageList
    available: int
    notes: list[str]
    files: list[str]
    """The names of all images."""

    @property
    def overview(self) -> Overview:
        size = len(self.images.names)
        labels = self.images.all_labels
        sampled = f"{size:,}"
        if size < self.available:
            sampled = f"A sample of {size:,}, from {self.available:,}"
        explained = f"The label, of which there are {len(labels):,}"
        facts = {
            "Images": f"{sampled}. Each is a data set. The same images are explained and judge.",
            "Explained class": explained if labels else "The predicted one",
        }
        return Overview([], facts, self.notes)


def list_images(
    folder: Path, seed: int, most: int | None, labelled: bool = True, encoding: str | None = None
) -> Listing:
    if not folder.exists():
        raise InputError(f"the folder {folder} does not exist.")
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    files = [name for name in visible_files(folder) if not name.startswith("__MACOSX/")]
    names = [name for name in files if name.lower().endswith(SUFFIXES)]
    if not names:
        raise InputError(f"{folder} holds no image: no file ends in {listing(SUFFIXES)}.")
    others = sorted(
        n for n in set(files) - set(names) if PurePosixPath(n).name.lower() not in _LITTER
    )
    notes = [f"Passed over, as not images: {listing(others, 5)}."] if others else []
    table = next((folder / name for name in files if name.lower() == LABELS), None)
    labels = None
    if labelled:
        labels = _from_table(table, names, encoding) if table else _from_folders(folder, names)
    if labels and (unlisted := [name for name in names if name not in labels]):
        notes.append(f"Passed over, as {LABELS} does not list them: {listing(unlisted, 3)}.")
    return sampled(str(folder), names, labels, seed, most, notes)


def sampled(
    folder: str,
    names: list[str],
    labels: dict[str, str] | None,
    seed: int,
    most: int | None,
    notes: list[str],
) -> Listing:
    # By name, so that one more file changes the sample by one file at most.
    order = sorted(labels or names, key=lambda name: sha256(f"{seed} {name}"))
    own = [labels[name] for name in order[:most]] if labels else None
    return Listing(
        ImageList(folder, order[:most], own, sorted(set((labels or {}).values()))),
        len(order),
        notes,
        names,
    )


def _from_folders(folder: Path, names: list[str]) -> dict[str, str] | None:
    loose = [name for name in names if "/" not in name]
    if len(loose) == len(names):
        return None
    if loose:
        raise InputError(
            f"{folder / loose[0]} has no label, though other images are in class folders. Move it "
            "into one, or set `labels: false`."
        )
    return {name: name.partition("/")[0] for name in names}


def finder(names: list[str]) -> Callable[[str, str], str]:
    """From a file's name in a table, and its place there, to the image. It may be named without
    its folder or suffix, or in another case, where that is clear."""
    spellings = [(key, name) for name in names for key in {*_spellings(name)}]
    times, exact = Counter(key for key, _ in spellings), set(names)
    meant = {key: name for key, name in spellings if times[key] == 1}

    def find(file: str, place: str) -> str:
        if name := file if file in exact else meant.get(_spellings(file)[0]):
            return name
        raise InputError(
            f"{place}: no single image is named {file!r}. {suggestion(file, names[:2000])}"
        )

    return find


def _from_table(path: Path, names: list[str], encoding: str | None) -> dict[str, str]:
    from xai_audit.readers.cells import rows_of

    find, labels = finder(names), dict[str, str]()
    for place, (file, label) in rows_of(path, ["file", "label"], encoding):
        name = find(file, place)
        label = label.removesuffix(".0") if label.removesuffix(".0").isdecimal() else label
        if labels.setdefault(name, label) != label:
            raise InputError(f"{place}: a second label for {file!r}.")
    return labels


def _spellings(name: str) -> tuple[str, ...]:
    whole = normalize("NFC", name).casefold().replace("\\", "/").removeprefix("./")
    last = whole.rpartition("/")[2]
    return whole, last, whole.rpartition(".")[0], last.rpartition(".")[0]
