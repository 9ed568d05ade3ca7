"""Values from another tool, entered so that they are judged like the rest."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from xai_audit.core.attribution import Explanation
from xai_audit.image.masker import PixelMasker
from xai_audit.methods.base import KINDS, Family, MethodChoice, method
from xai_audit.methods.case import Case
from xai_audit.support.arrays import Array
from xai_audit.text.words.masker import WordMasker

if TYPE_CHECKING:
    from xai_audit.importances.rows import RowValues
    from xai_audit.text.words.given import WordValues

NOT_CHECKED = "imported, so not checked against a changed model"

_from_elsewhere = method(Family.OWN, KINDS, by_column=True, given=True, takes_view=False)


@_from_elsewhere
def imported(
    case: Case, *, file: Path, method: str | None = None, signed: bool = True
) -> Explanation:
    """Values from a `file` with a column per feature and a row per row, or with a line per word,
    or from a folder of maps. Or overall ones, as `feature,value` with optional `dataset` and
    `method`. Of several methods, `method` picks one. `signed: false` is for sizes alone."""
    if isinstance(masker := case.masker, PixelMasker):
        from xai_audit.image.given import read_map

        return _of_image(masker, read_map(Path(file), masker.split.name, masker.model.images))
    if isinstance(masker, WordMasker):
        from xai_audit.text.words.given import read_word_values

        return _of_text(masker, read_word_values(Path(file), method), signed)
    from xai_audit.importances.reading import values_for
    from xai_audit.importances.rows import read_row_values

    if by_row := read_row_values(Path(file), case.split):
        return _of_rows(case, by_row, signed)
    values, general = values_for(Path(file), case.split.name, method, case.schema.names)
    note = "The file gives one order for all data sets, so it is perfectly stable."
    return Explanation(values, notes=[note] if general else [], caveat=NOT_CHECKED)


def given_as(label: str, values: Any, signed: bool = True) -> MethodChoice:
    """`values` are `RowValues`, `WordValues`, or maps by the names of their images."""

    def given(case: Case) -> Explanation:
        """Values per row that were given."""
        if isinstance(masker := case.masker, PixelMasker):
            return _of_image(masker, values[masker.split.name])
        return (
            _of_text(masker, values, signed)
            if isinstance(masker, WordMasker)
            else _of_rows(case, values, signed)
        )

    return MethodChoice(_from_elsewhere(given), label)


def _of_rows(case: Case, given: RowValues, signed: bool = True) -> Explanation:
    values, base = given.about(case.split, case.rows())
    if not signed:
        return Explanation.from_rows(np.abs(values), caveat=NOT_CHECKED, signed=False)
    return Explanation.from_rows(values, base=base, caveat=NOT_CHECKED)


def _of_text(masker: WordMasker, given: WordValues, signed: bool = True) -> Explanation:
    values = given.about(masker.split.name, masker.model.text, masker.model.spans)
    unsure = signed and len(masker.model.classes) == 2 and given.are_sizes
    caveat = NOT_CHECKED + "; never negative, yet read as being about the second class" * unsure
    return Explanation(values * masker.sign if signed else np.abs(values), caveat=caveat)


def _of_image(masker: PixelMasker, values: Array) -> Explanation:
    return Explanation(masker.in_view(values), caveat=NOT_CHECKED)
