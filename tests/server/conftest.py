"""The real jars, and a local stand-in for the site that they are downloaded from."""

import shutil
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from cotgraph.server import jars, java


class Mirror(BaseHTTPRequestHandler):
    """Serves the real jars at their Maven paths, with the fault that `site.fault` names."""

    def __init__(self, files, *arguments):
        self.files = files
        super().__init__(*arguments)

    def do_GET(self):
        if self.path not in self.files:
            return self.send_error(404)
        self.server.served.append(self.path)
        body = self.files[self.path].read_bytes()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        faults = {"cut": body[: len(body) // 2], "altered": body[::-1]}
        return self.wfile.write(faults.get(self.server.fault, body))

    def log_message(self, *arguments):
        pass


def maven_path(jar):
    folder = "/".join([*jar.group.split("."), jar.artifact, jar.version])
    return f"/{folder}/{jar.name.removeprefix(jar.group + '-')}"


@pytest.fixture(scope="package")
def real_jars():
    return jars.install()


@pytest.fixture(scope="package")
def site(real_jars):
    files = {maven_path(jar): real_jars / jar.place for jar in jars.listed()}
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Mirror, files)) as site:
        site.served, site.fault = [], None
        site.url = f"http://127.0.0.1:{site.server_port}"
        threading.Thread(target=site.serve_forever, daemon=True).start()
        yield site
        site.shutdown()


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An unused home, and no server of the user's own."""
    monkeypatch.setenv("COTGRAPH_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("NEO4J_URI", raising=False)
    return tmp_path / "home"


@pytest.fixture
def copied_jars(real_jars, site, tmp_path, monkeypatch):
    """A full installation in a cache of its own, which downloads from `site`."""
    monkeypatch.setenv("JAVA_HOME", str(java.find().parents[1]))
    monkeypatch.setenv("COTGRAPH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("COTGRAPH_MAVEN_URL", site.url)
    site.served.clear()
    yield shutil.copytree(real_jars, jars.installation())
    site.fault = None
    shutil.rmtree(tmp_path / "cache")
