"""What the command can say without running anything."""

import itertools
import shutil
import textwrap
from contextlib import suppress
from pathlib import Path

from xai_audit import pipeline
from xai_audit.common.stages import Outline
from xai_audit.config.catalogue import all_methods
from xai_audit.config.files import read_yaml, usual_config
from xai_audit.config.root import read_config
from xai_audit.config.selection import installs, misfit
from xai_audit.settings.study import ExplainedStudy, Study
from xai_audit.support.environments import NotInstalledError
from xai_audit.support.errors import InputError
from xai_audit.table.settings import TableStudy
from xai_audit.table.stages import predictor_for
from xai_audit.workflow.fetching import fetch_all


def needed_installs(path: Path | None) -> list[str]:
    """The Makefile's targets. Only loading a table's model shows which library it needs."""
    path, targets = path or usual_config(), set[str]()
    # The run that follows says what is wrong.
    with suppress(InputError):
        for study in read_config(read_yaml(path)).studies.values() if path else []:
            targets |= {need.target for need in installs(study)}
            if isinstance(study, TableStudy) and study.model_files:
                try:
                    fetch_all(study)
                    predictor_for(study)
                except NotInstalledError as error:
                    targets.add(error.target)
    return sorted(targets)


def _outline(study: Study) -> Outline:
    """Which methods fit a table's model shows only when it is tried."""
    if isinstance(study, TableStudy) and study.model_files:
        fetch_all(study)
        return pipeline.prepare(study).outline
    return study.best_case


def describe_methods(config: Path | None) -> str:
    given = read_config(read_yaml(config)).studies if config else {}
    studies = {name: study for name, study in given.items() if isinstance(study, ExplainedStudy)}
    outlines = {name: _outline(study) for name, study in studies.items()}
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
                    f"In {title}": [misfit(method, study, outlines[title]) or "fits"]
                    for title, study in studies.items()
                },
            }
            extras = [f"{what}: {', '.join(items)}." for what, items in details.items() if items]
            for text in (method.summary, *extras):
                lines.append(textwrap.indent(textwrap.fill(text, max(width - 6, 20)), " " * 6))
        lines.append("")
    return "\n".join(lines).rstrip()
