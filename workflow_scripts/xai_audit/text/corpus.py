"""Reading a corpus of texts in parts: a table whose columns are the parts, or Java sources."""

from dataclasses import dataclass
from pathlib import Path

from xai_audit.readers.cells import check_filled, read_cells
from xai_audit.readers.header import Dialect, is_unnamed, read_header
from xai_audit.readers.text import open_text
from xai_audit.support.errors import InputError, count, listing
from xai_audit.support.progress import Progress

LARGEST_SOURCE_BYTES = 5_000_000


@dataclass(frozen=True)
class Corpus:
    parts: list[str]
    texts: list[list[str]]
    """By row and part."""
    labels: list[str]
    ids: list[str] | list[int]
    essences: list[str]
    """Per row, the text by which its near-copies are found."""
    families: list[str]
    """Rows of one family belong together, however unlike. An empty name is no family."""
    notes: list[str]


def read_text_table(path: Path, target: str, ignore: list[str], encoding: str | None) -> Corpus:
    names = read_header(path, Dialect(encoding), [target], ignore).names
    kept = [name for name in names if name not in ignore]
    frame = read_cells(path, Dialect(encoding), [target], ignore=ignore, verbatim=kept)
    parts = [name for name in kept if name != target and not is_unnamed(name)]
    if len(parts) < 2:
        raise InputError(
            f"{path} has {count(len(parts), 'column')} besides {target!r}, but `by: parts` takes "
            "at least 2."
        )
    check_filled(frame, [target], "a label. Add one, or drop the row")
    texts = frame[parts].fillna("").to_numpy().tolist()
    essences = list(map(" ".join, texts))
    rows = len(frame)
    return Corpus(parts, texts, frame[target].tolist(), [*range(rows)], essences, [""] * rows, [])


def read_java(
    folder: Path, keep_leaks: bool, juliet_cwes: list[int], rare_share: float, encoding: str | None
) -> Corpus:
    from xai_audit.text.java.layouts import layout_of
    from xai_audit.text.java.leaks import Leaks
    from xai_audit.text.java.parts import PARTS, parts_of, pieces_of

    layout = layout_of(folder, juliet_cwes, rare_share)
    leaks = Leaks(keep_leaks, layout.benchmark)
    texts = []
    essences = []
    progress = Progress(len(layout.labels), "files")
    for path in layout.labels:
        if path.stat().st_size > LARGEST_SOURCE_BYTES:
            raise InputError(f"{path} is larger than {LARGEST_SOURCE_BYTES:,} bytes. Move it away.")
        with open_text(path, encoding) as file:
            pieces = pieces_of(file.read(), str(path))
        texts.append(parts_of(pieces, leaks))
        # Copies are found without the leaks, so that both settings get the same split.
        clean = parts_of(pieces, Leaks(False, layout.benchmark)) if keep_leaks else texts[-1]
        essences.append(clean[PARTS.index("code")])
        progress.advance()
    removed = listing(f"{name} ({times:,})" for name, times in leaks.removed.items())
    kept = " All other leaks were kept." if keep_leaks else ""
    return Corpus(
        PARTS,
        texts,
        list(layout.labels.values()),
        [path.relative_to(folder).as_posix() for path in layout.labels],
        essences,
        [layout.families.get(path, "") for path in layout.labels],
        [*layout.notes, f"Leaks of the label removed: {removed or 'none'}.{kept}"],
    )
