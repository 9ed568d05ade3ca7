"""What some studies need installed, besides the core."""

import importlib.util
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

from xai_audit.support.errors import InputError, listing

PACKAGE = Path(__file__).parents[1]
# A wheel holds a copy of the checkout's workflow inside the package.
ROOT = PACKAGE / "workflow" if (PACKAGE / "workflow" / "Snakefile").exists() else PACKAGE.parents[1]


class NotInstalledError(InputError):
    def __init__(self, message: str, target: str) -> None:
        super().__init__(message)
        self.target = target
        """The Makefile's target that mends it."""


@dataclass(frozen=True)
class Extra:
    """An optional group of libraries in the workflow's own environment."""

    name: str
    modules: tuple[str, ...]
    newest_python: tuple[int, int] | None = None
    """Set if a later one has no build."""

    @property
    def target(self) -> str:
        return f".venv/{self.name}.installed"

    def check(self) -> None:
        if lacking := [name for name in self.modules if not importlib.util.find_spec(name)]:
            if self.newest_python and sys.version_info[:2] > self.newest_python:
                raise InputError(
                    f"This study needs the extra `{self.name}`, which has no build for this "
                    "Python. Install xai-audit on Python {}.{}.".format(*self.newest_python)
                )
            pins = ROOT / "envs" / f"{self.name}.txt"
            pip = [sys.executable, "-m", "pip", "install"]
            if not importlib.util.find_spec("pip"):
                pip = ["uv", "pip", "install", "--python", sys.executable]
            command = shlex.join([*pip, "-r", str(pins)])
            needs = f"This study needs the extra `{self.name}`, for {listing(lacking)}."
            raise NotInstalledError(f"{needs} Install it with: {command}", self.target)


TORCH = Extra(
    "torch",
    ("torch", "torchvision", "timm", "transformers", "captum", "tree_sitter_java", "skimage"),
)
LIGHTGBM = Extra("lightgbm", ("lightgbm",))
CATBOOST = Extra("catboost", ("catboost",), newest_python=(3, 14))


@dataclass(frozen=True)
class Environment:
    """A Python environment apart, for a library that cannot be installed beside ours."""

    name: str
    """That of its library, its pinned file in envs/, and its script."""

    @property
    def folder(self) -> Path:
        return ROOT / f".venv-{self.name}"

    @property
    def target(self) -> str:
        return f"{self.folder.name}/installed"

    @property
    def python(self) -> Path:
        return self.folder / "bin" / "python"

    @property
    def script(self) -> Path:
        return ROOT / "workflow_scripts" / "standalone" / f"run_{self.name}.py"

    @property
    def files(self) -> list[Path]:
        """What its results depend on."""
        return [self.script, ROOT / "envs" / f"{self.name}.txt"]

    def check(self) -> None:
        if not (ROOT / self.target).exists():
            raise InputError(
                f"The {self.name} methods run in an environment of their own. Build it with "
                f"`make {self.target} PYTHON={sys.executable}` in {ROOT}."
            )
