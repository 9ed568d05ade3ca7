"""Looking into an estimator."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from xai_audit.table.remote import worker
from xai_audit.table.remote.proxies import Proxy, beside, is_a
from xai_audit.table.remote.worker import library_of

__all__ = ["BOOSTERS", "is_fitted", "library_of", "parts_of"]

BOOSTERS = ("xgboost", "lightgbm", "catboost")


def parts_of(thing: Any) -> Iterator[Any]:
    """The thing and all estimators and selectors within it, fitted or not."""
    if isinstance(thing, list | tuple):
        return (part for item in thing for part in parts_of(item))
    if isinstance(thing, Proxy):
        return iter(beside(thing, "__main__").all_parts_of(thing))
    return worker.parts_of(thing)


def is_fitted(estimator: Any) -> bool:
    if hasattr(estimator, "is_fitted"):
        return bool(estimator.is_fitted())
    # What cannot be fitted is as it will be.
    with suppress(TypeError, AttributeError, ImportError):
        try:
            beside(estimator, "sklearn.utils.validation").check_is_fitted(estimator)
        except ValueError as error:
            return not is_a(error, "NotFittedError")
    return True
