"""Values from another tool, entered so that they are judged like the rest."""

from pathlib import Path
from typing import TYPE_CHECKING

from xai_audit.core.attribution import Explanation
from xai_audit.methods.base import Family, MethodChoice, method
from xai_audit.methods.case import Case

if TYPE_CHECKING:
    from xai_audit.importances.rows import RowValues

NOT_CHECKED = "imported, so not checked against a changed model"

_from_elsewhere = method(Family.OWN, ["table", "ranking", "text"], by_column=True, given=True)


@_from_elsewhere
def imported(case: Case, *, file: Path, method: str | None = None) -> Explanation:
    """Values from a `file` with a column per feature and a row per row. Or overall ones, as
    `feature,value` with optional `dataset` and `method`. Of several methods, `method` picks one."""
    from xai_audit.importances.reading import values_for
    from xai_audit.importances.rows import read_row_values

    if by_row := read_row_values(Path(file), case.split):
        return _of_rows(case, by_row)
    values, general = values_for(Path(file), case.split.name, method, case.schema.names)
    note = "The file gives one order for all data sets, so it is perfectly stable."
    return Explanation(values, notes=[note] if general else [], caveat=NOT_CHECKED)


def given_as(label: str, values: RowValues) -> MethodChoice:
    def given(case: Case) -> Explanation:
        """Values per row that were given."""
        return _of_rows(case, values)

    return MethodChoice(_from_elsewhere(given), label)


def _of_rows(case: Case, given: RowValues) -> Explanation:
    values, base = given.about(case.split, case.rows())
    return Explanation.from_rows(values, base=base, caveat=NOT_CHECKED)
