"""Tags, properties and exports on a whole study, each as a command of its own.

python -m benchmarks.edits FILE...      (each file is ingested as a study, and removed afterwards)
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import cotgraph
from benchmarks.timing import timed

STUDY = "edits-benchmark"


def command(*arguments):
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    line = [sys.executable, "-m", "cotgraph", *map(str, arguments)]
    seconds, _ = timed(subprocess.run, line, check=True, capture_output=True)
    own = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before
    shown = " ".join(getattr(each, "name", each) for each in arguments if each != STUDY)
    print(f"  {shown:52} {seconds:6.1f} s ({own:.1f} s of CPU in Python)", flush=True)


def measure(workspace, path, folder):
    print(path.name)
    workspace.ingest_all(path, STUDY, replace=True)
    rollouts = workspace.study(STUDY).traces().rollouts
    rollouts[["graph", "ordinal"]].assign(rating=1).to_csv(folder / "ratings.csv", index=False)
    command("tag", STUDY, "waits", "--regex", r"\b(wait|but)\b")
    command("tag", STUDY, "thinks", "--phrase", "I think")
    command("tag", STUDY, "answers", "--regex", "answer", "--in", "response")
    command("add-properties", STUDY, folder / "ratings.csv")
    command("export", STUDY, folder / "all.jsonl")
    command("export", STUDY, folder / "all.parquet")
    command("tag", STUDY, "waits", "--remove")
    workspace.remove(STUDY)


if __name__ == "__main__":
    with cotgraph.connect() as workspace:
        for argument in sys.argv[1:]:
            with tempfile.TemporaryDirectory() as folder:
                measure(workspace, Path(argument), Path(folder))
