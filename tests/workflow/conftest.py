import functools
import http.server
import threading

import pytest

from projects import Project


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
