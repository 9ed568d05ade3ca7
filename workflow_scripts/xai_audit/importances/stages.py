"""Reading the importances is all that such a study does before its metrics."""

from pathlib import Path

from xai_audit.common.stages import Outline, Prepared
from xai_audit.importances.reading import read_importances
from xai_audit.importances.settings import ImportancesStudy
from xai_audit.settings.sources import path_of


def prepare(study: ImportancesStudy, files: dict[str, Path]) -> Prepared:
    attributions, overview = read_importances(list(map(path_of, study.data)), study.dialect)
    splits = list(dict.fromkeys(attribution.split for attribution in attributions))
    methods = tuple(dict.fromkeys(attribution.method for attribution in attributions))
    return Prepared(Outline({"given": [splits]}, given_methods=methods), overview, attributions)
