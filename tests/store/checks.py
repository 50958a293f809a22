"""What must hold of every stored graph."""

import pytest


def one(graph, cypher):
    return graph.query(cypher).iloc[0, 0]


def assert_reconciles(graph):
    listed = graph._snapshot.stored.fields
    rollouts = one(
        graph, "MATCH (r:Rollout {graph: $graph})-[:ANSWERED]->(:Answer) RETURN count(r)"
    )
    steps = one(
        graph,
        "MATCH (r:Rollout {graph: $graph})-[:HAS_STEP]->(s:Step)-[:IN_CLUSTER]->(c)-[:IN_THEME]->() "
        "WHERE s.text = substring(r.reasoning, s.start, s.end - s.start) "
        "AND c.id = r.cluster_path[s.index] "
        "AND (s.index = r.steps - 1 OR (s)-[:THEN]->(:Step {index: s.index + 1})) RETURN count(s)",
    )
    assert (rollouts, steps) == (listed["rollouts"], listed["steps"])
    edges = graph.query(
        "MATCH (n:Start|Cluster {graph: $graph})-[e:NEXT]->() "
        "RETURN n.id, sum(e.count) AS count, sum(e.probability) AS total",
        max_rows=None,
    )
    assert edges["count"].sum() == steps + rollouts
    assert edges["total"].to_numpy() == pytest.approx(1)
    assert one(graph, "MATCH (a:Answer {graph: $graph}) RETURN sum(a.rollouts)") == rollouts
    assert one(graph, "MATCH (c:Cluster {graph: $graph}) RETURN sum(c.steps)") == steps


def contents(graph):
    """All of a graph that does not depend on its name or on when it was built."""
    traces = graph.traces()
    edges = graph.query(
        "MATCH (a {graph: $graph})-[e:NEXT|SWITCH]->(b) RETURN type(e), a.id, b.id, b.value, properties(e)"
    )
    tables = [traces.rollouts, traces.clusters, *traces.nodes.values()]
    return (
        [table.to_json() for table in tables],
        traces.paths.items.tolist(),
        sorted(edges.to_csv(index=False).splitlines()),
    )


def unclustered_contents(workspace, name):
    """All that a graph has before it is clustered. It is read past cotgraph, which would cluster."""
    statements = [
        "MATCH (r:Rollout {graph: $graph})-[:ANSWERED]->(a:Answer {graph: $graph}) "
        "RETURN r {.*, graph: 0, cotgraph_build: 0, cluster_path: 0, "
        "theme_path: 0, theme_starts: 0} AS rollout, "
        "a.value, a.correct, a.rollouts ORDER BY r.ordinal",
        "MATCH (r:Rollout {graph: $graph})-[:HAS_STEP]->(s) RETURN r.ordinal, properties(s), "
        "[(s)-[:THEN]->(n) | n.index], [(s)-[:USES]->(u {graph: $graph}) | u.id] "
        "ORDER BY r.ordinal, s.index",
        "MATCH (n:Role|Strategy {graph: $graph}) RETURN n {.*, graph: 0, cotgraph_build: 0, "
        "position: round(n.position, 6)} AS node, COLLECT { MATCH (n)-[e:SWITCH]->(m) "
        "RETURN [m.id, properties(e)] ORDER BY m.id } AS edges ORDER BY labels(n), n.id",
        "MATCH (g:Graph {name: $graph}) RETURN g.expected, g.rollouts, g.steps, g.unanswered, "
        "g.truncated, g.text_bytes, g.strategies",
    ]
    run = workspace.database.driver.execute_query
    found = [[record.values() for record in run(each, graph=name).records] for each in statements]
    assert all(found)
    return found


def strays(workspace):
    """Nodes that belong to no graph."""
    [[count]] = workspace.database.driver.execute_query(
        "MATCH (n) WHERE n:CotgraphDraft OR (n:Step AND NOT (n)<--(:Rollout)) "
        "OR (n.cotgraph_build IS NOT NULL AND NOT n:Study AND ("
        "NOT EXISTS { (:Graph {cotgraph_build: n.cotgraph_build}) } "
        "OR (n.graph IS NULL AND NOT n:Graph|CotgraphIdeaSet|CotgraphQuotation))) RETURN count(n)"
    ).records
    return count
