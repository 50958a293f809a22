"""How often the default grader agrees with a publisher's own grading.

    python benchmarks/grading.py FOLDER [--show]

FOLDER holds pairs of NAME.jsonl and NAME.published-answers.jsonl, line for line.
A rollout with no verdict counts as not correct.
"""

import argparse
import json
from pathlib import Path

from cotgraph.ingest.read import read

SUFFIX = ".published-answers.jsonl"


def compare(published_file: Path, show: bool) -> str:
    name = published_file.name.removesuffix(SUFFIX)
    published = [json.loads(line) for line in published_file.read_bytes().splitlines()]
    (problem,) = read(published_file.with_name(f"{name}.jsonl")).problems
    pairs = list(zip(problem.rollouts, published, strict=True))
    differing = [(own, theirs) for own, theirs in pairs if bool(own.correct) != theirs["correct"]]
    for own, theirs in differing if show else ():
        print(f"{own.answer} against {theirs['answer']}: ...{own.response[-200:]!r}")
    same = sum(own.answer == theirs["answer"] for own, theirs in pairs)
    unanswered = sum(own.answer is None for own in problem.rollouts)
    agreed = len(pairs) - len(differing)
    return (
        f"{name}: same verdict on {agreed} of {len(pairs)} ({agreed / len(pairs):.1%}), "
        f"same answer on {same}, unanswered {unanswered}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--show", action="store_true", help="print each differing verdict")
    arguments = parser.parse_args()
    for file in sorted(arguments.folder.glob(f"*{SUFFIX}")):
        print(compare(file, arguments.show))
