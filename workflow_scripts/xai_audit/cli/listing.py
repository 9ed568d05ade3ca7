"""What the command can say without running anything."""

import itertools
import shutil
import textwrap
from pathlib import Path

from xai_audit.config.catalogue import all_methods
from xai_audit.config.files import read_yaml, usual_config
from xai_audit.config.root import read_config
from xai_audit.config.studies import ExplainedStudy
from xai_audit.core.environments import NotInstalledError
from xai_audit.core.errors import InputError
from xai_audit.plan.workflow import Plan


def needed_installs(path: Path | None) -> list[str]:
    path = path or usual_config()
    try:
        return Plan(read_yaml(path)).installs if path else []
    except NotInstalledError as error:
        return [error.target]
    except InputError:
        return []  # The run that follows says what is wrong.


def describe_methods(config: Path | None) -> str:
    given = read_config(read_yaml(config)).studies if config else {}
    studies = {name: study for name, study in given.items() if isinstance(study, ExplainedStudy)}
    width = min(100, shutil.get_terminal_size().columns)
    lines = []
    for family, methods in itertools.groupby(all_methods().items(), lambda item: item[1].family):
        lines.append(family.value)
        for name, method in methods:
            lines.append(f"  {name}  [{', '.join(sorted(method.kinds))}]")
            details = {
                "Needs": sorted(need.value for need in method.needs),
                "Parameters": [
                    key if p.default is p.empty else f"{key}={p.default}"
                    for key, p in method.parameters.items()
                ],
                **{
                    f"In {title}": [study.misfit(method) or "fits"]
                    for title, study in studies.items()
                },
            }
            extras = [f"{what}: {', '.join(items)}." for what, items in details.items() if items]
            for text in (method.summary, *extras):
                lines.append(textwrap.indent(textwrap.fill(text, max(width - 6, 20)), " " * 6))
        lines.append("")
    return "\n".join(lines).rstrip()
