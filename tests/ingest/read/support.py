import json
from pathlib import Path

import pytest

from cotgraph.errors import InputError
from cotgraph.ingest.read import ReadOptions, read


def cases(name):
    path = Path(__file__).parents[2] / "cases" / f"{name}.jsonl"
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def rollouts(source, **options):
    reading = read(source, ReadOptions(**options))
    assert reading.read == reading.kept + sum(reading.refused.values())
    return [rollout for problem in reading.problems for rollout in problem.rollouts]


def refusal(source, **options):
    with pytest.raises(InputError) as error:
        read(source, ReadOptions(**options))
    return str(error.value)
