"""How a table is to be read and split."""

from dataclasses import dataclass, field
from typing import Literal

ROLES = ("target", "weight", "group", "time", "datasets_by", "id")


@dataclass(frozen=True)
class TableRecipe:
    target: str | None
    seed: int = 0
    folds: int = 5
    ignore: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
    task: Literal["classification", "regression"] | None = None
    score: str | None = None
    equal_rows: Literal["together", "independent"] | None = None
    halved: bool = True
    groups: dict[str, list[str]] = field(default_factory=dict)
    classes: list[str] = field(default_factory=list)
    test_files: int = 0
    """How many of the last files hold the test rows."""
    weight: str | None = None
    group: str | None = None
    time: str | None = None
    datasets_by: str | None = None
    id: str | None = None
    subgroups: list[str] = field(default_factory=list)

    @property
    def unread(self) -> list[str]:
        return [column for column in self.ignore if column not in self.subgroups]

    @property
    def roles(self) -> list[str]:
        """The columns that have a job besides being features."""
        return [column for role in ROLES if (column := getattr(self, role))]
