"""What differs between a table, texts and images that are given to `audit()`."""

import hashlib
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from xai_audit.auditing.serving import Served, ServedOneByOne
from xai_audit.image import in_memory as images
from xai_audit.importances.in_memory import given_values, named
from xai_audit.settings.sources import Live
from xai_audit.support.digests import digest_of
from xai_audit.support.errors import InputError, listing
from xai_audit.table import in_memory as tables
from xai_audit.table.settings import BUILT_IN
from xai_audit.text.words import in_memory as texts

type Settings = dict[str, Any]


class Tables:
    def settings(self, model: Any, x: Any, y: Any, background: Any, given: Settings) -> Settings:
        return tables.as_settings(model, x, y, background, given)

    def given(self, attributions: Any, study: Any, table: Any) -> dict[str, Any]:
        """They are matched to the rows now, so that a fault shows before the long work."""
        (live,), folds = study.data, table.folds
        given = given_values(
            attributions, folds.schema.names, live.value.frame, live.value.index, study.id
        )
        split = folds.split(folds.names[0])
        for values in given.values():
            values.match(split, split.explain)
        return given

    def checksums(self, study: Any, table: Any, values: Mapping[str, Any]) -> dict[str, str]:
        rows = table.folds.rows
        parts = {"X": [rows.x], "y": [rows.y]} if study.target else {"X": [rows.x]}
        parts |= {
            label: [pd.util.hash_pandas_object(f).to_numpy() for f in own.frames]
            for label, own in values.items()
        }
        return {name: _digest(one.tobytes() for one in arrays) for name, arrays in parts.items()}

    def libraries(self, study: Any) -> list[str]:
        return ["pandas", *["xgboost"] * (study.model == BUILT_IN)]

    def served(self, study: Any, *how: Any) -> Any:
        choices, attributions, threads, trained, table = how
        served = Served(study, choices, attributions, threads, (trained, table.predictor))
        served.put_away()
        return served


class Texts(Tables):
    def settings(self, model: Any, x: Any, y: Any, background: Any, given: Settings) -> Settings:
        return texts.as_settings(model, x, y, _without_tables(background, given))

    def given(self, attributions: Any, study: Any, data: Any) -> dict[str, Any]:
        passages = study.data["texts"].value
        return {
            name: texts.given_words(*own, passages) for name, own in named(attributions).items()
        }

    def checksums(self, study: Any, data: Any, values: Mapping[str, Any]) -> dict[str, str]:
        parts = {"X": [(one.text, one.label) for one in study.data["texts"].value]}
        parts |= {label: sorted(own.rows.items()) for label, own in values.items()}
        return {name: _digest([repr(part).encode()]) for name, part in parts.items()}

    def libraries(self, study: Any) -> list[str]:
        return [name for name in ("torch", "transformers", "captum") if name in sys.modules]

    def served(self, study: Any, *how: Any) -> Any:
        choices, _, threads, *_ = how
        return ServedOneByOne(study, choices, threads, self.for_new_rows)

    def for_new_rows(self, study: Any, x: Any) -> Any:
        data = texts.as_settings(study.model, x, None, {})["data"]
        return study.model_copy(update={"data": data, "rationales": None, "explain_rows": "all"})


class Images(Texts):
    def settings(self, model: Any, x: Any, y: Any, background: Any, given: Settings) -> Settings:
        return images.as_settings(model, x, y, _without_tables(background, given))

    def given(self, attributions: Any, study: Any, data: Any) -> dict[str, Any]:
        return {name: images.given_maps(*own, data) for name, own in named(attributions).items()}

    def checksums(self, study: Any, data: Any, values: Mapping[str, Any]) -> dict[str, str]:
        parts = {label: own.values() for label, own in values.items()} | {"X": data.held.values()}
        found = {name: _digest(one.tobytes() for one in own) for name, own in parts.items()}
        return found if data.held else found | {"X": digest_of(Path(data.folder))}

    def for_new_rows(self, study: Any, x: Any) -> Any:
        own = images.as_settings(study.model, x, None, {})
        new = study.model_copy(update={"data": own["data"], "boxes": None, "masks": None})
        vars(new).update(
            model=own["model"] if isinstance(study.model, Live) else study.model,
            sample_size=None,
            trial=None,
        )
        return new


def door_for(x: Any, kind: str | None) -> Tables:
    doors = {"table": Tables, "text": Texts, "image": Images}
    kind = kind or ("text" if texts.are_texts(x) else "image" if images.are_images(x) else "table")
    if kind not in doors:
        raise InputError(f"kind: `audit()` takes {listing(doors)}. The others run in the workflow.")
    return doors[kind]()


def _without_tables(background: Any, settings: Settings) -> Settings:
    if background is not None or "data" in settings:
        unfit = "data" if background is None else "background"
        raise InputError(f"`{unfit}` is not for texts or images in memory.")
    return {k: v if k == "rationales" else tables.plain(v) for k, v in settings.items()}


def _digest(parts: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()
