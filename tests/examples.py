"""What the examples in docstrings and docs run against."""

import json
from contextlib import contextmanager

from cotgraph.sampling.continuations import PROBE_PROMPT, PROBE_REST


def play_model(body):
    """A valid reply to each kind of request that cotgraph makes of a language model."""
    if PROBE_PROMPT in str(body):
        return PROBE_REST
    if body.get("continue_final_message"):
        return f" So the answer is {21 if body['seed'] % 2 else 17}."
    asked = body["messages"][0]["content"] if "messages" in body else ""
    quoted = [json.loads(line) for line in asked.split("\n") if line.startswith("{")]
    if not quoted:
        return f"<think>Attempt {body.get('seed')}. 3 * 7 = 21.</think>The answer is 21."
    data = quoted[0]
    cues = {"roses": ["15 roses"], "bouquet": ["7 flowers"]}
    return json.dumps(
        {
            "same": False,
            "evidence": "It says so.",
            "value": data.get("values", [""])[len(data.get("reasoning", "")) % 2 - 1],
            "names": [f"Theme {at}" for at, _ in enumerate(data.get("themes", ()))],
            "roles": ["other"] * len(data.get("steps", ())),
            "strategies": [{"id": id, "description": id, "cues": cues[id]} for id in cues],
        }
    )


@contextmanager
def leaving_no_graphs(workspace):
    before = set(workspace.graphs()["name"])
    studies = set(workspace.studies()["name"])
    try:
        yield
    finally:
        for name in set(workspace.studies()["name"]) - studies:
            workspace.remove(name)
        for name in set(workspace.graphs()["name"]) - before:
            workspace.remove(name)
