from functools import partial
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cotgraph.ingest.clusters.formatting_variants import gather_twins
from cotgraph.ingest.clusters.judges import local_judge
from cotgraph.ingest.clusters.merging import dense_parts, partition
from cotgraph.store.leiden import leiden
from tests.made_up import steps_of

PAIRS = st.sets(
    st.tuples(st.integers(0, 11), st.integers(0, 11)).filter(lambda p: p[0] < p[1]), max_size=45
)


def assert_sound(parts, accepted, conflicts):
    same = nx.Graph(list(accepted))
    assert sorted(member for part in parts for member in part) == sorted(same)
    for part in parts:
        assert not conflicts.intersection(combinations(sorted(part), 2))
        assert all(2 * degree >= len(part) - 1 for _, degree in same.subgraph(part).degree)


@given(PAIRS.filter(bool), PAIRS)
def test_every_part_has_half_of_its_edges_and_no_conflict(accepted, conflicts):
    same, conflicts = nx.Graph(list(accepted)), conflicts - accepted
    parts = list(dense_parts(set(same), same, lambda a, b: (a, b) in conflicts))
    assert_sound(parts, accepted, conflicts)


@settings(max_examples=8)
@given(PAIRS, PAIRS)
def test_so_does_every_part_from_leiden(workspace, accepted, conflicts):
    conflicts -= accepted
    parts = partition(
        sorted(accepted), lambda a, b: (a, b) in conflicts, partial(leiden, workspace.database)
    )
    assert_sound(parts, accepted, conflicts)


def test_two_results_joined_through_a_question_are_parted():
    parts = dense_parts({0, 1, 2}, nx.Graph([(0, 1), (0, 2)]), lambda a, b: (a, b) == (1, 2))
    assert list(parts) == [{0, 1}, {2}]


def test_leiden_parts_two_cliques_and_survives_a_resolution_that_moves_nothing(workspace):
    sources, targets = np.array(nx.barbell_graph(4, 0).edges).T
    with leiden(workspace.database, 8, sources, targets, np.ones(len(sources))) as communities:
        assert communities(1.0).tolist() == [0, 0, 0, 0, 1, 1, 1, 1]
        assert communities(1e6).tolist() == list(range(8))
    assert workspace.database.driver.execute_query("CALL gds.graph.list()").records == []


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        ("She has two brothers.", "She has 2 brothers.", True),
        ("Her mother has 2 brothers.", "Her father has 2 sisters.", False),
        ("She has a black dog and a cat.", "She has a dog.", False),
    ],
)
def test_the_local_judge_wants_entailment_both_ways(a, b, same):
    assert local_judge([([a], [b])]) == [same]


def test_the_local_judge_merges_clusters_and_its_verdicts_are_stored(build):
    texts = [
        "The woman has two brothers.",
        "The lady has 2 brothers.",
        "The woman has two nephews.",
    ]
    rows = [{"reasoning": text, "response": "2"} for text in texts]
    options = {"threshold": 0.999, "judge_threshold": 0.5}
    assert len(build(rows, "unjudged", **options).traces().clusters) == 3
    judged = build(rows, "judged", judge="local", **options)
    assert set(judged.query("cluster_wordings", cluster=0)["text"]) == set(texts[:2])
    verdicts = judged.query("verdicts", cluster=0)
    assert verdicts[["same", "merged"]].to_numpy().tolist() == [
        [True, True],
        [False, False],
        [False, False],
    ]


def test_one_sentence_in_several_typographies_is_one_cluster(build):
    twins = [
        "- Ann's aunt has 2 sons.",
        "4. Ann’s aunt has **2 sons**",
        "### Ann's aunt has 2 sons:",
    ]
    others = ["Ann's aunt has 2 sons?", "It is 2**3.", "It is 23.", "-5 is left.", "5 is left."]
    rows = [{"reasoning": text} for text in twins + others]
    options = {"threshold": 0.9999, "judge_threshold": 0.9999}
    assert len(build(rows, "unjudged", **options).traces().clusters) == 8
    judged = build(rows, "judged", judge="local", **options)
    assert set(judged.query("cluster_wordings", cluster=0)["text"]) == set(twins)
    assert len(judged.traces().clusters) == 6


def test_twins_go_where_most_of_their_steps_are_unless_their_claims_differ():
    steps = steps_of(["Add up.", "- Add up.", "- Add up.", "Sum up.", "1. Add up."], "sentences")
    given = {"Add up.": (0, 0), "- Add up.": (0, 5), "Sum up.": (0, 5), "1. Add up.": (1, 7)}
    claim_of, labels = np.array([given[text] for text in steps.texts]).T
    moved = dict(zip(steps.texts, gather_twins(steps, claim_of, labels), strict=True))
    assert moved == {"Add up.": 0, "- Add up.": 0, "Sum up.": 0, "1. Add up.": 1}


def test_the_judge_limit_says_how_many_pairs_were_left(build, capsys):
    rows = [{"reasoning": f"The {who} has two brothers."} for who in ("woman", "lady", "girl")]
    build(rows, "limited", judge="local", threshold=0.999, judge_threshold=0.5, judge_limit=1)
    assert "2 more were left apart" in capsys.readouterr().err
