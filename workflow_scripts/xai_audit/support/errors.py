"""The error for a fault in the user's input, and help in wording it."""

import difflib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path


class InputError(Exception):
    """A fault that the user can mend. It is shown as its message alone, with no traceback."""


class UnmatchedRowsError(InputError):
    """Values from elsewhere are not those of the rows that were asked for."""


@contextmanager
def loading(model: Path) -> Iterator[None]:
    """A library may raise anything on a file that is damaged or of another kind."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        reason = str(error).strip().partition("\n")[0][:300]
        raise InputError(
            f"The model {model} cannot be loaded: {type(error).__name__}: {reason}"
        ) from error


def listing(names: Iterable[object], most: int = 12) -> str:
    """Join names for a message, cutting a long list short."""
    words = [str(name) for name in names]
    rest = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def in_prose(names: Sequence[str], joint: str = "and") -> str:
    return f"{', '.join(names[:-1])} {joint} {names[-1]}" if len(names) > 1 else names[0]


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or lists them when none is near."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if near := difflib.get_close_matches(word.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[near[0]]!r}?"
    return f"The choices are: {listing(by_folded.values(), most=25)}." if by_folded else ""


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def spell(value: object) -> str:
    """A label or a level as text. 1.0 is 1."""
    return f"{value:.15g}" if isinstance(value, float) else str(value)
