import pytest
from hypothesis import given
from hypothesis import strategies as st

from cotgraph.data.records import Rollout
from cotgraph.ingest.language import statements
from cotgraph.ingest.leanings import find_leanings, put_forward
from cotgraph.ingest.steps import split_all

GOATS = "A barn has 4 goats, and a field has twice as many. How many goats are there?"
HENS = "Mia keeps hens in two coops. How many hens does Mia have?"
VERBS = (
    " is| isn't| would be| could be| should be| can't be| has to be| seems| remains"
    "| go with| stick with| lean towards| pick| with"
)
ENDING = "Let me read it again. That all fits. I am done."


def leanings(reasoning, prompt, answer, split="chunks"):
    rollouts = [Rollout(reasoning=f"{reasoning} {ENDING}", prompt=prompt, answer=answer)]
    values, spans = find_leanings(*put_forward(rollouts, split_all(rollouts, split), [answer]))
    return [values[label] for label in spans.labels[0]]


@pytest.mark.parametrize("split", ["chunks", "sentences"])
@pytest.mark.parametrize(
    ("reasoning", "prompt", "expected"),
    [
        ("So there are 12 goats.", GOATS, ["12"]),
        ("So there are twelve goats.", GOATS, ["12"]),
        ("So there are 12 red hens.", "How many red hens are there?", ["12"]),
        (
            "So there are 8 goats. Wait, I forgot the barn. So there are 12 goats.",
            GOATS,
            ["8", "12"],
        ),
        ("The answer is 8. But 8 + 4 = 12. The answer is 12.", GOATS, ["8", "12"]),
        ("There are 4 goats. The field has more. So there are 12 goats.", GOATS, ["12"]),
        ("Each pen has 3 goats. So there are 12 goats.", GOATS, ["12"]),
        ("So, in the northern coop by the gate, Mia has 5 hens. Mia has 12 hens.", HENS, ["12"]),
        (
            "**North coop:**\nCount them.\nMia has 5 hens.\n\nIn total Mia has 12 hens.",
            HENS,
            ["12"],
        ),
        ("So Mia has 5 hens. Then 5 + 7 = 12. So Mia has 12 hens.", HENS, ["12"]),
        ("Now count the hens Mia has: 1. The first coop is full. Mia has 12 hens.", HENS, ["12"]),
    ],
)
def test_a_count_in_the_words_of_the_question_is_a_leaning_unless_it_is_a_subtotal(
    reasoning, prompt, expected, split
):
    assert leanings(reasoning, prompt, "12", split) == expected


@pytest.mark.parametrize(
    ("first", "second", "answer", "expected"),
    [
        ("50%", "0.5", "0.5", ["0.5"]),
        ("0.5", "50%", "50%", ["50%"]),
        ("50%", "1/2", "0.25", ["50%"]),
        ("50%", "0.25", "0.25", ["50%", "0.25"]),
        ("1,000", "1000.0", "7", ["1000"]),
        (r"$\sqrt{8}$", r"$2\sqrt{2}$", r"\sqrt{8}", [r"\sqrt{8}"]),
    ],
)
def test_leanings_are_compared_by_value(first, second, answer, expected):
    reasoning = f"The answer is {first}. Let me check. The answer is {second}."
    assert leanings(reasoning, "What is the chance?", answer) == expected


@given(
    st.sampled_from(["B", "(B)", "B) Rome", "**B**", "12", "I'll", "so I", "we", "Going"]),
    st.sampled_from(["", " not", " really", " therefore", " then", " maybe", " also", " still"]),
    st.sampled_from(VERBS.split("|")),
    st.sampled_from([" correct.", " the best one", " wrong", " the most likely one", " C.", " 7."]),
)
def test_the_quick_test_lets_every_statement_through(subject, adverb, verb, rest):
    text = subject + adverb + verb + rest
    assert statements.may_state(text) or not statements._MARK.search(text)
