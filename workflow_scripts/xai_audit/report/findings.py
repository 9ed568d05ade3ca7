"""What a comparison reads of a study's results."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from xai_audit.support.errors import InputError
from xai_audit.support.files import unguard

_NUMBERS = {"standings": ["value", "low", "high"], "importance": ["value"], "reasons": ["rank"]}


@dataclass(frozen=True)
class Findings:
    verdict: dict[str, Any]
    standings: pd.DataFrame
    importance: pd.DataFrame
    reasons: pd.DataFrame
    about_reasons: dict[str, Any]
    """As reasons.json. It is empty, like a table, if the study has none."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        if not (folder / "verdict.json").is_file():
            studies = sorted(str(file.parent) for file in folder.glob("*/verdict.json"))
            hint = f" Name one study, such as {studies[0]}." if studies else ""
            raise InputError(f"{folder} is not a study's folder: it has no verdict.json.{hint}")
        try:
            verdict, about = (
                dict(json.loads(file.read_bytes())) if file.exists() else {}
                for file in (folder / "verdict.json", folder / "reasons.json")
            )
            standings, importance, reasons = (_table(folder, name) for name in _NUMBERS)
        except (OSError, ValueError, TypeError, KeyError) as error:
            raise InputError(f"The results in {folder} cannot be read: {error!r}") from error
        return cls(verdict, standings, importance, reasons, about)


def _table(folder: Path, name: str) -> pd.DataFrame:
    if not (file := folder / f"{name}.csv").exists():
        return pd.DataFrame()
    table = pd.read_csv(file, dtype=str, keep_default_na=False)
    names = {column: table[column].map(unguard) for column in ("row", "feature") if column in table}
    return table.assign(
        **names, **{column: pd.to_numeric(table[column]) for column in _NUMBERS[name]}
    )
