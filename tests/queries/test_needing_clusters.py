"""Only a query that reads clusters waits for a study's problems to get them."""

import pytest

from cotgraph.queries.catalog import named_queries, parse
from cotgraph.store import graphs
from cotgraph.store.querying import graphs_meant
from tests import made_up
from tests.conftest import SMALL_EMBEDDER
from tests.examples import leaving_no_graphs


@pytest.mark.parametrize(
    ("cypher", "reads"),
    [
        ("MATCH (c:Cluster {graph: $graph}) RETURN c", True),
        ("MATCH (c:`Theme`) RETURN c", True),
        ("MATCH (s:Step)-[:IN_CLUSTER]->(c) RETURN c", True),
        ("MATCH (r:Rollout) RETURN r['theme_path']", True),
        ("MATCH (g:Graph) RETURN g.clusters", True),
        ("MATCH (s:Step)-->(c) RETURN c", True),
        ("MATCH (s:Step)<-[e*1..2]-(c) RETURN c", True),
        ("MATCH (n {graph: $graph}) RETURN labels(n)", True),
        ("MATCH (a)-[:SWITCH]->(b) RETURN a", True),
        ("CALL gds.degree.stream($projection) YIELD score RETURN score", True),
        ("MATCH (a:Role)-[:SWITCH]->(b) RETURN a", False),
        ("MATCH (r:Rollout)-[:HAS_STEP]->(s) RETURN count(s) - (1) // no Cluster", False),
        ("MATCH (s:Step) WHERE s.text CONTAINS 'Start the NEXT Theme' RETURN s", False),
    ],
)
def test_what_a_users_query_reads(cypher, reads):
    assert parse(cypher).reads_clusters({}) == reads


def test_a_named_query_goes_by_its_level():
    queries = named_queries()
    assert not any(queries[name].reads_clusters({}) for name in queries if "study" in name)
    assert not queries["strategy_usage"].reads_clusters({"level": "role"})
    assert queries["algorithms"].reads_clusters({"level": "theme"})
    assert queries["switch_graph"].reads_clusters({})


def test_a_query_over_the_store_needs_only_the_graphs_that_it_names():
    stored = [graphs.StoredGraph({"name": name}) for name in "abc"]

    def meant(cypher, **given):
        return "".join(graph.name for graph in graphs_meant(parse(cypher), given, stored))

    assert meant("MATCH (:Cluster {graph: 'a'}), (:Theme {graph: $g}) RETURN 1", g="c") == "ac"
    assert meant("MATCH (g:Graph), (:Cluster {graph: g.name}), ({graph: 'a'}) RETURN 1") == "abc"
    assert meant("MATCH (c:Cluster) WHERE c.graph <> 'a' RETURN 1") == "abc"


def test_cypher_over_a_studys_clusters_is_never_empty(workspace, monkeypatch):
    from cotgraph.build import job
    from cotgraph.embeddings import local_encoder

    monkeypatch.setattr(job, "encoder_for", lambda *_, **__: local_encoder(SMALL_EMBEDDER))
    monkeypatch.setattr(job, "_judge", lambda *_: None)
    start = "MATCH (:Study {name: $study})-[:INCLUDES]->(g) "
    with leaving_no_graphs(workspace):
        workspace.ingest_all(made_up.pens(3) + made_up.pens(4), "lazy")
        study = workspace.study("lazy")
        assert study.query(start + "RETURN g.clustered AS done")["done"].tolist() == [False] * 2
        steps = study.query(
            start + "MATCH (c:Cluster {graph: g.name}) RETURN sum(c.steps) AS steps"
        )
        assert steps["steps"][0] == 2 * 220
