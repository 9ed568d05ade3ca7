"""What a reader needs to repeat a study."""

import json
import platform
from collections.abc import Iterable
from importlib import metadata
from typing import Any

from xai_audit.config.base import Settings
from xai_audit.config.studies import Study
from xai_audit.plan.digests import version_of


def settings_of(study: Study) -> dict[str, str]:
    """Every setting that has a value, also where that is the default."""

    def plain(value: Any) -> Any:
        if isinstance(value, Settings):
            return {name: getattr(value, name) for name in type(value).model_fields}
        return str(value)

    def spelt(value: Any) -> str:
        return (
            value
            if isinstance(value, str)
            else json.dumps(value, default=plain, ensure_ascii=False)
        )

    given = {k: v for k, v in plain(study).items() if k not in ("methods", "metrics", "report")}
    return {name: spelt(value) for name, value in given.items() if value not in (None, [], {})}


def versions_of(libraries: Iterable[str]) -> dict[str, str]:
    own = {
        name: d.version
        for name in ("xai-audit", "snakemake")
        for d in metadata.distributions(name=name)
    }
    found = {library: version_of(library) for library in sorted(libraries)}
    return own | {"python": platform.python_version()} | {k: v for k, v in found.items() if v}
