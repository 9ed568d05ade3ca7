"""`xai-audit init`: a config for a table or texts, written once they have been seen to work."""

import re
from pathlib import Path
from typing import Any

import yaml

from xai_audit import pipeline
from xai_audit.common.stages import Prepared
from xai_audit.config.files import USUAL_CONFIGS, usual_config
from xai_audit.config.root import read_config
from xai_audit.config.selection import Selection, select
from xai_audit.readers.cells import read_cells
from xai_audit.readers.header import Dialect, only_column, text_columns
from xai_audit.settings.sources import local_path
from xai_audit.settings.study import Study
from xai_audit.support.errors import InputError, in_prose
from xai_audit.table.remote.interpreter import interpreters
from xai_audit.text.words.splitting import SPACELESS
from xai_audit.workflow.fetching import fetch_all

FEWEST_WORDS, MOST_COLUMNS = 2.5, 10
_OPTIONS = """\
    # ignore: [column]            # columns that are not features
    # categorical: [column]       # numbers that stand for unordered levels
    # id: column                  # names each row in the results
    # group: column               # keeps the rows of one customer or patient on one side of a split
    # time: column                # trains on the past, and explains what came after
    # weight: column              # sample weights
    # folds: 5                    # data sets, between which stability is measured
"""
_TEXT_OPTIONS = """\
    # explain_rows: 200           # texts to explain; by default as many as the budget allows
    # rationales: column          # the words that people have marked
"""
_LAST_OPTIONS = """\
    # thresholds: {{fidelity: 80}}  # for `xai-audit run --check`
    # The methods that fit. `xai-audit methods` describes these and more.
    # methods: [{methods}]
"""


def init(
    data: str, target: str | None, model: str | None, test: str | None, python: str | None
) -> str:
    if existing := usual_config():
        raise InputError(
            f"There is a {existing} here already. Move it away, or use another folder."
        )
    if target is None and model is None:
        raise InputError("Name the column to predict with --target.")
    name = re.sub(r"[\W_]+", "_", Path(data).name.partition(".")[0]).strip("_")[:60] or "study"
    given = {
        "kind": "table",
        "data": data,
        "test": test,
        "target": target,
        "model": model,
        "python": python,
    }
    text, surely = (None, False) if test or python else _text_settings(data, target, model)
    config, study = _config(name, given | (text if text and surely else {}))
    try:
        try:
            prepared = _prepared(study)
        except InputError as as_a_table:
            if surely or not text:
                raise
            # A function does not tell whether it takes rows or strings.
            other = _config(name, given | text)
            try:
                prepared, (config, study) = _prepared(other[1]), other
            except InputError:
                raise as_a_table from as_a_table.__cause__
    except InputError as error:
        if not re.search(r"`\w+[`:]", str(error)):
            raise
        # The message names a setting, so there must be a file to put it in.
        _write(config, select(study, study.best_case))
        raise InputError(f"{error} Wrote {USUAL_CONFIGS[0]}, which needs that change.") from error
    _write(config, chosen := select(study, prepared.outline))
    overview = prepared.overview
    facts = (f"{what}: {fact}" for what, fact in overview.facts.items())
    left_out = (
        f"Left out: {in_prose(names)}, which {why}." for why, names in chosen.left_out.items()
    )
    done = f"Wrote {USUAL_CONFIGS[0]}. Next: xai-audit run"
    return "\n".join([*facts, *overview.notes, *overview.warnings, *left_out, "", done])


def _config(name: str, given: dict[str, Any]) -> tuple[dict[str, Any], Study]:
    config = {"seed": 0, "studies": {name: {k: v for k, v in given.items() if v is not None}}}
    return config, read_config(config).studies[name]


def _prepared(study: Study) -> Prepared:
    study.check_files()
    if study.kind == "text":
        for extra in study.extras:
            extra.check()
        fetch_all(study)
    with interpreters():
        return pipeline.prepare(study)


def _text_settings(
    data: str, target: str | None, model: str | None
) -> tuple[dict[str, str] | None, bool]:
    """Those of a study of texts, if it could be one, and whether it surely is."""
    if model is None or not (path := local_path(data)).is_file():
        return None, False
    own = local_path(model)
    named = not own.exists() and not re.search(r"\.(py:\w+|[a-z]\w{1,6})$", model)
    is_a_transformer = named or (own / "config.json").exists()
    try:
        if not target and only_column(path, None):
            return {"kind": "text"}, is_a_transformer
        columns = text_columns(path, [target], [], None)
        if len(columns) > MOST_COLUMNS and not is_a_transformer:
            return None, False
        cells = read_cells(path, Dialect(), [], verbatim=columns, only_named=True).head(500)
    except InputError:
        return ({"kind": "text"}, True) if is_a_transformer else (None, False)
    prose = [name for name in columns if _is_prose(cells[name].dropna().tolist())]
    if not (is_a_transformer or len(prose) == 1):
        return None, False
    settings = {"kind": "text"} | ({"text": prose[0]} if len(prose) == 1 < len(columns) else {})
    return settings, is_a_transformer or len(columns) == 1


def _is_prose(texts: list[str]) -> bool:
    words = sum(len(text.split()) + len(SPACELESS.findall(text)) / 2 for text in texts)
    return words > FEWEST_WORDS * len(texts)


def _write(config: dict[str, Any], chosen: Selection) -> None:
    opening = "# Run this with `xai-audit run`. Paths are relative to this folder.\n"
    body = yaml.safe_dump(config, sort_keys=False, allow_unicode=True)
    (study,) = config["studies"].values()
    options = _TEXT_OPTIONS if study["kind"] == "text" else _OPTIONS
    options += _LAST_OPTIONS.format(methods=", ".join(chosen.methods))
    USUAL_CONFIGS[0].write_text(opening + body + options, encoding="utf-8")
