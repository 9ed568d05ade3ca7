"""What the page knows of a figure."""

from dataclasses import dataclass
from typing import Literal

type Section = Literal["model", "task", "importance", "effects", "agreement"]


@dataclass(frozen=True)
class Caption:
    section: Section
    name: str
    """The figure's file is this name with .svg."""
    title: str
    how_to_read: str
    narrow: bool = False
