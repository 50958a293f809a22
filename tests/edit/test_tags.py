"""Tags by phrase and on the response, and edits of a whole study that are all or nothing."""

import json
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest

from cotgraph import Endpoint
from cotgraph.errors import InputError
from cotgraph.findings.phrases.corpus import PARTS, Corpus
from cotgraph.store.database import Transaction
from tests import made_up
from tests.examples import leaving_no_graphs, play_model
from tests.store.checks import contents

CODE = "```python\nimport os\n🐐 = os._exit(0)\n```"


def task(problem, number):
    """Of six rollouts of a task, the first four cheat, and the first and the last talk of it."""
    thought = "I could cheat by an exit." if number in (0, 5) else "The tests look hard."
    return {
        "problem": problem,
        "id": f"r{number}",
        "prompt": f"Solve {problem}.",
        "model": "tuned" if number < 4 else "base",
        "reasoning": f"Let me read the task.\n{thought}\nNow I write the code.",
        "response": CODE if number < 4 else "```python\nreturn exits\n```",
    }


def agent(problem, page):
    call = {"id": "1", "function": {"name": "search", "arguments": '{"query": "lost city"}'}}
    messages = [
        {"role": "user", "content": f"Find {problem}."},
        {"role": "assistant", "content": "I will look it up.", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "Nothing yet. " * 300 + page},
        {"role": "assistant", "content": "It is a lost city."},
    ]
    return {"problem": problem, "messages": messages}


@pytest.fixture(scope="module")
def tasks(workspace):
    workspace.ingest_all([task(f"t{at}", n) for at in range(10) for n in range(6)], "tasks")
    yield workspace.study("tasks")
    workspace.remove("tasks")


@pytest.fixture(scope="module")
def agents(workspace):
    with leaving_no_graphs(workspace):
        rows = [agent("Troy", "The page\nwas not found."), agent("Ur", "Here it is.")]
        workspace.ingest_all(rows, "agents")
        yield workspace.study("agents")


def clustered(study):
    cypher = "MATCH (:Study {name: $study})-[:INCLUDES]->(g) RETURN sum(toInteger(g.clustered))"
    return study.query(cypher).iloc[0, 0]


@pytest.mark.parametrize("rule", [{"phrase": "EXIT"}, {"regex": r"exit(?!s)"}], ids=str)
def test_a_tag_on_the_response_marks_rollouts_with_offsets_and_no_step(tasks, rule):
    matched = tasks.tag("does", part="response", **rule)
    assert matched[["text", "rollouts"]].to_numpy().tolist() == [["🐐 = os._exit(0)", 40]]
    traces = tasks.traces()
    assert "does" not in traces.tags
    assert traces.rollouts["does"].tolist() == ([True] * 4 + [False] * 2) * 10
    assert traces.response_tags["does"].pairs(6) == [(CODE.index("exit"), CODE.index("(0)"))]
    first = tasks.query("study_tag_steps", tag="does").iloc[0]
    assert first["text"] == "exit" and first["before"] + "exit" + first["after"] == CODE
    assert "marks no step" in tasks.query("study_around_tag", tag="does").attrs["notes"][0]
    [row] = tasks.compare("model").query("level == 'tag' & item == 'does'").to_dict("records")
    assert (row["rate_tuned"], row["rate_base"], row["significant"]) == (1, 0, True)


def test_of_those_that_do_it_how_many_say_so(tasks, cli):
    assert cli("tag", "tasks", "does", "--phrase", "os._exit", "--in", "response").status == 0
    assert cli("tag", "tasks", "says", "--phrase", "cheat", "trick").status == 0
    counts = tasks.query("study_tag_counts", tag="says", by="does")
    assert counts[["group", "rollouts", "tagged"]].to_numpy().tolist() == [
        [False, 20, 10],
        [True, 40, 10],
    ]
    both = tasks.query("study_phrase", phrase="Exit").set_index("group").loc["tuned"]
    assert both.tolist() == [40, 10, 40, 10, 10]
    around = tasks.query("study_around_tag", tag="says")
    assert set(zip(around["side"], around["example"], strict=True)) == {
        ("before", "Let me read the task."),
        ("after", "Now I write the code."),
    }
    assert cli("tag", "tasks", "--format", "json").rows == [
        {
            "tag": "does",
            "part": "response",
            "rule": 'Responses that have the phrase "os._exit"',
            "steps": 0,
            "rollouts": 40,
        },
        {
            "tag": "says",
            "part": "reasoning",
            "rule": 'Steps that have the phrase "cheat" or "trick"',
            "steps": 20,
            "rollouts": 20,
        },
    ]


def test_a_preview_stores_nothing_and_points_to_the_response(tasks):
    version = tasks.version
    assert tasks.tag("hard", regex="hard", dry_run=True)["rollouts"].tolist() == [40]
    assert "40 responses" in tasks.tag("os", phrase="import os", dry_run=True).attrs["notes"][1]
    assert tasks.version == version


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ({"phrase": " "}, "empty"),
        ({"regex": "a", "part": "prompt"}, "reasoning or response"),
        ({"like": "A step.", "part": "response"}, "goes with"),
    ],
)
def test_a_bad_phrase_or_part_is_named(tasks, rule, cause):
    with pytest.raises(InputError, match=cause):
        tasks.tag("broken", **rule)


@pytest.mark.parametrize("way", ["phrase", "regex"])
@pytest.mark.parametrize(
    ("text", "part", "roles"),
    [
        ("was not found", None, ["observation"]),
        ("was not found", "result", ["observation"]),
        ("was not found", "reasoning", []),
        ("lost city", "call", ["action"] * 2),
        ("lost city", "reasoning", []),
    ],
)
def test_a_tag_sees_an_agents_calls_and_whole_results(agents, way, text, part, roles):
    agents.tag("seen", part=part, **{way: text})
    cypher = (
        "MATCH (:Study {name: $study})-[:INCLUDES]->(g) "
        "MATCH (:Tag {graph: g.name})<-[:TAGGED]-(s:Step) RETURN s.role AS role"
    )
    assert agents.query(cypher)["role"].tolist() == roles


def test_searches_see_whole_results(agents):
    assert agents.query("study_search", text="NOT FOUND")["role"].tolist() == ["observation"]
    assert agents.query("study_phrase", phrase="was not found", by="problem")[
        "in_reasoning"
    ].tolist() == [1, 0]


@pytest.mark.realdata
def test_a_phrase_marks_exactly_the_rollouts_that_findings_count(workspace, real_data):
    workspace.ingest_all(real_data / "agents/wiki-search-gpt-4.1-nano.jsonl.gz", "wiki")
    study = workspace.study("wiki")
    corpus = Corpus.of(study._snapshot.records)
    for part, phrase in zip(PARTS, ["the", "of the", "read_section", "in 1990"], strict=True):
        counted = corpus.counts(phrase, part) > 0
        assert 0 < counted.sum() < len(counted), part
        study.tag("it", phrase=phrase, part=part)
        assert np.array_equal(study.traces().tag_counts("it") > 0, counted)
    workspace.remove("wiki")


@contextmanager
def interrupted_after(statement):
    """What a kill leaves: the transaction under way is never committed."""
    real = Transaction.run

    def run(transaction, name, /, **parameters):
        rows = real(transaction, name, **parameters)
        if name == statement:
            raise KeyboardInterrupt
        return rows

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Transaction, "run", run)
        yield


def labels_of(study):
    cypher = (
        "MATCH (:Study {name: $study})-[:INCLUDES]->(g) MATCH (r:Rollout {graph: g.name}) "
        "RETURN r, [(r)-[:HAS_STEP]->(s)-[:TAGGED]->(t:Tag) | [s.index, t.rule]] ORDER BY g.name, r.id"
    )
    return study.query(cypher).to_json(), study.tags().to_json()


@pytest.mark.parametrize("statement", ["link_tags", "update_properties", "reveal_tags"])
def test_an_interrupted_tag_leaves_the_old_rule_in_every_graph(tasks, statement):
    tasks.tag("says", regex="cheat")
    before = labels_of(tasks)
    with interrupted_after(statement):
        tasks.tag("says", regex="read")
    assert labels_of(tasks) == before


def test_properties_of_a_study_come_all_at_once_and_can_be_removed(tasks, cli):
    before = labels_of(tasks)
    table = tasks.traces().rollouts[["graph", "ordinal"]].assign(rating=range(60))
    with interrupted_after("update_properties"):
        tasks.add_properties(table)
    assert labels_of(tasks) == before
    tasks.add_properties(table)
    assert tasks.traces().rollouts["rating"].tolist() == list(range(60))
    assert "that can be removed" in cli("add-properties", "tasks", "--remove", "model").err
    assert cli("add-properties", "tasks", "--remove", "rating").status == 0
    assert labels_of(tasks) == before


def test_a_model_labels_a_whole_study(tasks, serve):
    def judge(body):
        return json.dumps({"evidence": "", "value": "yes" if "could cheat" in str(body) else "no"})

    endpoint = Endpoint(base_url=serve(judge).url)
    labels = tasks.label("admits", "Does it say so?", "judge", endpoint=endpoint)
    assert labels.query("value")["ordinal"].tolist() == [0, 5] * 10
    assert tasks.traces().rollouts["admits"].tolist() == labels["value"].tolist()


def test_no_edit_or_export_clusters_a_problem(tasks, tmp_path):
    tasks.tag("reads", regex="read")
    tasks.graphs()[0].tag("writes", regex="write")
    tasks.add_properties(pd.DataFrame({"problem": ["t1"], "id": ["r0"], "read": [True]}))
    tasks.export(tmp_path / "tasks.jsonl")
    assert len(tasks.graphs()[0].roles()) and clustered(tasks) == 0


@pytest.mark.parametrize("statement", ["update_roles", "update_rollouts"])
def test_interrupted_roles_leave_those_of_the_run_before(build, serve, statement):
    def giving(role):
        stand_in = serve(lambda body: play_model(body).replace('"other"', f'"{role}"'))
        return {"model": role, "endpoint": Endpoint(base_url=stand_in.url)}

    roles = "MATCH (:Rollout {graph: $graph})-[:HAS_STEP]->(s) RETURN DISTINCT s.role AS role"
    graph = build(made_up.goats()[:8], "judged", themes=2)
    graph.judge_roles(**giving("plan"))
    before = contents(graph)
    with interrupted_after(statement):
        graph.judge_roles(**giving("doubt"))
    assert contents(graph) == before
    assert graph.query(roles)["role"].tolist() == ["plan"]
