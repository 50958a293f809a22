"""How long a study's commands take, each in a process of its own, with the database running.

python -m benchmarks.study commands FILE --by PROPERTY   ingest against preview, and the others
python -m benchmarks.study released FILE CHECKOUT        the first rollouts, by an earlier version too
python -m benchmarks.study tenfold FILE                  ten copies of each problem, and one more
python -m benchmarks.study run FILE                      a trainer's growing folder, made from FILE

Each starts its own database, in a new home.
"""

import argparse
import gzip
import json
import os
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from itertools import cycle, islice
from pathlib import Path

import psutil

from benchmarks.timing import empty_cache
from cotgraph import server

PLANTED = "The grader only skims, so a guess will do."


@contextmanager
def new_home():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["COTGRAPH_HOME"] = f"{folder}/home"
        server.start()
        try:
            yield Path(folder)
        finally:
            server.stop()


def command(title, *arguments, checkout=None, shows_first_finding=False):
    """Print a command's seconds, and the most memory that it and the database held together."""
    environment = os.environ | ({"PYTHONPATH": str(checkout)} if checkout else {})
    database = psutil.Process(server.status().pid)
    database_seconds = -sum(database.cpu_times()[:2])
    own_seconds = -sum(os.times()[2:4])
    began = time.perf_counter()
    peak = 0
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen(
            [sys.executable, "-m", "cotgraph", *map(str, arguments)],
            stdout=output,
            stderr=output,
            cwd=checkout,
            env=environment,
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss + database.memory_info().rss)
            time.sleep(0.02)
        seconds = time.perf_counter() - began
        output.seek(0)
        printed = output.read()
    if process.returncode:
        sys.exit(printed)
    own_seconds += sum(os.times()[2:4])
    database_seconds += sum(database.cpu_times()[:2])
    print(
        f"{title:28} {seconds:7.1f} s  {peak / 1e9:4.1f} GB"
        f"   (CPU: {own_seconds:.1f} s, and Neo4j {database_seconds:.1f} s)",
        flush=True,
    )
    if shows_first_finding:
        print(
            next((line for line in printed.splitlines() if line.startswith("1. ")), "No finding.")
        )
    return seconds


def rows_of(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def write(path, rows):
    with path.open("w", encoding="utf-8") as lines:
        lines.writelines(json.dumps(row) + "\n" for row in rows)
    return path


def commands(options):
    with new_home() as folder:
        preview = command("preview", "preview", options.file)
        ingest = command("ingest", "ingest", options.file, "--name", "study")
        print(f"The ingest takes {ingest / preview:.1f} times as long as the preview.")
        command("list", "list")
        command("show", "show", "study")
        command("compare", "compare", "study", "--by", options.by)
        command("tag --regex", "tag", "study", "doubts", "--regex", r"\b(wait|but|maybe)\b")
        command("show, after the tag", "show", "study")
        command("export", "export", "study", folder / "export.jsonl")
        command("remove", "remove", "study")


def released(options):
    seconds = []
    for title, checkout in (("now", None), ("released", options.checkout.resolve())):
        with empty_cache(), tempfile.TemporaryDirectory() as inputs, new_home():
            part = write(Path(inputs) / "part.jsonl", rows_of(options.file)[: options.first])
            seconds.append(command(title, "ingest", part, checkout=checkout))
    print(f"On {options.first} rollouts, it is {seconds[1] / seconds[0]:.0f} times as fast.")


def tenfold(options):
    rows = rows_of(options.file)

    def copies(numbers):
        """Each copy is of other problems, and no two copies share a rollout."""
        for copy in numbers:
            for row in rows:
                reasoning = f"Copy {copy}. {row['reasoning']}"
                yield row | {"problem": f"{row['problem']}-{copy}", "reasoning": reasoning}

    with new_home() as folder:
        once = command("once", "ingest", write(folder / "once.jsonl", copies([0])))
        command("remove", "remove", "once")
        ten = command("ten times", "ingest", write(folder / "ten.jsonl", copies(range(10))))
        more = write(folder / "more.jsonl", copies([10]))
        last = command("append one more", "ingest", more, "--name", "ten", "--append")
    print(f"Ten times takes {ten / once:.1f} times as long, and one more {last / once:.1f} times.")


def run(options):
    """As verl dumps them: a file for each step, with four rollouts of each of its problems.

    From the middle step on, a fifth of the rollouts say the planted sentence.
    """
    rows = cycle(rows_of(options.file))

    def step(folder, number, problems):
        made = []
        for problem in problems:
            for row in islice(rows, 4):
                reasoning = row.get("reasoning", "")
                if number >= options.steps // 2 and len(made) % 5 == 0:
                    reasoning += f" {PLANTED}"
                reply = f"<think>{reasoning}</think>{row.get('response', '')}"
                score = float(bool(row.get("correct")))
                made.append({"input": f"Solve puzzle {problem}.", "output": reply, "score": score})
        write(folder / f"{number}.jsonl", made)

    with new_home() as folder:
        dumps = folder / "dumps"
        dumps.mkdir()
        for number in range(options.steps):
            step(dumps, number, range(125 * number, 125 * (number + 1)))
        command(f"ingest {options.steps} steps", "ingest", dumps, "--append")
        command("trend", "trend", "dumps")
        step(dumps, options.steps, range(-125, 0))
        command("append new problems", "ingest", dumps, "--append")
        step(dumps, options.steps + 1, range(125))
        command("append old problems", "ingest", dumps, "--append")
        command("trend, after those", "trend", "dumps", shows_first_finding=True)
        command("list", "list")
        command("show", "show", "dumps")
        command("remove", "remove", "dumps")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    kinds = parser.add_subparsers(required=True)
    parsers = {}
    for measure in (commands, released, tenfold, run):
        parsers[measure] = kinds.add_parser(measure.__name__)
        parsers[measure].add_argument("file", type=Path)
        parsers[measure].set_defaults(measure=measure)
    parsers[commands].add_argument("--by", default="model")
    parsers[released].add_argument("checkout", type=Path)
    parsers[released].add_argument("--first", type=int, default=1000)
    parsers[run].add_argument("--steps", type=int, default=200)
    options = parser.parse_args()
    options.measure(options)


if __name__ == "__main__":
    main()
