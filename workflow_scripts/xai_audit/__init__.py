"""Runs many explanation methods on one model and measures which to trust."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from xai_audit.auditing.call import audit
    from xai_audit.report.result import Result
    from xai_audit.support.errors import InputError

__all__ = ["InputError", "Result", "audit"]
_HOMES = {"InputError": "support.errors", "Result": "report.result", "audit": "auditing.call"}


def __getattr__(name: str) -> Any:
    """On first use, so that the command and its jobs start without pandas."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
