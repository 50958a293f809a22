"""How often the default grader agrees with a publisher's own grading.

    python benchmarks/grading.py FOLDER [--scored FILE.jsonl.gz] [--show]

FOLDER holds pairs of NAME.jsonl and NAME.published-answers.jsonl, line for line. Each file after
--scored has rows of `response`, `gold` and `publisher_score`, of which 1 is right.
A rollout with no verdict counts as not correct.
"""

import argparse
import gzip
import json
import re
from pathlib import Path

from cotgraph.data.records import Rollout
from cotgraph.ingest.grading import grade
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


def compare_scores(path: Path, show: bool) -> str:
    rows = [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]
    identical = []
    only_ours = 0
    only_theirs = 0
    for row in rows:
        (own,) = grade([Rollout(response=row["response"])], row["gold"])
        tagged = re.findall(r"<answer>(.*?)</answer>", row["response"], re.DOTALL)
        if tagged and tagged[-1].strip() == row["gold"].strip():
            identical.append(bool(own.correct))
        if bool(own.correct) != (row["publisher_score"] == 1):
            only_ours += bool(own.correct)
            only_theirs += not own.correct
            if show:
                print(f"{own.answer!r} against {row['gold']!r}: scored {row['publisher_score']}")
    return (
        f"{path.name}: same verdict on {len(rows) - only_ours - only_theirs} of {len(rows)}, "
        f"right only here {only_ours}, right only there {only_theirs}, "
        f"identical to the expected answer and right {sum(identical)} of {len(identical)}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scored", type=Path, nargs="*", default=[])
    parser.add_argument("--show", action="store_true", help="print each differing verdict")
    arguments = parser.parse_args()
    for file in sorted(arguments.folder.glob(f"*{SUFFIX}")):
        print(compare(file, arguments.show))
    for file in arguments.scored:
        print(compare_scores(file, arguments.show))
