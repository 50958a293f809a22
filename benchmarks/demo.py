"""The demo's build from empty caches, downloads included, for each of some checkouts.

python -m benchmarks.demo . OTHER_CHECKOUT [--float32]
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import timed
from cotgraph import server

FLOAT32 = "import torch; torch.cpu.get_capabilities = dict; "
BUILD = "import cotgraph; cotgraph.connect().example()"

if __name__ == "__main__":
    code = FLOAT32 * ("--float32" in sys.argv) + BUILD
    for checkout in (Path(each).resolve() for each in sys.argv[1:] if each != "--float32"):
        with tempfile.TemporaryDirectory() as folder:
            empty = {
                name: f"{folder}/{name}"
                for name in ("COTGRAPH_HOME", "COTGRAPH_CACHE", "HF_HOME", "NUMBA_CACHE_DIR")
            }
            env = os.environ | empty | {"PYTHONPATH": str(checkout)}
            try:
                seconds, _ = timed(
                    subprocess.run,
                    [sys.executable, "-c", code],
                    cwd=checkout,
                    env=env,
                    check=True,
                    capture_output=True,
                )
            finally:
                server.stop(Path(empty["COTGRAPH_HOME"]))
        print(f"{checkout.name}: {seconds:.0f} s", flush=True)
