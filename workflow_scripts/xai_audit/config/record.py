"""What a reader needs to repeat a study, without its secrets or the places of its files."""

import platform
import re
import shlex
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml

from xai_audit.config.selection import Selection
from xai_audit.methods.base import MethodChoice
from xai_audit.networks.downloads import REVISION_FILE
from xai_audit.report.described import Described
from xai_audit.settings.base import Settings
from xai_audit.settings.sources import Live, folder_of, function_in
from xai_audit.settings.study import Study
from xai_audit.support.privacy import is_secret, public, without_places
from xai_audit.support.versions import versions_of


def described(name: str, study: Study, chosen: Selection) -> Described:
    stated = {*study.used_defaults, *study.model_fields_set}
    settings = {key: getattr(study, key) for key in type(study).model_fields if key in stated}
    if chosen.methods:
        settings["methods"] = list(filter(None, map(_entry, chosen.methods.values())))
    settings["metrics"] = [metric.name for metric in chosen.metrics]
    config = {"studies": {name: _plain("", {"kind": study.kind} | settings)}}
    own = (function_in(choice.origin) for choice in chosen.methods.values())
    read = (path for c in chosen.methods.values() if not c.method.environment for path in c.files)
    hub = study.hub_model
    return Described(
        study.report.title or name,
        study.report.top_features,
        {label: choice.method.summary for label, choice in chosen.methods.items()},
        {metric.name: metric.summary for metric in chosen.metrics},
        chosen.left_out,
        yaml.safe_dump(config, sort_keys=False, allow_unicode=True, default_flow_style=None),
        {"python": platform.python_version()} | versions_of(["xai-audit", "numpy", "scipy"]),
        [*(Path(function.file) for function in own if function), *read],
        {hub: folder_of(hub) / REVISION_FILE} if hub else {},
        list(type(study).model_fields),
    )


def command_of(words: Sequence[str]) -> str:
    """A word that names a secret is hidden, and so is the one after such an option."""
    shown = [Path(words[0]).name]
    for before, word in pairwise(words):
        hidden = (is_secret(word) and not re.fullmatch(r"-[\w-]+", word)) or (
            before.startswith("-") and is_secret(before)
        )
        shown.append("(hidden)" if hidden else without_places(public(word)))
    return shlex.join(shown)


def _entry(choice: MethodChoice) -> str | dict[str, Any] | None:
    """As a config names it. Values that were given in memory have no name."""
    if choice.method.given and not choice.parameters:
        return None
    name = choice.method.name
    entry: dict[str, Any] = {"name": function_in(choice.origin) or name} | (
        {"as": choice.label} if choice.label != name else {}
    )
    entry |= {key: value for key, value in choice.parameters.items() if value is not None}
    return name if entry == {"name": name} else entry


def _plain(name: str, value: Any) -> Any:
    if value and is_secret(name):
        return "(hidden)"
    if isinstance(value, Settings):
        value = {key: item for key, item in value if item is not None}
    if isinstance(value, dict):
        # The keys of these are the user's names for things, and not those of parameters.
        named = name in ("groups", "data", "queries")
        return {key: _plain("" if named else str(key), item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(name, item) for item in value]
    if isinstance(value, Live):
        return "in memory"
    if isinstance(value, str | Path):
        return public(value)
    return value if isinstance(value, int | float | None) else str(value)
