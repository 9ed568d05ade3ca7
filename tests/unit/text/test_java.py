import re
from collections import Counter

import pytest

from texts import juliet_case, owasp_case, write
from xai_audit.support.errors import InputError
from xai_audit.text.corpus import read_java


def read(folder, files, keep_leaks=False, cwes=(), encoding=None):
    return read_java(write(folder, files), keep_leaks, list(cwes), 0.1, encoding)


def juliet(sizes):
    cases = [
        (cwe, n, v) for cwe, size in sizes.items() for n in range(size) for v in ("bad", "goodG2B")
    ]
    return dict(juliet_case(*case) for case in cases)


def owasp(answers="# test name, category, real vulnerability, cwe, version, date\n"):
    lines = "BenchmarkTest00001,sqli,true,89\nBenchmarkTest00002,xss,false,79\n"
    cases = dict([owasp_case(1, "sqli"), owasp_case(2, "xss")])
    return cases | {"expectedresults-1.2.csv": answers + lines, "src/Helper.java": "class H {}"}


def test_comment_markers_in_strings_are_code(tmp_path):
    source = (
        'import a.B; /* one */ class C { String s = "http://x /* y */"; // two\n char c = \'"\'; }'
    )
    corpus = read(tmp_path, {"yes/C.java": source})
    assert corpus.labels == ["yes"]
    assert dict(zip(corpus.parts, corpus.texts[0], strict=True)) == {
        "comment": "/* one */ // two",
        "code": 'class C { String s = "http://x /* y */"; char c = \'"\'; }',
        "import": "import a.B;",
    }


def test_juliets_labels_come_from_names_and_rare_ones_merge(tmp_path):
    files = juliet({89: 10, 78: 9, 15: 1}) | {"CWE89_Both__01.java": "class A {}"}
    corpus = read(tmp_path, files)
    assert Counter(corpus.labels) == {"none": 20, "CWE89": 10, "CWE78": 9, "other": 1}
    assert set(Counter(corpus.families).values()) == {2}
    assert "Passed over 1 file" in corpus.notes[0]
    assert set(read(tmp_path, {}, cwes=[78]).labels) == {"none", "CWE78"}


@pytest.mark.parametrize("files", [juliet({89: 1, 78: 1}), owasp()], ids=["juliet", "owasp"])
def test_files_that_differ_only_in_their_leaks_become_equal(tmp_path, files):
    clean, kept = read(tmp_path, files), read(tmp_path, {}, keep_leaks=True)
    assert len(set(clean.labels)) > 1 and len(set(map(tuple, clean.texts))) == 1
    assert len(set(map(tuple, kept.texts))) == len(kept.texts)
    assert not re.search("CWE|FLAW|FIX|good|bad|sqli|safe|always", " ".join(clean.texts[0]))
    assert "@description" not in kept.texts[0][0]
    assert re.search(r"removed: .*(FLAW and FIX notes \(4\)|servlet paths \(2\))", clean.notes[-1])
    assert kept.essences == clean.essences


def test_words_that_only_hold_good_or_bad_are_kept(tmp_path):
    source = "class Badge { int goods, badgeCount; /* a badge */ }"
    own = {"a/B.java": "class B { int isBad; /* Thread-safe */ }", "b/CWE1_x.java": "class C {}"}
    assert read(tmp_path / "own", own).texts[0][:2] == [
        "/* Thread-safe */",
        "class B { int isBad; }",
    ]
    assert read(tmp_path / "juliet", {"CWE1_a_bad.java": source}).texts[0][:2] == [
        "/* a badge */",
        "class Badge { int goods, badgeCount; }",
    ]


def test_a_byte_order_mark_and_windows_line_ends_change_nothing(tmp_path):
    name, source = juliet_case(89, 1, "bad")
    saved = "\ufeff" + source.replace("\n", "\r\n")
    assert read(tmp_path / "a", {name: saved}).texts == read(tmp_path / "b", {name: source}).texts


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a/B.java": "class B {\n int x = ;\n}"}, r"B.java, line 2: this is not valid Java. Mend"),
        ({"a/B.java": "class B {}", "C.java": "class C {}"}, "C.java has no label. Put it in"),
        (
            owasp() | dict([owasp_case(3, "xss")]),
            "BenchmarkTest00003.java has no label. Add a line",
        ),
        (owasp("BenchmarkTest00009,xss,maybe,79\n"), r"1.2.csv, line 1: expected"),
        ({"notes.txt": ""}, "holds no .java file"),
    ],
)
def test_a_fault_is_named_with_the_way_forward(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, files)
