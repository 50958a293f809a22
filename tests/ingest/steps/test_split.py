import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cotgraph.ingest.steps.split import split_steps

CASES = [
    json.loads(line)
    for line in (Path(__file__).parents[2] / "cases/steps.jsonl").read_text("utf-8").splitlines()
]
PIECES = [
    *"().,!?:;$`[]{}\n\r 。（）",
    "\\[",
    "\\]",
    "\\(",
    "\\)",
    "```",
    "Dr",
    "5",
    "=",
    "=>",
    "x",
]
PROSE = st.lists(st.sampled_from([*PIECES, "some more words here ", "So ", "先", "\x1c"])).map(
    "".join
)


def texts(text, split="chunks"):
    return [step.text for step in split_steps(text, split)]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["text"][:20])
def test_worked_cases(case):
    assert texts(case["text"]) == case["want"]


@given(st.one_of(PROSE, st.text()), st.sampled_from(["chunks", "sentences"]))
def test_steps_rebuild_the_text(text, split):
    position = 0
    for step in split_steps(text, split):
        assert step.text == text[step.start : step.end] == step.text.strip() != ""
        assert step.start >= position
        assert not text[position : step.start].strip()
        position = step.end
    assert not text[position:].strip()


@pytest.mark.parametrize(
    "want",
    [
        ["Work it out:\n3 * 7 = 21\n21 + 1 = 22.", "That is all."],
        ["The total is twelve", "(since each box holds four),", "so we stop."],
        ["It is 6 (from the first big box) + 5 (from the other box) = 11."],
        ["It costs $5 now.", "Later it costs $6."],
        ["We know $a = 1. b = 2$ by now."],
        ["So we have $ x, y = 1. $ in the end."],
        ["The sum is", "\\[\na. b\n\\]"],
        ["Use a power, e.g. Euler's.", "J. K. Rowling agrees."],
        ["Is it 1 + 2 + ... + n now?", "Yes."],
        ['The question "How many?" is easy.'],
        ["यह सही है।", "अब जोड़ो।"],
        ["It grows in E. coli cells."],
        ["We see that $a = 1$", "Actually, let me check that formula once more for safety."],
        ["There are n! ways to do it."],
        ["They always sell very red apples, pears, plums, and figs."],
        ["```python", "x = f(a). y, z = 1, 2", "y = 2\n```", "Done."],
    ],
    ids=lambda want: want[0][:20],
)
def test_where_steps_end(want):
    glue = "\n" if "```" in want[0] or "\\[" in want[-1] else " "
    assert texts(glue.join(want)) == want


def test_sentences_stop_after_the_first_rule():
    text = "The first digit has three bits, so the total drops by one. 1+1=2. 2+2=4."
    assert texts(text, "sentences") == [text[:58], "1+1=2.", "2+2=4."]


def test_flattened_line_breaks_still_end_a_step():
    text = "Count them:  1. **Sons**:    - He has two  ### Answer: 2"
    assert texts(text) == ["Count them:", "1. **Sons**:", "- He has two", "### Answer: 2"]
