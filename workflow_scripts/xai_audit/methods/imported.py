"""Importances from another tool, entered so that they are judged like the rest."""

from pathlib import Path

from xai_audit.core.attribution import Explanation
from xai_audit.methods.base import Case, Family, method


@method(Family.OWN, kinds=["table", "ranking", "text"], by_column=True)
def imported(case: Case, *, file: Path, method: str | None = None) -> Explanation:
    """Values from a `file` of `feature,value`, and optionally `dataset` and `method`. Of several
    methods there, `method` picks one."""
    from xai_audit.importances.reading import values_for

    values, general = values_for(Path(file), case.split.name, method, case.schema.names)
    note = "The file gives one order for all data sets, so it is perfectly stable."
    return Explanation(values, notes=[note] if general else [])
