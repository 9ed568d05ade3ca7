import pytest

from xai_audit.importances.reading import read_importances
from xai_audit.readers.header import Dialect
from xai_audit.support.errors import InputError

GIVEN = "dataset,method,feature,value\n01,m,NA,1\n01,m,b,2\n02,m,b,4\n02,m,NA,3\n"


def read(tmp_path, text):
    (tmp_path / "i.csv").write_text(text)
    return read_importances([tmp_path / "i.csv"], Dialect())


def test_values_are_matched_by_name_and_names_stay_as_written(tmp_path):
    attributions, overview = read(tmp_path, GIVEN)
    assert overview.features == ["NA", "b"]
    found = {
        attribution.split: attribution.explanation.importance.tolist()
        for attribution in attributions
    }
    assert found == {"01": [1, 2], "02": [3, 4]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GIVEN + "01,m,b,5\n", "line 6: a second value"),
        (GIVEN + "03,m,b,5\n", "no value for data set '03', method 'm', feature 'NA'"),
        (GIVEN.replace(",4", ","), "line 4: column 'value' needs a finite number"),
        (GIVEN.replace("method", "tool"), "no column 'method'"),
    ],
)
def test_a_fault_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
