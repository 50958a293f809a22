"""Small inputs as people publish them, each with what `preview` must give."""

import json
from pathlib import Path

import pytest

CASES = [
    json.loads(line)
    for line in (Path(__file__).parents[2] / "cases/files.jsonl").read_text("utf-8").splitlines()
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_a_published_form_is_read_rightly(case, cli, write):
    rows = cli(
        "preview", write(case["content"], case["file_name"]), *case["args"], "--format", "json"
    ).rows
    steps = [step for step in rows[0]["steps"] if step in case["want"].get("steps_include", ())]
    found = {
        **rows[0],
        "rollouts": len(rows),
        "graphs": len({row["graph"] for row in rows}),
        "steps_include": steps,
    }
    assert {name: found[name] for name in case["want"]} == case["want"]
