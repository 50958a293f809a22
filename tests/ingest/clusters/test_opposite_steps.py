import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cotgraph.data.settings import BuildSettings
from cotgraph.ingest.clusters import cluster_texts, opposite_steps
from cotgraph.ingest.clusters.conflicts import Conflicts, texts_conflict
from cotgraph.ingest.clusters.opposite_steps import separate_opposites
from cotgraph.ingest.clusters.placing import place

CASES = Path(__file__).parents[2] / "cases/opposites.jsonl"
DEFAULTS = BuildSettings()
NO_JUDGE = BuildSettings(judge="none")


def alike(texts):
    """Vectors from an embedder that sees no difference at all."""
    return np.full((len(texts), 4), 0.5, np.float32)


def clusters(texts, settings=DEFAULTS, skipped=()):
    conflicts = Conflicts.among(texts, check=settings.conflict_check)
    labels = cluster_texts(alike(texts), conflicts, settings.threshold)
    return separate_opposites(texts, alike(texts), conflicts, labels, skipped, settings)[0].tolist()


@pytest.mark.parametrize(
    ("subject", "word", "opposite"),
    [
        ("the series", "converges", "diverges"),
        ("the number is", "prime", "composite"),
        ("the defendant is", "guilty", "innocent"),
    ],
)
def test_a_cluster_of_opposites_is_split_by_side(subject, word, opposite):
    openings = ["So", "Hence", "By the argument above,", "It follows that"]
    labels = clusters(
        [f"{each} {subject} {side}." for side in (word, opposite) for each in openings]
    )
    assert labels == [labels[0]] * 4 + [1 - labels[0]] * 4


def test_most_opposites_of_other_fields_part_and_few_synonyms():
    cases = [json.loads(line) for line in CASES.read_text("utf-8").splitlines()]
    parted = {True: [], False: []}
    for case in cases:
        if case["set"] == "held out":
            parted[case["opposite"]].append(max(clusters([case["a"], case["b"]])))
    assert np.mean(parted[True]) >= 0.75 and np.mean(parted[False]) <= 0.15


def test_prefixes_need_no_judge(monkeypatch):
    monkeypatch.delattr(opposite_steps, "contradicts")
    assert clusters(["It is endothermic.", "So it is exothermic."], NO_JUDGE) in ([0, 1], [1, 0])
    assert clusters(["It is big.", "So it is large."], NO_JUDGE) == [0, 0]


def test_two_ways_to_deny_are_no_opposites():
    assert clusters(["The proof is not valid.", "The proof is invalid."]) == [0, 0]


def test_tool_calls_and_unchecked_steps_stay_together():
    texts = ["search stable orbit", "search unstable orbit"]
    assert clusters(texts, NO_JUDGE, skipped=texts) == [0, 0]
    assert clusters(texts, BuildSettings(conflict_check=False)) == [0, 0]
    assert len(set(clusters(texts, NO_JUDGE))) == 2


def test_an_appended_step_does_not_join_its_opposite():
    texts = ["So he is guilty.", "Thus he is guilty.", "Hence he is guilty.", "So he is innocent."]
    assert place(texts, alike(texts), np.array([0, 0]), {}, BuildSettings()).tolist() == [
        0,
        0,
        0,
        1,
    ]


WORDS = ["stable", "unstable", "orbit", "the", "not", "3", "4", "İ", "ß", "\\frac", "?"]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.lists(st.sampled_from(WORDS), max_size=4).map(" ".join), min_size=1, unique=True)
)
def test_no_conflict_is_lost_and_no_cluster_holds_one(texts):
    before = Conflicts.among(texts)
    labels = cluster_texts(alike(texts), before, 0.75)
    labels, after = separate_opposites(texts, alike(texts), before, labels, (), NO_JUDGE)
    for a, b in combinations(range(len(texts)), 2):
        assert (
            texts_conflict(before, a, b) <= texts_conflict(after, a, b) <= (labels[a] != labels[b])
        )


def test_a_build_keeps_apart_opposites_that_the_embedder_joins(build):
    step = "After weighing all the evidence of the witnesses the jury finds the defendant {}."
    rows = [{"reasoning": step.format(word)} for word in ("guilty", "innocent")] * 3
    assert len(build(rows, "jury", judge="none", themes=1).traces().clusters) == 1
    assert len(build(rows, "judged-jury", judge="local", themes=1).traces().clusters) == 2
