"""`hf://datasets/...`, against a stand-in for the Hub on loopback."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

COMMIT = "a" * 40
FILES = {
    "README.md": b"# Sums",
    "data/a.jsonl": b'{"prompt": "1+1?", "response": "2"}\n',
    "data/b.jsonl": b'{"prompt": "2+2?", "response": "4"}\n',
    "other/c.csv": b"prompt,response\n3+3?,6\n",
}
READ_EACH = """
import json, sys
from cotgraph.errors import InputError
from cotgraph.ingest.read import read
for address in sys.argv[1:]:
    try:
        reading = read(address)
        print(json.dumps([reading.name, *(r.response for p in reading.problems for r in p.rollouts)]))
    except InputError as error:
        print(json.dumps(str(error)))
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        path = self.path.partition("?")[0]
        file = path.removeprefix("/datasets/lab/sums/resolve/").partition("/")[2]
        status = 200
        if path.startswith("/api/datasets/lab/sums/tree/"):
            tree = [
                {"type": "file", "path": n, "size": len(b), "oid": COMMIT} for n, b in FILES.items()
            ]
            body = json.dumps(tree).encode()
        elif file in FILES:
            body = FILES[file]
            self.server.fetched.add(file)
        else:
            status = 404
            body = b"{}"
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", f'"{hashlib.sha256(body).hexdigest()}"')
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.fetched = set()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_data_set_a_folder_a_pattern_or_a_file(hub, tmp_path):
    paths = ["sums", "sums/data", "sums@v1/data/b*", "sums/other/c.csv", "sums/none", "absent"]
    addresses = [*(f"hf://datasets/lab/{path}" for path in paths), "hf://lab/model"]
    # huggingface_hub reads its address once, when it is imported.
    kept = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    environment = kept | {
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "HF_HOME": str(tmp_path),
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "no_proxy": "127.0.0.1",
    }
    done = subprocess.run(
        [sys.executable, "-c", READ_EACH, *addresses],
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    *found, empty, absent, model = map(json.loads, done.stdout.splitlines())
    assert found == [["sums", "2", "4", "6"], ["sums", "2", "4"], ["sums", "4"], ["sums", "6"]]
    assert "holds no file of rollouts" in empty
    assert "could not be fetched" in absent and "names no data set" in model
    assert hub.fetched == FILES.keys() - {"README.md"}
