import functools
import http.server
import shlex
import shutil
import subprocess
import threading

import numpy as np
import pandas as pd
import pytest

from projects import ROOT, Project, examples_in


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def server(tmp_path):
    """Serves the project's folder on loopback. Under /broken/, it hangs up halfway."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def translate_path(self, path):
            return super().translate_path(path.removeprefix("/broken"))

        def copyfile(self, source, destination):
            destination.write(source.read(100 if self.path.startswith("/broken/") else -1))

    handler = functools.partial(Handler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as serving:
        threading.Thread(target=serving.serve_forever).start()
        yield f"http://127.0.0.1:{serving.server_port}"
        serving.shutdown()


@pytest.fixture
def follow(project):
    """Does what a page of the manual shows, and gives what each of its commands has printed."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"age": rng.integers(18, 80, 400), "city": rng.choice(["Oslo", "Rome"], 400)}
    )
    leaves = table.age / 10 + (table.city == "Rome") + rng.normal(size=400) > 5
    table.assign(left=np.where(leaves, "yes", "no")).to_csv(
        project.folder / "customers.csv", index=False
    )
    (project.folder / "xai-audit").symlink_to(ROOT)
    shutil.copytree(ROOT / "config/studies", project.folder / "config/studies")

    def run(words, inside):
        match words:
            case ["make", "run" | "test"]:
                # test_install.py runs the first, and the second is what runs this.
                return ""
            case ["make", "run", config]:
                return project.run(config.removeprefix("CONFIG="), "--dry-run")
            case ["make", *_]:
                return subprocess.check_output(words, cwd=ROOT, text=True)
        return project.call(*words, inside=inside)

    def follow(page, inside=()):
        printed = []
        for kind, text in examples_in(ROOT / page):
            if kind == "sh":
                printed += [
                    run(shlex.split(line, comments=True), inside) for line in text.splitlines()
                ]
            elif kind == "toml":
                assert text in (ROOT / "pyproject.toml").read_text()
            elif kind != "text":
                name, _, content = text.removeprefix("# ").partition("\n")
                assert text.startswith("# "), f"An example in {page} names no file."
                project.write(name, content)
        return printed

    return follow
