"""Finding the methods or metrics that a package's modules define, with no central list."""

import importlib
import pkgutil
from typing import Protocol, TypeVar


class Named(Protocol):
    @property
    def name(self) -> str: ...


T = TypeVar("T", bound=Named)


def defined_in(module: str, kind: type[T]) -> dict[str, T]:
    members = vars(importlib.import_module(module)).values()
    return {member.name: member for member in members if isinstance(member, kind)}


def discover(package: str, kind: type[T]) -> dict[str, T]:
    modules = pkgutil.iter_modules(importlib.import_module(package).__path__, f"{package}.")
    return {name: item for m in modules for name, item in defined_in(m.name, kind).items()}


def summary_of(function: object) -> str:
    """The first paragraph of a docstring, on one line."""
    return " ".join((function.__doc__ or "").partition("\n\n")[0].split())
