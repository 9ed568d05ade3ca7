"""What all settings share: unknown keys are refused, and errors are put in plain words."""

import re
import reprlib
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from xai_audit.common.scores import SCORES
from xai_audit.support.errors import suggestion


class Settings(BaseModel):
    model_config = ConfigDict(
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        allow_inf_nan=False,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, cls):
            return given
        if not isinstance(given, dict):
            raise ValueError(f"expected lines of `key: value`, but found {given!r}.")
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given:
            if key not in known:
                raise ValueError(f"unknown key {key!r}. {suggestion(str(key), known)}")
        return given


def _as_list(given: Any) -> Any:
    if given is None:
        return []
    return given if isinstance(given, list) else [given]


def can_name_a_file(name: str) -> bool:
    return bool(re.fullmatch(r"[^\W_][\w.+-]{0,59}", name)) and name != "index.html"


def _safe_as_file_name(name: str) -> str:
    if not can_name_a_file(name):
        raise ValueError(
            f"{name!r} cannot name a file. Start with a letter or digit, and go on with letters, "
            "digits and . _ + - up to 60 in all."
        )
    return name


def _refuse_truth_value(given: Any) -> Any:
    if isinstance(given, bool):
        raise ValueError(
            f"YAML read this as {str(given).lower()}. If it is a name, put it in quotation marks."
        )
    return given


def _count_or_all(given: Any) -> Any:
    if given not in ("all", None) and not (type(given) is int and given > 0):
        raise ValueError(f"should be a whole number above 0, or `all`, but is {given!r}.")
    return given


HowMany = Annotated[int | Literal["all"] | None, PlainValidator(_count_or_all)]
type OneOrMore[T] = Annotated[list[T], BeforeValidator(_as_list)]
Text = Annotated[str, BeforeValidator(_refuse_truth_value)]
Toward = Annotated[str | None, BeforeValidator(lambda v: str(v) if isinstance(v, bool) else v)]
Whole = Annotated[int, BeforeValidator(_refuse_truth_value)]
Seed = Annotated[Whole, Field(ge=0, lt=2**32)]
Name = Annotated[Text, AfterValidator(_safe_as_file_name)]


def one_of(what: str, given: Any, choices: list[str]) -> str:
    if given not in choices:
        raise ValueError(f"unknown {what} {given!r}. {suggestion(str(given), choices)}")
    return str(given)


def checked(kind: Any, given: Any) -> Any:
    return TypeAdapter(kind, config={"coerce_numbers_to_str": True}).validate_python(given)


ScoreName = Annotated[str, BeforeValidator(lambda given: one_of("score", given, list(SCORES)))]


def in_plain_words(error: ValidationError) -> str:
    """One line per fault, each led by its place in the config."""
    lines = []
    for fault in error.errors():
        steps = [f"[{step}]" if isinstance(step, int) else f".{step}" for step in fault["loc"]]
        place = "".join(step for step in steps if step != ".[key]").removeprefix(".")
        if fault["type"] == "missing":
            words = "this key is required."
        elif fault["type"] == "too_short":
            words = "this needs at least 1 item."
        elif fault["type"] == "value_error":
            words = str(fault["ctx"]["error"])
        else:
            words = f"{fault['msg'].removeprefix('Input ')}, but is {reprlib.repr(fault['input'])}."
        lines.append(f"{place}: {words}" if place else words)
    return "\n".join(lines)
