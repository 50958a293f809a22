import json
import math

import pandas as pd
import pytest

import cotgraph
from cotgraph.errors import DatabaseError, InputError
from cotgraph.store import database
from tests import made_up
from tests.conftest import SMALL_EMBEDDER
from tests.server.plain import plain_server
from tests.store.checks import assert_reconciles, contents, one

QUICK = ["--embedder", SMALL_EMBEDDER, "--judge", "none"]


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def test_counts_reconcile(goats):
    assert_reconciles(goats)


def test_a_cluster_has_the_figures_of_the_distinct_graded_rollouts_through_it(goats):
    clusters = goats.traces().clusters.set_index("text")
    check = clusters.loc["Let me double-check that."]  # Rollouts 0, 4, ... 36: six are right.
    entropy = -0.6 * math.log2(0.6) - 0.4 * math.log2(0.4)
    assert (check["rollouts"], check["p_correct"], check["role"]) == (10, 0.6, "check")
    assert (check["entropy"], check["answer_entropy"]) == pytest.approx((entropy, entropy))
    first = clusters.loc["A farmer has 3 pens with 4 goats in each."]
    assert (first["id"], first["rollouts"], first["graded"]) == (0, 40, 39)
    assert (first["p_correct"], first["role"]) == (20 / 39, "restatement")
    assert (
        clusters.loc[["So the answer is 12.", "So the answer is 7."], "role"].tolist()
        == ["answer"] * 2
    )


def test_an_unanswered_rollout_ends_at_none_and_is_neither_right_nor_wrong(goats):
    row = goats.query(
        "MATCH (r:Rollout {graph: $graph})-[:ANSWERED]->(a:Answer {value: '(none)'}) "
        "RETURN r.id, r.truncated, r.correct IS NULL AND a.correct IS NULL"
    )
    assert row.to_numpy().tolist() == [["r39", True, True]]


def test_the_same_input_gives_the_same_graph_from_a_data_frame_too(goats, build):
    again = build(pd.DataFrame(made_up.goats()), "again", cues=made_up.CUES, themes=4)
    assert contents(again) == contents(goats)


def test_without_the_conflict_check_contradictions_share_a_cluster(build):
    rows = [{"reasoning": f"So the total number of goats is {n}."} for n in (7, 12)]
    assert len(build(rows, "apart").traces().clusters) == 2
    assert len(build(rows, "together", conflict_check=False).traces().clusters) == 1


@pytest.mark.parametrize(
    "texts",
    [
        ["Only one."],
        ["Same. Same."] * 5,
        ["Cats purr.", "Taxes rise."],
        ["", "🐐 bleats. Then 𝑥 = 1."],
    ],
)
def test_odd_inputs_give_a_sensible_graph(build, texts, tmp_path):
    rows = [cotgraph.Rollout(reasoning=text) for text in texts]
    graph = build(rows, "odd", judge="local")
    assert_reconciles(graph)
    assert [rollout.reasoning for rollout in graph.records()] == texts
    assert graph.summary()["rollouts"][0] == len(texts)
    for name in ("probable_paths", "bottlenecks", "cycles", "loops"):
        assert not graph.query(name).attrs["cut"]
    graph.export(tmp_path / "odd.svg")
    assert "Start" in (tmp_path / "odd.svg").read_text()


def test_the_command_counts_all_that_it_read(cli, workspace, tmp_path):
    path = write(tmp_path / "counted.jsonl", made_up.goats())
    path.write_text(path.read_text() + "{broken\n")
    refused = cli("ingest", path, *QUICK)
    assert (refused.status, "line 41" in refused.err) == (2, True)
    assert "counted" not in workspace.graphs()["name"].tolist()

    done = cli("ingest", path, *QUICK, "--skip-invalid", "--format", "json")
    assert "Read 41: stored 40 (1 unanswered, 1 truncated), refused 1 (1 invalid)." in done.err
    assert (
        done.rows[0].items() >= {"graph": "counted", "read": 41, "stored": 40, "refused": 1}.items()
    )
    assert "--replace" in cli("ingest", path, *QUICK, "--skip-invalid").err

    [shown] = cli("show", "counted", "--format", "json").rows
    assert (shown["graded"], shown["accuracy"], shown["steps_per_rollout"]) == (39, 20 / 39, 5.5)
    assert shown["text_bytes"] == sum(len(row["reasoning"]) for row in made_up.goats())
    assert "steps_per_rollout" in cli("show", "counted").out
    assert cli("remove", "counted").status == 0
    assert "counted" not in [row["name"] for row in cli("list", "--format", "json").rows]
    assert "There is no graph named counted" in cli("show", "counted").err


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        ([], [], "holds no rollouts"),
        ([{"reasoning": " ", "response": ""}], [], "No rollout has any reasoning"),
        ([{"reasoning": "A."}], ["--threshold", 2], "--threshold must be"),
        ([{"reasoning": "A."}], ["--embedder-key-env", "sk-secret"], "the name of a variable"),
        (
            [{"reasoning": "A."}],
            ["--embedder", "http://127.0.0.1/#m", "--dry-run"],
            "local --embedder",
        ),
        ([{"reasoning": "A."}], ["--name", " "], "cannot name a graph"),
        ([{"reasoning": "A."}], ["--cues", "missing.json"], "missing.json cannot be read"),
        ([{"reasoning": "A."}], ["--append", "--replace"], "not both"),
    ],
)
def test_a_mistake_is_named(cli, tmp_path, rows, options, cause):
    outcome = cli("ingest", write(tmp_path / "mistake.jsonl", rows), *QUICK, *options)
    assert (outcome.status, cause in outcome.err) == (2, True), outcome.err


def test_each_problem_gets_a_graph(workspace):
    rows = [{"problem": name, "reasoning": "Think."} for name in "aab"]
    counts = workspace.ingest_all(rows, "study", embedder=SMALL_EMBEDDER, judge="none")
    assert counts[["graph", "stored"]].to_numpy().tolist() == [["study-a", 2], ["study-b", 1]]
    with pytest.raises(InputError, match="2 problems"):
        workspace.ingest(rows)


def test_appending_gives_the_graph_of_all_rollouts_and_stores_none_twice(goats, build, workspace):
    rows = made_up.goats()
    graph = build(rows[:25], "grown", cues=made_up.CUES, themes=4)
    later = [{**row, "expected": None} for row in rows[15:]]
    counts = workspace.ingest_all(later, "grown", append=True)
    assert counts[["read", "stored", "refused", "rollouts"]].to_numpy().tolist() == [
        [25, 15, 10, 40]
    ]
    assert contents(graph) == contents(goats)
    version = graph.version
    assert workspace.ingest_all(rows, "grown", append=True)["stored"][0] == 0
    assert graph.version == version
    with pytest.raises(InputError, match="two expected answers"):
        workspace.ingest([{**rows[0], "expected": "13"}], "grown", append=True)


def test_appended_rollouts_are_graded_as_the_graph_was(build, workspace):
    build(
        [{"response": "It is \\boxed{19}."}, {"response": "19"}],
        "strict",
        grader="boxed",
        expected=19,
    )
    graph = workspace.ingest(
        [{"response": "\\boxed{19.0}"}, {"response": "So 19"}], "strict", append=True
    )
    assert [(r.answer, r.correct) for r in graph.records()] == [("19", True), (None, None)] * 2


def test_merged_graphs_line_up(goats, build, cli, workspace):
    build(made_up.goats()[:20], "left", cues=made_up.CUES)
    build(made_up.goats()[20:], "right")
    assert (
        cli("merge", "left", "right", "--name", "both", "--format", "json").rows[0]["rollouts"]
        == 40
    )
    both = workspace.graph("both")
    assert both.traces().paths.items.tolist() == goats.traces().paths.items.tolist()
    assert both.groups("source_graph")[["group", "rollouts"]].to_numpy().tolist() == [
        ["left", 20],
        ["right", 20],
    ]
    assert both.cues() == made_up.CUES


def test_names_and_properties_stay_text(workspace, build):
    name, key = "x'}) DETACH DELETE n // $graph `", "a` = 1 SET n.`b"
    graph = build([{"reasoning": "Fine.", key: "v"}], name)
    assert graph.query("answers", property=key, value="v")["rollouts"].tolist() == [1]
    assert one(graph, "MATCH (g:Graph {name: $graph}) RETURN g.name") == name
    workspace.remove(name)


def test_a_store_of_a_newer_format_is_refused_by_name(goats, monkeypatch):
    monkeypatch.setattr(database, "FORMAT", 0)
    with pytest.raises(DatabaseError, match=r"has format 3.*Upgrade"):
        cotgraph.connect().graphs()


def test_an_own_server_is_selected_and_one_without_gds_is_told_so(cli, tmp_path, monkeypatch):
    path = write(tmp_path / "rows.jsonl", made_up.goats())
    with plain_server(tmp_path / "plain") as connection:
        monkeypatch.setenv("NEO4J_URI", connection.uri)
        assert "NEO4J_PASSWORD" in cli("list").err
        monkeypatch.setenv("NEO4J_PASSWORD", connection.password)
        assert cli("list", "--format", "json").rows == []
        outcome = cli("ingest", path, *QUICK)
        assert (outcome.status, "has no Graph Data Science" in outcome.err) == (2, True)
    assert "does not answer" in cli("list").err
    monkeypatch.setenv("NEO4J_URI", "bolt://neo4j:secret@127.0.0.1")
    assert "cannot hold a password" in (message := cli("list").err) and "secret" not in message
    monkeypatch.setenv("NEO4J_URI", "localhost")
    assert "is no Neo4j address" in cli("list").err
