import hashlib

import pytest

from projects import QUICK, jobs


def source(project, url):
    content = (project.folder / "table.csv").read_bytes()
    return {"url": url, "sha256": hashlib.sha256(content).hexdigest()}


def test_a_download_is_fetched_once_and_equals_a_local_copy(project, server):
    fetched = QUICK | {"data": source(project, f"{server}/table.csv")}
    project.configure(local=QUICK, fetched=fetched, again=fetched)
    assert jobs(project.run("--until", "prepare")) == {"fetch_file": 1, "prepare": 3}
    assert len(set(project.contents("*/work/data.pkl").values())) == 1


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("config.yaml", "does not have the checksum"),
        ("absent.csv", "HTTP status 404"),
        ("broken/table.csv", "broke off"),
    ],
)
def test_a_bad_download_is_named_and_not_kept(project, server, path, message):
    project.configure(s=QUICK | {"data": source(project, f"{server}/{path}")})
    assert message in project.run(succeeds=False).splitlines()[-1]
    assert project.contents("_sources/downloads/*") == {}
