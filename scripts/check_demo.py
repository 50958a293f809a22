"""Check that an installed cotgraph runs its demo: the database, the example and the dashboard.

python scripts/check_demo.py ENVIRONMENT      (a virtual environment that holds cotgraph)
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.request import urlopen

DRAW = """
import pathlib, cotgraph
from streamlit.testing.v1 import AppTest
page = AppTest.from_file(pathlib.Path(cotgraph.__file__).with_name("dashboard") / "script.py")
page.run(timeout=120)
assert not page.exception and [button for button in page.button if "passages" in button.label], page
print("The demo runs from", cotgraph.__file__)
"""


def answers(port):
    try:
        return urlopen(f"http://127.0.0.1:{port}/_stcore/health").status == 200
    except OSError:
        return False


def main():
    programs = Path(sys.argv[1]).absolute() / "bin"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as home:
        env = {name: value for name, value in os.environ.items() if not name.startswith("NEO4J_")}
        place = {"cwd": home, "env": env | {"COTGRAPH_HOME": home}}
        demo = subprocess.Popen(
            [programs / "cotgraph", "demo", "--no-browser", f"--port={port}"], **place
        )
        try:
            while not answers(port):
                assert demo.poll() is None, "The demo ended."
                time.sleep(1)
            command = [programs / "cotgraph", "query", "strategy_usage", "--format", "json"]
            assert len(json.loads(subprocess.check_output(command, **place))) == 3
            subprocess.run([programs / "python", "-c", DRAW], check=True, **place)
        finally:
            demo.kill()
            subprocess.run([programs / "cotgraph", "server", "stop"], check=False, **place)


if __name__ == "__main__":
    main()
