"""Looking into an estimator."""

from collections.abc import Iterator
from typing import Any

BOOSTERS = ("xgboost", "lightgbm", "catboost")


def library_of(thing: Any) -> str:
    return type(thing).__module__.partition(".")[0]


def parts_of(thing: Any, depth: int = 8) -> Iterator[Any]:
    """The thing and all estimators and selectors within it, fitted or not."""
    inner = thing if isinstance(thing, list | tuple) else []
    is_estimator = hasattr(thing, "get_params") and not isinstance(thing, type)
    if is_estimator or library_of(thing) == "sklearn":
        yield thing
        inner = list(getattr(thing, "__dict__", {}).values())
    for part in inner if depth else []:
        yield from parts_of(part, depth - 1)


def is_fitted(estimator: Any) -> bool:
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    if hasattr(estimator, "is_fitted"):
        return bool(estimator.is_fitted())
    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    except TypeError, AttributeError:
        pass  # It cannot be fitted, so it is as it will be.
    return True
