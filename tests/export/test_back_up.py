"""An export, ingested again, gives back all that the user made or paid for."""

import json

import pandas as pd
import pytest

from cotgraph import Endpoint
from cotgraph.errors import InputError
from cotgraph.ingest.themes import given_names
from cotgraph.store import change
from tests import made_up
from tests.conftest import SMALL_EMBEDDER
from tests.edit.test_tags import agent
from tests.examples import leaving_no_graphs, play_model
from tests.store.checks import contents

PREFIX = {"ordinal": 3, "end": 41, "model": "big", "drawn": "random", "continuations": 2}
PREFIX |= {
    "graded": 2,
    "answers": ["12"],
    "answer_counts": [2],
    "p_correct": 1.0,
    "settings": "{}",
    "seed": 7,
}


@pytest.fixture(autouse=True)
def tidy(workspace):
    with leaving_no_graphs(workspace):
        yield


def work_on(graph, endpoint):
    graph.tag("adds", regex="addition")
    graph.tag("sevens", phrase="7", part="response")
    graph.tag("fingers", like=["I counted on my fingers.", "My fingers agree."])
    graph.tag("odd", table=pd.DataFrame({"ordinal": [1], "index": [2]}))
    graph.add_properties(pd.DataFrame({"ordinal": [0, 1, 2], "note": ["see", 2, True]}))
    graph.themes(rename={0: "Reads"}, join=[1, 2])
    graph.judge_roles("judge", min_rollouts=15, endpoint=endpoint)
    change.write_prefixes(graph._snapshot.database, graph._snapshot.stored, [PREFIX])


def all_of(graph):
    prefixes = "MATCH (r:Rollout {graph: $graph})-[:RESAMPLED]->(p) RETURN r.id, properties(p)"
    return (
        graph.records(),
        graph.tags().to_json(),
        {name: steps.items.tolist() for name, steps in graph.traces().tags.items()},
        graph.cues(),
        graph.settings,
        graph._snapshot.stored.fields["grader"],
        graph._snapshot.stored.edits,
        graph.query(prefixes).to_numpy().tolist(),
        given_names(graph.traces().nodes["theme"]),
        graph.traces().clusters["theme"].tolist(),
        graph.traces().labels("role").items.tolist(),
    )


@pytest.mark.parametrize("kind", ["jsonl", "parquet"])
def test_a_graph_and_a_study_come_back_whole(workspace, build, serve, tmp_path, kind):
    options = {"cues": made_up.CUES, "themes": 4, "threshold": 0.8, "grader": "number"}
    graph = build(made_up.pens(3), "worked", **options)
    work_on(graph, Endpoint(base_url=serve(play_model).url))
    graph.export(tmp_path / f"graph.{kind}")
    assert all_of(workspace.ingest(tmp_path / f"graph.{kind}", "again")) == all_of(graph)

    other = build(made_up.pens(4), "plain", themes=2)
    workspace.study("two", ["worked", "plain"]).export(tmp_path / f"study.{kind}")
    workspace.ingest_all(tmp_path / f"study.{kind}", "restored")
    first, second = workspace.study("restored").graphs()
    assert all_of(first) == all_of(graph)
    assert contents(second) == contents(other)


def test_a_restored_study_gives_a_new_problem_its_tags_cues_and_grader(workspace, tmp_path):
    rows = made_up.pens(3) + made_up.pens(4)
    workspace.ingest_all(rows, "first", cues=made_up.CUES, grader=r"regex:(\d)$", split="sentences")
    workspace.study("first").tag("adds", regex="addition")
    workspace.study("first").export(tmp_path / "first.jsonl")
    workspace.ingest_all(tmp_path / "first.jsonl", "second")
    workspace.ingest_all(made_up.pens(5), "second", append=True)
    new = workspace.study("second").traces(where={"problem": "5"})
    assert new.rollouts["adds"].sum() == 20 and new.rollouts["answer"][0] == "0"
    assert new.rollouts["algorithm"].all()
    assert workspace.study("second").graphs()[2].settings.split == "sentences"


def test_a_paid_judges_merges_come_back_with_no_call(workspace, build, serve, tmp_path):
    stand_in = serve(lambda body: '{"same": true}')
    options = {"threshold": 0.99, "judge_threshold": 0.3, "themes": 2}
    endpoint = Endpoint(base_url=stand_in.url)
    judged = build(made_up.goats(), "paid", judge="judge", endpoint=endpoint, **options)
    assert len(judged.traces().clusters) < len(set(judged._snapshot.steps.texts))
    judged.export(tmp_path / "paid.jsonl")
    again = workspace.ingest(tmp_path / "paid.jsonl", "unpaid")
    assert (contents(again), again.settings) == (contents(judged), judged.settings)
    assert again.query("verdicts", cluster=0).equals(judged.query("verdicts", cluster=0))


def test_whole_tool_results_come_back(workspace, tmp_path):
    workspace.ingest_all([agent("Troy", "The end."), agent("Ur", "Fin.")], "agents-out")
    workspace.study("agents-out").export(tmp_path / "agents.parquet")
    workspace.ingest_all(tmp_path / "agents.parquet", "agents-in")
    [result] = workspace.study("agents-in")._snapshot.records[0].results
    assert result.endswith("Nothing yet. The end.") and len(result) > 3000


def test_appending_an_export_brings_its_tags_once(workspace, build, tmp_path):
    tagged = build(made_up.goats(), "source", themes=2)
    tagged.tag("fingers", function=lambda text: "fingers" in text)
    tagged.export(tmp_path / "source.jsonl")
    graph = build(made_up.goats()[:38], "target", themes=2)
    workspace.ingest(tmp_path / "source.jsonl", "target", append=True)
    assert graph.records() == tagged.records() and graph.tags()["rollouts"].tolist() == [10]
    version = graph.version
    workspace.ingest(tmp_path / "source.jsonl", "target", append=True)
    assert graph.version == version


def exported(labels):
    """Two rollouts with their labels, as the released versions wrote them."""
    text = {"reasoning": "Let me see. It is 4.", "response": "4", "answer": "4", "truncated": False}
    steps = {"starts": [0, 12], "ends": [11, 20], "clusters": [0, 1], "themes": [0, 0]}
    return [text | {"id": key, "cotgraph": steps | labels} for key in "ab"]


def test_a_tag_of_an_export_without_rules_comes_back_as_a_tag(build, write):
    rows = exported({"tags": {"sees": [0]}})
    rows[0]["sees"] = True
    graph = build(write(rows), "older", themes=1)
    assert [each.properties for each in graph.records()] == [{"sees": True}, {}]
    assert graph.query("tag_steps", tag="sees")["text"].tolist() == ["Let me see."]
    graph.tag("sees", regex="see")
    assert graph.tags()["rollouts"].tolist() == [2]


def test_an_export_makes_no_call_that_the_user_did_not_ask_for(workspace, serve, write):
    stand_in = serve(play_model)
    settings = {"embedder": f"{stand_in.url}#model", "judge": "paid-model", "min_span": 3}
    rows = exported({"graph": json.dumps({"settings": settings})})
    rows[0]["problem"], rows[1]["problem"] = "ab"
    notes = workspace.ingest_all(write(rows), "unasked").attrs["notes"]
    kept = workspace.study("unasked").graphs()[0].settings
    assert (kept.embeds_remotely, kept.judge, kept.min_span) == (False, "local", 3)
    assert sum("only if you give it" in text for text in notes) == 2


@pytest.mark.parametrize(
    "labels",
    [
        {"graph": "{"},
        {"graph": 3},
        {"graph": '{"settings": {"colour": 1}}'},
        {"graph": '{"tags": {"t": {"regex": 5}}}'},
        {"graph": '{"tags": {"t": {}}}'},
        {"tags": {"t": [2]}},
        {"tags": {"correct": [0]}},
        {"tags": ["t"]},
        {"prefixes": '[{"end": 3}]'},
    ],
    ids=str,
)
def test_damaged_labels_are_refused_by_name(workspace, write, labels):
    with pytest.raises(InputError, match="under the key cotgraph"):
        workspace.ingest(write(exported(labels)), "damaged", embedder=SMALL_EMBEDDER)
    assert "damaged" not in workspace.graphs()["name"].tolist()
