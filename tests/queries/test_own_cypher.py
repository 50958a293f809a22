"""GDS from the user's own Cypher, hints on silent slips, and queries that run away."""

import subprocess
import sys
import time

import pytest

from cotgraph.errors import QueryError
from cotgraph.queries.catalog import named_queries

RANKS = (
    "CALL gds.degree.stream($projection) YIELD nodeId, "
    "score RETURN gds.util.asNode(nodeId).id AS id, score"
)


def projections(workspace):
    return workspace.database.driver.execute_query("CALL gds.graph.list()").records


@pytest.mark.parametrize(
    ("options", "degrees"),
    [
        ({}, {"multiply": 1, "add": 1, "check": 0}),
        ({"direction": "backward"}, {"multiply": 0, "add": 0, "check": 2}),
        ({"direction": "both", "where": {"correct": True}}, {"multiply": 1, "check": 1}),
    ],
)
def test_a_projection_has_a_level_a_direction_and_a_group(goats, workspace, options, degrees):
    assert dict(goats.query(RANKS, level="strategy", **options).to_numpy().tolist()) == degrees
    assert not projections(workspace)


@pytest.mark.parametrize(
    "mode",
    ["write($projection, {writeProperty: 'x'})", "mutate($projection, {mutateProperty: 'x'})"],
)
def test_algorithms_that_write_are_refused(goats, workspace, mode):
    with pytest.raises(QueryError, match="read-only"):
        goats.query(f"CALL gds.pageRank.{mode}")
    assert not projections(workspace)


def test_the_projection_of_a_killed_query_is_dropped_by_the_next(goats, workspace):
    code = (
        "import os, cotgraph; from cotgraph.store import querying; "
        "querying._run_statements = lambda *given: os._exit(9); "
        f"cotgraph.connect().graph('goats').query({RANKS!r})"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 9
    assert len(projections(workspace)) == 1
    goats.query(RANKS)
    assert not projections(workspace)


@pytest.mark.parametrize(
    ("cypher", "hint"),
    [
        ("MATCH (r:Rollout {graph: $graph}) RETURN r.modle", "Did you mean model"),
        ("MATCH (s:Step {graph: $graph}) RETURN s.text", "HAS_STEP"),
        (
            "MATCH (r:Rollout {graph: $graph}) WHERE r.answer = 12 RETURN r.id",
            "never equals a number",
        ),
    ],
)
def test_a_silent_slip_is_named(goats, cypher, hint):
    assert hint in " ".join(goats.query(cypher).attrs["notes"])
    assert not goats.query(
        "MATCH (r:Rollout {graph: $graph}) WHERE r.answer = '12' RETURN r.model"
    ).attrs["notes"]


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("switch_passages", {"source": "multiply", "target": "check"}),
        ("switch_passages", {"source": "check", "target": "answer", "level": "role"}),
        ("after_cluster", {"cluster": 0}),
        ("bottlenecks", {}),
    ],
)
def test_an_edited_copy_of_a_named_query_behaves_as_the_original(goats, name, given):
    original = goats.query(name, given)
    copy = goats.query(named_queries()[name].cypher.replace("RETURN ", "RETURN  "), given)
    assert len(original) and copy.to_numpy().tolist() == original.to_numpy().tolist()


def test_probable_paths_can_keep_to_those_that_rollouts_took(goats):
    assert goats.query("probable_paths", taken=True)["rollouts"].tolist() == [14, 6]


@pytest.mark.parametrize(
    ("cypher", "timeout", "cause"),
    [
        (
            "RETURN reduce(a = 0, x IN range(1, 100000) | a + reduce(b = 0, y IN range(1, "
            "100000) | b + x % y))",
            1,
            "stopped after 1 seconds",
        ),
        ("RETURN size(reduce(text = 'ab', x IN range(1, 31) | text + text))", 60, "memory"),
    ],
)
def test_a_runaway_query_is_named_and_leaves_a_working_server(goats, cypher, timeout, cause):
    began = time.monotonic()
    with pytest.raises(QueryError, match=cause):
        goats.query(cypher, timeout=timeout)
    assert time.monotonic() - began < timeout + 60  # Left alone, the first would take minutes.
    assert goats.query("answers")["rollouts"].sum() == 40
