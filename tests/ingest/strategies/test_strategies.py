import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cotgraph.data.arrays import RaggedArray
from cotgraph.data.records import Strategy
from cotgraph.data.spans import find_spans
from cotgraph.errors import InputError
from cotgraph.ingest.strategies import label_strategies
from cotgraph.ingest.strategies.cues import cue_pattern, load_cues
from tests.made_up import steps_of


@pytest.mark.parametrize(
    ("cue", "text", "matches"),
    [
        ("x = y = 5", "So X=Y=5.", True),
        ("x=y=5", "x = y = 50", False),
        ("x=y=5", "x = y = 5.5", False),
        ("133", "It is 133, then.", True),
        ("133", "1,133 or 0.133 or 133,000 or 1 33", False),
        ("root", "the roots", False),
        ("ab^2", "3ab^2", True),
        ("leading zero", "Leading\n  zero", True),
        ("(a+b)", "( a + b )^3", True),
        ("求和", "先求和再除", True),
        (".*", "anything", False),
    ],
)
def test_a_cue_ignores_case_and_spacing_but_not_a_longer_word_or_number(cue, text, matches):
    assert bool(cue_pattern(cue).search(text.casefold())) == matches


def spans_of(labels, min_span=2):
    spans, joined = find_spans(RaggedArray.of([labels]), min_span)
    return spans.labels[0].tolist(), spans.starts[0].tolist(), joined


@pytest.mark.parametrize(
    ("labels", "want"),
    [
        ([-1, 0, -1, -1, 1, -1], ([0, 1], [1, 4], 0)),
        ([0, 0, 1, 0, 0], ([0], [0], 1)),
        ([0, 0, 1, 2, 2], ([0, 2], [0, 3], 1)),
        ([-1, 0, 1, 1], ([1], [1], 1)),
        ([0, 0, 1], ([0, 1], [0, 2], 0)),
        ([-1, -1], ([], [], 0)),
        ([], ([], [], 0)),
    ],
)
def test_short_spans_join_the_one_before_but_the_first_joins_the_next_and_the_last_stays(
    labels, want
):
    assert spans_of(labels) == want


@given(st.lists(st.integers(-1, 3), max_size=30), st.integers(1, 4))
def test_every_span_but_the_last_is_long_enough_and_differs_from_the_next(labels, min_span):
    found, starts, _ = spans_of(labels, min_span)
    assert all(b - a >= min_span for a, b in pairwise(starts))
    assert all(a != b for a, b in pairwise(found))
    assert found[-1:] == [label for label in labels if label >= 0][-1:]


def test_the_check_names_dead_echoing_and_ambiguous_cues():
    steps = steps_of(["Hello. We add. Then add or halve. We halve.", "Nothing."], "chunks")
    cues = load_cues({"a": ["add", "never"], "h": ["halve"]})
    level, check = label_strategies(steps, ["Halve it."], cues, 1)
    assert level.spans.starts[0].tolist() == [1, 3]
    assert check.findings() == [
        "Cues that never match: 1 of 3: 'never'",
        "Cues that match the prompt itself: 1 of 3: 'halve'",
        "Steps that match two strategies, and change no label: 1",
        "Unlabelled steps: 2 of 5 (40%); rollouts with no label at all: 1",
        "Short spans that joined a neighbour: 0",
    ]


ENTRY = {"0": {"description": "Bond", "cues": ["007", "no"]}}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("c.json", json.dumps(ENTRY)),
        ("c.json", "\ufeff" + json.dumps({"hex": ENTRY}, indent=1).replace("\n", "\r\n")),
        ("c.json", json.dumps({"nodes": [], "algorithms": ENTRY})),
        ("c.yaml", "0:\n  Description: Bond\n  Cues: [007, no]\n"),
    ],
)
def test_every_shape_of_dictionary_reads_alike(tmp_path, name, text):
    (tmp_path / name).write_text(text, "utf-8")
    assert load_cues(tmp_path / name) == [Strategy("0", "Bond", ("007", "no"))]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[1, 2]", "names no strategies"),
        ("", "names no strategies"),
        ('{"a": {"description": "x"}}', "strategy a has no list of cues"),
        ('{"a": {"cues": "add"}}', "strategy a has no list of cues"),
        ('{"a": ["add", " "]}', "cue 2 of strategy a is empty"),
        ('{"a": ["x = 1"], "b": ["X=1"]}', "'X=1' is in two strategies, a and b"),
        ('{"a": ["x"], "a": ["y"]}', "'a' stands twice"),
        ("a: [x]\na: [y]", "'a' stands twice"),
        ("a:\n - Sum: x", "cue 1 of strategy a is no text"),
        ('{"a, then b": ["x"]}', "cannot name a strategy"),
        ('{"a": [', "no valid JSON or YAML"),
    ],
)
def test_a_faulty_dictionary_is_named(tmp_path, text, cause):
    (tmp_path / "cues.txt").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_cues(tmp_path / "cues.txt")
