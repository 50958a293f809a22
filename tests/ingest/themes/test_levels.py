from functools import partial

import pandas as pd
import pytest

from cotgraph import embeddings
from cotgraph.data.arrays import RaggedArray
from cotgraph.errors import CotgraphError
from cotgraph.ingest import themes
from cotgraph.store.leiden import leiden
from tests import made_up
from tests.queries.test_queries import rows

TREE = {
    "A": "I suspect the frontend request. It may never leave the page.",
    "B": "I suspect the database write. It may be rolled back.",
    "C": "Open the network console. Look for failures.",
    "D": "Run a test script. See what comes back.",
    "E": "Read the server logs. Look for errors.",
    "F": "Examine the transformation layer. Look for corruption.",
}
TREE_CUES = {
    "A": ["frontend"],
    "B": ["database write"],
    "C": ["network console"],
    "D": ["test script"],
    "E": ["server logs"],
    "F": ["transformation layer"],
}
WALKS = {"AC": 6, "AD": 5, "BE": 6, "BF": 5, "ACBE": 2, "BFAD": 1, "ADAC": 1}


@pytest.fixture(scope="module")
def tree(build):
    walks = [walk for walk, count in WALKS.items() for _ in range(count)]
    source = [{"reasoning": " ".join(TREE[at] for at in walk), "walk": walk} for walk in walks]
    return build(source, "debugging", cues=TREE_CUES)


def test_a_tree_and_its_back_edges_are_recovered(tree):
    switches = tree.query("strategy_switches")
    found = {
        source + target: (count, back)
        for source, target, count, back in rows(switches, "source", "target", "count", "back")
    }
    forward = {"AC": 9, "AD": 7, "BE": 8, "BF": 6}
    back = {"CB": 2, "FA": 1, "DA": 1}
    assert found == {k: (n, False) for k, n in forward.items()} | {
        k: (n, True) for k, n in back.items()
    }
    assert rows(tree.query("back_edges"), "source", "target", "returns") == [
        ["C", "B", 0],
        ["D", "A", 1],
        ["F", "A", 0],
    ]
    assert rows(tree.query("begin_and_end"), "strategy", "begin", "end")[:3] == [
        ["A", 14, 0],
        ["B", 12, 0],
        ["C", 0, 7],
    ]


@pytest.mark.parametrize("level", ["strategy", "theme"])
def test_stored_switches_equal_those_that_the_queries_and_the_pictures_count(tree, level):
    stored = tree.query(
        f"MATCH (a:{level.title()} {{graph: $graph}})-[s:SWITCH]->(b) "
        "RETURN a.id AS source, b.id AS target, "
        "s.count AS count, s.rollouts AS rollouts, s.back AS back ORDER BY count DESC, source, target"
    )
    assert len(stored)
    assert rows(tree.query("strategy_switches", level=level), *stored) == rows(stored, *stored)
    flow = tree.flow(level)
    inner = flow.nodes.loc[flow.nodes["kind"] == level, "id"].to_dict()
    drawn = [
        [inner[a], inner[b], *rest]
        for a, b, *rest in rows(flow.edges, *stored)
        if {a, b} <= set(inner)
    ]
    assert sorted(drawn) == sorted([str(a), str(b), *rest] for a, b, *rest in rows(stored, *stored))


def test_a_groups_back_edges_run_against_the_order_of_the_whole_graph(tree):
    assert rows(tree.query("back_edges", property="walk", value="ACBE"), "source", "target") == [
        ["C", "B"]
    ]


def test_patterns_passages_and_the_most_switching(tree):
    assert (
        tree.query("rollouts_matching", pattern="A > * > B")["algorithm"].tolist()
        == ["A > C > B > E"] * 2
    )
    assert len(tree.query("rollouts_matching", pattern="A > C", exact=True)) == 6
    assert rows(tree.query("most_switching", limit=4), "switches", "returns") == [[3, 0]] * 3 + [
        [3, 1]
    ]
    passage = tree.query("switch_passages", source="F", target="A")
    assert rows(passage, "before", "after") == [
        ["Look for corruption.", "I suspect the frontend request."]
    ]


def test_usage_and_algorithms_carry_accuracy(goats):
    usage = goats.query("strategy_usage", property="model", value="small")
    assert rows(usage, "strategy", "rollouts", "accuracy", "unanswered") == [
        ["multiply", 5, 1, 0],
        ["add", 15, 0, 1],
        ["check", 5, 0.4, 0],
    ]
    assert rows(goats.query("algorithms"), "algorithm", "rollouts")[:3] == [
        ["add", 16],
        ["multiply", 14],
        ["multiply > check", 6],
    ]
    assert goats.query("rollout_steps", ordinal=0)["strategy"].fillna("").tolist() == [
        "",
        *["multiply"] * 3,
        *["check"] * 3,
    ]


def test_relabelling_and_recounting_embed_nothing(build, cli, tmp_path, monkeypatch):
    graph = build(made_up.goats(), "relabelled")
    monkeypatch.delattr(embeddings.encoder, "_unit_vectors")
    with pytest.raises(CotgraphError, match="level=theme"):
        graph.query("back_edges")
    assert "--cues" in cli("strategies", "relabelled").err
    graph.strategies(made_up.CUES)
    (tmp_path / "cues.yaml").write_text("sum: [addition, subtraction]")
    outcome = cli("strategies", "relabelled", "--cues", tmp_path / "cues.yaml", "--format", "json")
    assert [(row["strategy"], row["rollouts"]) for row in outcome.rows] == [("sum", 20)]
    assert "never match: 1 of 2: 'subtraction'" in outcome.err
    assert (
        graph.query("MATCH (:Step)-[u:USES]->(:Strategy {graph: $graph}) RETURN count(u)").iloc[
            0, 0
        ]
        == 68
    )
    assert "Commonest algorithms" in cli("strategies", "relabelled").out
    for count in (2, 5):
        found = cli("themes", "relabelled", "--count", count, "--format", "json").rows
        assert (len(found), sum(theme["steps"] for theme in found)) == (count, 220)
        texts = " ".join([*graph.traces().names("cluster"), "States an answer", "arithmetic"])
        phrases = [part for theme in found for part in theme["label"].split(", ")]
        assert all(part.removeprefix("Various: ").lower() in texts.lower() for part in phrases)


def test_clusters_outside_the_core_join_the_theme_that_they_are_tied_to(workspace, monkeypatch):
    monkeypatch.setattr(themes, "CORE", 4)
    paths = RaggedArray.of([[0, 1, 4, 6]] * 5 + [[2, 3, 5, 7]] * 5)
    clusters = pd.DataFrame(
        {"text": "Go on.", "role": "work", "rollouts": 5, "steps": 5, "neighbours": [[]] * 8}
    )
    level = themes.find_themes(paths, clusters, 2, 1, partial(leiden, workspace.database))
    assert level.of_cluster.tolist() == [0, 0, 1, 1, 0, 1, 0, 1]


def test_themes_keep_the_two_ways_apart(goats):
    theme = goats.traces().clusters.set_index("text")["theme"]
    assert theme["The pens are all alike."] == theme["Multiplication is the tool here."]
    assert theme["Let me walk past every pen."] == theme["Simple addition will do."]
    assert theme["Simple addition will do."] != theme["Multiplication is the tool here."]


def test_no_themes_name_holds_a_value_that_few_of_its_rollouts_state(build):
    rows = [
        {
            "reasoning": (
                f"The pens hold {at % 4 + 5} goats each. "
                f"The sheds hold {at % 4 + 5} sheep each. So the answer is {at % 3}."
            )
        }
        for at in range(24)
    ]
    themes = build(rows, "named", themes=2).themes()
    assert any(themes["example"][0] in row["reasoning"] for row in rows)
    labels = themes["label"].tolist()
    assert labels[1] == "States an answer" and not any(map(str.isdigit, labels[0]))
