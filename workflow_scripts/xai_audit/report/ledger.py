"""Which files of a results folder we wrote. No other is ever replaced or deleted."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xai_audit.support.digests import digest_of, sha256, visible_files
from xai_audit.support.errors import InputError, listing
from xai_audit.support.files import write
from xai_audit.support.state import atomically

_TABLES = (
    "scores|scores_by_dataset|standings|top_features|agreement|disputed_rows|drop_curves"
    "|removal_curves|importance|prediction_change|reference|logs/effort"
)
_FIGURES = (
    "importance|effects_[^/]+|prediction_change|stability|consistency|to_most_stable|similarity"
    "|shared_features|(deletion|insertion|drop)_curves|cumulative_auc|single_spearman|ratio_std"
    "|covariance|reference|randomisation(_last_layer)?"
)
_SINCE_THE_FIRST_RELEASE = (
    r"(row_fidelity|subgroups|reasons|words)\.csv|(reasons|logs/record)\.json|rows\.html"
)
STUDY_FILES = (
    rf"{_SINCE_THE_FIRST_RELEASE}|"
    rf"report\.html|verdict\.json|({_TABLES})\.csv|figures/({_FIGURES})\.svg|maps/\d+\.npz"
    r"|explanations/[^/]+/[^/]+/(rows|standard_errors|curves|rules)\.csv"
)
INDEX_FILES = ("index.html", "standings.csv")
_PAGE_TITLE = "· xai-audit</title>".encode()


@dataclass(frozen=True)
class Ledger:
    """A note per file holds its digest, so a file that the user has changed is theirs."""

    folder: Path

    @property
    def exists(self) -> bool:
        return self._notes.is_dir()

    def owns(self, path: Path) -> bool:
        # Another job may be removing it at this very moment.
        with suppress(FileNotFoundError):
            return path.is_file() and digest_of(path) in self._digests(path)
        return False

    def enter(self, path: Path, content: Path) -> None:
        """Before `content` takes the place of `path`, so that a kill leaves either one ours."""
        if content.is_dir():
            for name in visible_files(content):
                self.enter(path / name, content / name)
            return
        digests = [digest_of(content), *self._digests(path)[:1]]
        with atomically(self._note(path)) as note:
            note.write_text(json.dumps(digests))

    def write(self, name: str, value: Any) -> None:
        self.refuse(path for path in [self.folder / name] if path.exists())
        with atomically(self.folder / name) as temporary:
            write(temporary, value)
            self.enter(self.folder / name, temporary)

    def remove(self, paths: Iterable[Path]) -> None:
        """Those that are ours, and the folders that this leaves empty."""
        for path in [path for path in paths if self.owns(path)]:
            path.unlink(missing_ok=True)
            with suppress(OSError):
                for parent in path.relative_to(self.folder).parents[:-1]:
                    (self.folder / parent).rmdir()

    def matching(self, pattern: str) -> Iterator[Path]:
        """The files that are there, and whose names within the folder fit."""
        for name in visible_files(self.folder):
            if re.fullmatch(pattern, name):
                yield self.folder / name

    def claim(self, public: Iterable[Path], private: Iterable[Path] = ()) -> None:
        """Make sure that these files may be replaced. `private` ones have no notes, and are ours
        once the folder is."""
        found = list(public)
        if not self.exists and self._is_from_first_release(found):
            # Beside its index, that release wrote no standings.
            since = (
                _SINCE_THE_FIRST_RELEASE
                + r"|standings\.csv" * (self.folder / "index.html").exists()
            )
            for path in set(found) - set(self.matching(since)):
                self.enter(path, path)
        self.refuse(found if self.exists else [*found, *private])

    def open(self) -> None:
        self._notes.mkdir(parents=True, exist_ok=True)

    def refuse(self, paths: Iterable[Path]) -> None:
        if foreign := [path for path in paths if not self.owns(path)]:
            raise InputError(
                f"xai-audit would replace {listing(foreign, 5)}, which it did not write, or which "
                "changed since. Move that away, or work in another folder."
            )

    def _is_from_first_release(self, found: list[Path]) -> bool:
        """Release 0.1.0 kept no notes. It left its page, or else the first file of its work."""
        if pages := [
            path.read_bytes()[:2000] for path in found if path.name in ("report.html", "index.html")
        ]:
            return all(_PAGE_TITLE in page for page in pages)
        return (self.folder / "work" / "overview.zip").is_file()

    @property
    def _notes(self) -> Path:
        return self.folder / ".written"

    def _note(self, path: Path) -> Path:
        return self._notes / sha256(path.relative_to(self.folder).as_posix())[:32]

    def _digests(self, path: Path) -> list[str]:
        with suppress(OSError, ValueError):
            return json.loads(self._note(path).read_bytes())
        return []
