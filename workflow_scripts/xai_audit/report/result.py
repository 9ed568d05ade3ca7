"""What `audit()` returns."""

import json
import textwrap
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

import pandas as pd

from xai_audit.common.results import Reasons
from xai_audit.core.attribution import by_method
from xai_audit.report.comparison import Comparison, compare
from xai_audit.report.described import Described
from xai_audit.report.figures.drawing import draw_all
from xai_audit.report.findings import Findings
from xai_audit.report.ledger import STUDY_FILES, Ledger
from xai_audit.report.method_tables import detail_files, importance_table, reference_table
from xai_audit.report.pages import render
from xai_audit.report.privacy import for_page
from xai_audit.report.rows_page import rows_page
from xai_audit.report.study_page import first_screen, study_page
from xai_audit.report.tables import reason_files, summary_tables
from xai_audit.report.verdict_file import verdict_of
from xai_audit.report.warnings import warnings_about
from xai_audit.report.words import in_brief, shortfalls
from xai_audit.support.errors import InputError
from xai_audit.support.files import Table, as_json
from xai_audit.verdict.evidence import Measured
from xai_audit.verdict.summary import Summary


class Explaining(Protocol):
    """The audited model, with its methods."""

    def reasons(self, method: str | None) -> Reasons: ...

    def explain(self, rows: Any, methods: list[str]) -> Any: ...


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """An audit's verdict and tables. They are those of the files that the workflow writes."""

    _described: Described
    _summary: Summary
    _shard: str
    _measured: Measured
    _model: Explaining
    record: dict[str, Any]
    """What lets a validator repeat the audit."""

    @cached_property
    def verdict(self) -> dict[str, Any]:
        """As `verdict.json`."""
        return json.loads(verdict_of(self._summary))

    @cached_property
    def standings(self) -> pd.DataFrame:
        """Why each method won or lost."""
        return _frame(self._tables()["standings.csv"])

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Each method's mean on each metric, with its interval."""
        return _frame(self._tables()["scores.csv"])

    @cached_property
    def importance(self) -> pd.DataFrame:
        """Each method's importance for each feature, by data set. For texts it is `words`, and for
        images the prediction changes."""
        return self._by_row(_frame(self._tables()[self._own_table]))

    @cached_property
    def words(self) -> pd.DataFrame:
        """Each method's value for each word. Of two classes, they are about the second."""
        if self._summary.evidence.unit != "text":
            raise InputError("Only a study of texts has words.")
        return self.importance

    @cached_property
    def maps(self) -> dict[str, dict[str, Any]]:
        """By method and by the image's name, its map."""
        if self._summary.evidence.unit != "image":
            raise InputError("Only a study of images has maps.")
        said = by_method(self._measured.attributions)
        return {method: {a.split: a.explanation.map for a in own} for method, own in said.items()}

    @cached_property
    def row_fidelity(self) -> pd.DataFrame:
        """Each method's gain on each judged row, beside that of the best order found."""
        return self._by_row(_frame(self._tables()["row_fidelity.csv"]))

    @cached_property
    def subgroups(self) -> pd.DataFrame:
        """Each method's fidelity within each level."""
        return _frame(self._tables()["subgroups.csv"])

    @cached_property
    def reasons(self) -> pd.DataFrame:
        """Up to four features that push each row toward its class, by the recommended method.
        Its `attrs` tell of how many rows. They are worked out when they are first asked for."""
        files = reason_files(self._reasons)
        (table := _frame(files["reasons.csv"])).attrs = json.loads(files["reasons.json"])
        return table

    def explain(self, X_new: Any, method: str | None = None) -> Any:
        """Signed values for new rows, by the recommended method or the named one. Of two classes
        they are about the second, and else about the one that `toward` names. Texts give a table
        like `words`, and images their maps."""
        answer = self._summary.verdict.answers.get("rows")
        if not method and not (answer and self._summary.explainer):
            raise InputError("No method is recommended for single rows. Name one as `method`.")
        trusted = [*answer.winners, answer.leader] if answer else []
        return self._model.explain(X_new, [method] if method else list(filter(None, trusted)))

    def compare(self, other: Result | str | PathLike[str]) -> Comparison:
        """What differs in a later result, or in a study's folder, by more than noise."""
        new = (
            other._findings
            if isinstance(other, Result)
            else Findings.read(Path(other).expanduser())
        )
        return compare(self._findings, new)

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the files of a study's folder, and give the path of its page. A file there that
        xai-audit did not write is never replaced."""
        ledger, features = Ledger(Path(folder).expanduser()), self._summary.overview.features
        if (ledger.folder / "work" / "overview.pkl").exists():
            raise InputError(f"{folder} holds a study of the workflow. Save to another folder.")
        ledger.claim(earlier := list(ledger.matching(STUDY_FILES)))
        drawn = draw_all(self._summary)
        files: dict[str, Any] = {"verdict.json": verdict_of(self._summary), **self._tables()}
        files |= {f"figures/{caption.name}.svg": picture for caption, picture in drawn}
        said = self._measured.attributions
        for attributions in by_method(said).values() if features else [said]:
            files |= detail_files(self._shard, features, attributions)
        reasons = self._reasons if features and "rows" in self._summary.verdict.answers else None
        files |= reason_files(reasons) if reasons else {}
        if self._summary.evidence.maps or reasons:
            files["rows.html"] = rows_page(self._described.title, self._summary, reasons, [])
        files["logs/record.json"] = as_json(self.record)
        files["report.html"] = study_page(
            self._described, self._summary, drawn, self.record, reasons
        )
        ledger.remove(earlier)
        for name, value in files.items():
            ledger.write(name, value)
        return ledger.folder / "report.html"

    def __repr__(self) -> str:
        summary = for_page(self._summary)
        warnings = (f"Watch out: {warning}" for warning in warnings_about(summary))
        lines = [*in_brief(summary), *warnings, *shortfalls(summary)]
        wrapped = (textwrap.fill(line, 100, subsequent_indent="  ") for line in lines)
        return "\n".join(wrapped) or "No question was asked. See .importance."

    def _repr_html_(self) -> str:
        return render("notebook.html", **first_screen(self._described, for_page(self._summary)))

    @cached_property
    def _reasons(self) -> Reasons:
        return self._model.reasons(self._summary.explainer)

    @property
    def _findings(self) -> Findings:
        if self._summary.evidence.maps:
            return Findings(self.verdict, self.standings, pd.DataFrame(), pd.DataFrame(), {})
        tables = self.standings, self.importance, self.reasons
        return Findings(self.verdict, *tables, vars(self._reasons))

    @property
    def _own_table(self) -> str:
        names = {"image": "prediction_change.csv", "text": "words.csv"}
        return names.get(self._summary.evidence.unit, "importance.csv")

    def _by_row(self, table: pd.DataFrame) -> pd.DataFrame:
        """A text's name is its position."""
        return table.astype({"row": int}) if self._summary.evidence.unit == "text" else table

    def _tables(self) -> dict[str, Table]:
        features, reference = self._summary.overview.features, self._measured.reference
        tables = {self._own_table: importance_table(features, self._summary.attributions)}
        tables |= {"reference.csv": reference_table(features, reference)} if reference else {}
        return tables | summary_tables(self._summary)


def _frame(table: Table) -> pd.DataFrame:
    return pd.DataFrame(list(table.rows), columns=list(table.header))
