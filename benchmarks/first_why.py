"""How long the first `why` takes on a graph with no ideas yet, and how long a later one.

    python -m benchmarks.first_why FILE

An ingest ends on its findings, so it is told to make none. The judge's verdicts are cached,
so only the first run on a machine gives the whole time.
"""

import argparse
import subprocess
import sys
from pathlib import Path
from unittest import mock

import cotgraph
from benchmarks.timing import timed

_NAME = "first-why"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    path = parser.parse_args().file
    with cotgraph.connect() as workspace:
        with mock.patch("cotgraph.build.ideas.headlines", return_value=[]):
            workspace.ingest(path, _NAME, replace=True)
        for which in ("first", "later"):
            command = [sys.executable, "-m", "cotgraph", "why", _NAME]
            seconds, _ = timed(subprocess.run, command, check=True, capture_output=True)
            print(f"The {which} why: {seconds:.1f} s", flush=True)
        workspace.remove(_NAME)


if __name__ == "__main__":
    main()
