"""Ideas are stored once, and keep their ids, members and quotations."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import cotgraph
from cotgraph.build.idea_set import _packed, _unpacked
from cotgraph.data.arrays import RaggedArray, Steps
from cotgraph.findings.ideas import Idea, Ideas
from cotgraph.queries.catalog import statement
from tests import made_up

MORE = [
    row | {"id": f"more-{at}", "reasoning": f"Goats like fresh hay. {row['reasoning']}"}
    for at, row in enumerate(made_up.goats()[15:20] * 9)
]


def counted(graph, label):
    cypher = (
        f"MATCH (g:Graph {{name: $graph}}), (n:{label}) WHERE n.cotgraph_build = g.cotgraph_build"
    )
    return graph.query(f"{cypher} RETURN count(n) AS n")["n"].item()


def test_a_later_command_needs_neither_the_vectors_nor_the_judge(build, monkeypatch):
    first = build(made_up.goats(), "stored-ideas", themes=2).why()
    monkeypatch.setattr("cotgraph.snapshot.Snapshot.load_vectors", None)
    monkeypatch.setattr("cotgraph.build.idea_set.quote", None)
    with cotgraph.connect() as fresh:
        graph = fresh.graph("stored-ideas")
        assert graph.why().equals(first) and first["significant"][0]
        stored = graph.query(
            "MATCH (i:Idea {graph: $graph}) RETURN i.id AS id, i.agreement AS share"
        )
    assert stored.set_index("id")["share"][first["idea"][0]] == first["agreement"][0] == 1


def test_an_idea_keeps_its_id_when_a_rebuild_renumbers_the_clusters(build, workspace):
    graph = build(made_up.goats(), "kept-ideas", themes=2)
    ideas = graph.why().head(1)["idea"].tolist() + [
        int(each.feature.item)
        for route in graph.routes().records
        for each in route.along
        if each.feature.level.name == "idea"
    ]
    said = {idea: set(graph.passages(idea)["text"]) for idea in ideas}
    clusters = graph.traces().clusters["text"].tolist()
    workspace.ingest(MORE[:3], graph.name, append=True)
    assert {idea: set(graph.passages(idea)["text"]) for idea in ideas} == said
    workspace.ingest(MORE, graph.name, append=True, rebuild=True)
    assert graph.traces().clusters["text"].tolist()[: len(clusters)] != clusters
    assert {idea: set(graph.passages(idea)["text"]) for idea in ideas} == said
    assert counted(graph, "CotgraphIdeaSet") == 1


def test_an_idea_of_store_format_2_stays_with_its_id_and_its_members(build, workspace):
    graph = build(made_up.goats(), "older-ideas", themes=2)
    idea = int(graph.why()["idea"][0])
    said = graph.passages(idea)
    with workspace.database.session() as session:
        session.run(
            "MATCH (graph:Graph {name: $name}), (idea:Idea {graph: $name, id: $id}) "
            "SET idea.id = 9990, idea.text = 'The goats have 5 legs.' "
            "REMOVE idea.kind, idea.agreement, graph.ideas_checked WITH graph "
            "MATCH (new:CotgraphIdeaSet|CotgraphQuotation {cotgraph_build: graph.cotgraph_build}) "
            "DELETE new",
            name=graph.name,
            id=idea,
        ).consume()
        session.run(statement("migrations/3_ideas")).consume()
    with cotgraph.connect() as fresh:
        graph = fresh.graph(graph.name)
        assert "5 legs" not in " ".join(graph.why()["text"])
        assert graph.passages(9990).equals(said)
        assert graph.query("ideas").set_index("idea")["rollouts"][9990] == len(said)


def test_a_removed_graph_leaves_none_of_its_ideas(build, workspace, goats):
    graph = build(made_up.goats(), "removed-ideas", themes=2)
    assert counted(graph, "CotgraphQuotation") > 0
    workspace.remove(graph.name)
    orphans = goats.query(
        "MATCH (n:CotgraphQuotation|CotgraphIdeaSet) "
        "WHERE NOT EXISTS { (:Graph {cotgraph_build: n.cotgraph_build}) } RETURN count(n) AS n"
    )
    assert orphans["n"].item() == 0


@given(st.lists(st.sets(st.integers(0, 699), min_size=1), max_size=4), st.randoms())
def test_stored_ideas_hold_the_same_texts_however_those_are_numbered(groups, random):
    def numbered(order):
        wordings = RaggedArray.of([np.argsort(order)])
        return Steps([f"text {at}" for at in order], wordings, wordings, wordings)

    def spelled(ideas, steps):
        members = [{steps.texts[at] for at in each} for each in ideas.members]
        return members, {steps.texts[at] for at in np.flatnonzero(ideas.states_answer)}

    before = numbered(range(700))
    after = numbered(np.random.default_rng(random.randrange(9)).permutation(700))
    rows = [Idea(at, min(each), np.array(sorted(each)), False, 1) for at, each in enumerate(groups)]
    ideas = Ideas.of(rows, np.arange(700) % 7 == 0, np.ones(700, bool))
    assert spelled(_unpacked(_packed(ideas, before), after), after) == spelled(ideas, before)
