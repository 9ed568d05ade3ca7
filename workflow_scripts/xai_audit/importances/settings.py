"""A study of importances from elsewhere."""

from typing import Literal

from xai_audit.common.stages import Outline
from xai_audit.settings.sources import Delimited
from xai_audit.settings.study import DelimitedStudy


class ImportancesStudy(DelimitedStudy):
    """Importances that another tool computed, in the columns `dataset,method,feature,value`.
    A method named `random` counts as a control."""

    prepared_by = ("data", *Delimited.model_fields)

    kind: Literal["importances"]

    @property
    def best_case(self) -> Outline:
        return Outline({"given": [["one", "another"]]}, given_methods=("one", "another"))
