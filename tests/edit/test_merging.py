"""A merge of graphs, or a join of themes, keeps what the user gave each of them."""

import pandas as pd
import pytest

from cotgraph.errors import InputError
from tests import made_up
from tests.examples import leaving_no_graphs

ROWS = made_up.goats()


@pytest.fixture
def pair(workspace, build):
    """They share the rollouts r10 to r19."""
    with leaving_no_graphs(workspace):
        yield build(ROWS[:20], "left", themes=4), build(ROWS[10:30], "right", themes=4)


def theme_of(graph, text):
    cypher = "MATCH (:Cluster {graph: $graph, text: $text})-[:IN_THEME]->(t) RETURN t.id, t.label AS name"
    return graph.query(cypher, text=text).iloc[0].tolist()


def test_a_merge_keeps_the_properties_tags_and_theme_names_of_both(workspace, pair):
    left, right = pair
    left.add_properties(pd.DataFrame({"id": ["r12"], "rating": [1], "adds": ["by eye"]}))
    right.add_properties(pd.DataFrame({"id": ["r12"], "rating": [2], "verdict": ["odd"]}))
    right.tag("adds", regex="addition")
    checks, ends = "Let me double-check that.", "So the answer is 12."
    left.themes(rename={theme_of(left, checks)[0]: "Checks"})
    right.themes(rename={theme_of(right, ends)[0]: "Ends", theme_of(right, checks)[0]: "Verifies"})
    merged = workspace.merge(["left", "right"], "both")
    assert (
        merged.records()[12].properties.items()
        >= {
            "rating": 1,
            "rating_2": 2,
            "verdict": "odd",
            "adds": False,
            "input_adds": "by eye",
        }.items()
    )
    assert theme_of(merged, ends)[1] == "Ends"
    assert theme_of(merged, checks)[1] == "Checks / Verifies"


def test_a_join_keeps_the_names_that_were_given(pair):
    graph = pair[0]
    graph.themes(rename={1: "Sets\u00a0up", 3: "Ends"})
    assert graph.themes(join=[0, 1])["label"][0] == "Sets up"
    assert graph.themes(join=[0, 2])["label"][0] == "Sets up / Ends"
    assert graph.themes(join=[0, 1], rename={1: "All"})["label"].tolist() == ["All"]
    with pytest.raises(InputError, match="a line of text"):
        graph.themes(rename={0: "Two\nlines"})
