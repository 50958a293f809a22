"""The CPU time of reading and grading a source, and of refusing one that is past the limit.

python benchmarks/reading.py FILE_OR_FOLDER...
"""

import sys
import tempfile
import time
from pathlib import Path

from cotgraph.errors import InputError
from cotgraph.ingest.read import read
from cotgraph.ingest.read.entries import MAX_INPUT_ROLLOUTS


def main() -> None:
    for source in sys.argv[1:]:
        start = time.process_time()
        reading = read(source)
        seconds = time.process_time() - start
        print(
            f"{source}: {reading.kept:,} rollouts, {len(reading.problems):,} problems, {seconds:.1f} s"
        )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "large.jsonl")
        path.write_text('{"reasoning": "Six twos make twelve."}\n' * (MAX_INPUT_ROLLOUTS + 2))
        start = time.process_time()
        try:
            read(path)
        except InputError:
            print(f"Refused past the limit in {time.process_time() - start:.1f} s")


if __name__ == "__main__":
    main()
