"""The graphdatascience client, as the docs show it."""

import re
from pathlib import Path

import pytest

from cotgraph.store import projections as stored_projections
from tests.queries.test_own_cypher import projections

PAGE = Path(__file__).parents[2] / "docs" / "gds.md"


def test_the_notebook_of_the_docs_runs(goats, florist, workspace):
    names = {}
    for cell in re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL):
        exec(cell, names)
    in_cypher = florist.query(
        "CALL gds.pageRank.stream($projection, {relationshipWeightProperty: 'count'}) "
        "YIELD nodeId, score RETURN gds.util.asNode(nodeId).text AS text ORDER BY score DESC LIMIT 3"
    )
    assert names["top"]["text"].tolist()[:3] == in_cypher["text"].tolist()
    assert len(names["found"]) == len(set(florist.traces(where={"correct": False}).paths.items))
    assert not projections(workspace)


def test_a_projection_lasts_as_long_as_its_block(goats, workspace, monkeypatch):
    monkeypatch.setattr(stored_projections, "_ABANDONED_AFTER_SECONDS", -1)
    with pytest.raises(ZeroDivisionError), goats.gds(level="strategy") as (gds, projection):
        stored_projections.drop_abandoned(workspace.database)
        degrees = gds.degree_centrality.stream(projection, relationship_weight_property="count")
        ids = [node["id"] for node in gds.util.as_nodes(degrees["nodeId"].tolist())]
        assert dict(zip(ids, degrees["score"], strict=True)) == {
            "multiply": 6,
            "add": 4,
            "check": 0,
        }
        raise ZeroDivisionError
    assert not projections(workspace)
    assert len(goats.query("answers")) == 3
