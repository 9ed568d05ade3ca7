"""Tables that are easy to misread, through the command and its result files."""

import base64
import gzip
import re

import lightgbm
import numpy as np
import pandas as pd
import pytest

from projects import BIN, QUICK, Project

N = np.arange(300)
LONG = 12345678901234567
TYPED_MODEL = f"""
import numpy as np

def predict(x):
    assert list(map(str, x.dtypes[:5])) == ["boolean", "float64", "category", "Int64", "str"]
    assert x["size"].cat.ordered and list(x["size"].cat.categories) == ["S", "M", "L"]
    odd = (x["long"] == {LONG}).fillna(False).astype(float)
    return 4.0 * np.isinf(x["ratio"]) + odd + 9 * (x["patient_id"] < "person15")
"""


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    project, rng = Project(tmp_path_factory.mktemp("reading")), np.random.default_rng(0)
    people = [f"person{n % 30:02}@example.org" for n in N]
    kind = rng.integers(3, size=300)
    pd.DataFrame(
        {
            "noise": rng.normal(size=300),
            "code": 100_000_000 + kind,
            "region": rng.choice(["NA", "EU", "APAC"], 300),
            "patient_id": people,
            "contact": [f"+4930123456{n % 30:02}" for n in N],
            "batch": LONG + N // 150,
            "label": np.array(["Na", "K", "None"])[kind],
        }
    ).to_csv(project.folder / "words.csv", index=False)
    pd.DataFrame(
        {
            "maybe": pd.array([True, False, None] * 100, "boolean"),
            "ratio": np.where(N % 4, rng.normal(size=300), np.inf),
            "size": pd.Categorical(rng.choice(["S", "L"], 300), ["S", "M", "L"], ordered=True),
            "long": pd.array([None, *(LONG + N[1:] % 2)], "Int64"),
            "patient_id": people,
            "doctor": [f"doc{n // 150}@example.org" for n in N],
        }
    ).to_parquet(project.folder / "typed.parquet")
    project.write("model.py", TYPED_MODEL)
    homes = pd.DataFrame({"floor area": rng.normal(size=300), "town": np.array(["NA", "b"])[N % 2]})
    price = homes["floor area"] + 5 * (N % 2)
    learned = homes.astype({"town": pd.CategoricalDtype(["b", "unused", "NA"])})
    lightgbm.train({"verbose": -1}, lightgbm.Dataset(learned, price), 20).save_model(
        project.folder / "homes.txt"
    )
    homes.assign(price=price).to_csv(project.folder / "homes.csv", index=False)
    common = {"kind": "table", "metrics": [], "methods": ["ale"], "random_orders": 0}
    trained = {"target": "label", "xgboost": QUICK["xgboost"], "datasets_by": "batch"}
    typed = {"model": "model.py:predict", "datasets_by": "doctor", "methods": ["ale", "anchor"]}
    project.configure(
        words=common | trained | {"data": "words.csv"},
        typed=common | typed | {"data": "typed.parquet", "explain_rows": 20, "budget": 20_000},
        homes=common | {"data": "homes.csv", "target": "price", "model": "homes.txt", "folds": 1},
    ).run()
    return project


def order_in(project, study):
    values = project.result(f"{study}/importance.csv").query("method == 'ale'")
    return values.groupby("feature")["value"].mean().sort_values(ascending=False)


def text_of(project, study, name):
    (path,) = (project.folder / "results" / study).rglob(name)
    return path.read_text()


def test_close_codes_come_first_and_identifiers_are_no_features(done):
    order = order_in(done, "words")
    assert order.index[0] == "code" and set(order.index) == {"code", "noise", "region"}


def test_words_that_look_missing_are_classes_and_levels(done):
    page = text_of(done, "words", "report.html")
    assert "3 classes: K, Na, None" in page and "with no label" not in page


def test_long_numbers_name_their_data_sets_exactly(done):
    assert set(done.result("words/importance.csv")["dataset"]) == {LONG, LONG + 1}


def test_a_model_gets_the_saved_types_infinity_and_long_numbers(done):
    order = order_in(done, "typed")
    assert order["ratio"] > 0 and order["long"] > 0 and order["maybe"] == 0


def test_an_identifier_that_a_model_takes_is_not_named_on_the_page(done):
    page = text_of(done, "typed", "report.html")
    figures = [base64.b64decode(svg).decode() for svg in re.findall(r'base64,([^"]+)', page)]
    assert figures and "a rule on" in page
    assert not re.search(r"person\d|doc\d@", "".join([re.sub(r'base64,[^"]+', "", page), *figures]))


def test_a_booster_gets_its_own_levels_and_the_results_keep_the_users_names(done):
    order = order_in(done, "homes")
    assert list(order.index) == ["town", "floor area"] and order["town"] > 2


ROWS = "shop,price,label\n" + "".join(f"s{n % 3},{n},{'ab'[n % 2]}\n" for n in range(60))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ROWS.replace(",", ";") + "s1;3.481;a\n", "line 62: .*decimals or thousands"),
        (ROWS.replace("s1,4,", "4,"), "line 6: only 2 of"),
        (ROWS + "s1,6", "line 62: only 2 of"),
        (ROWS.replace("s1,4,", '"s1,4,').replace("s1,7,", '"s1,7,'), "line 6: a quotation mark"),
        (ROWS + "Total,1770,\n", "line 62: .*a total"),
    ],
    ids=["thousands", "short row", "cut short", "two quotes", "total"],
)
def test_a_doubtful_or_damaged_line_is_named(tmp_path, content, message):
    project = Project(tmp_path).write("t.csv", content)
    printed = project.call("xai-audit", "init", "t.csv", "--target", "label", succeeds=False)
    assert re.search(message, printed)


def test_a_compressed_file_past_the_memory_is_refused_with_its_size(tmp_path):
    rows = gzip.compress(b"1,2,0\n" * 1_000_000)
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"a,b,y\n") + rows * 40)
    command = f"ulimit -v 4000000; {BIN}/xai-audit init t.csv.gz --target y"
    printed = Project(tmp_path).call("/bin/bash", "-c", command, succeeds=False)
    assert re.search(r"about 40,000,001 rows.* 4,096 MB given. Set `every: 2`", printed)
