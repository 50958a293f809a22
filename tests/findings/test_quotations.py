"""An idea is quoted by a whole clause that its passages say, or not at all."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cotgraph.data.arrays import RaggedArray
from cotgraph.data.records import Rollout
from cotgraph.findings.clauses import clauses
from cotgraph.findings.quotations import quote
from cotgraph.ingest.steps import split_all
from cotgraph.text import plain_text

PIECES = "So , ; : ( ) . ? if since the goat is has 3 = so which"


def quoted(passages, prompt="How many cousins does Alice have?", earlier=None):
    """The quotation of an idea that holds the first step of each passage."""
    rollouts = [Rollout(reasoning=text, prompt=prompt) for text in passages]
    marked = RaggedArray.of([[0]] * len(passages))
    return quote(rollouts, split_all(rollouts, "sentences"), marked, passages[0], earlier)


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("So, each bouquet has 5 + 2 = 7 flowers.", ["each bouquet has 5 + 2 = 7 flowers."]),
        ("Wait, but if the person cuts their finger,", []),
        ("each having 2 tulips,", []),
        ("- 2 children from her mother's brothers.", []),
        ("So, the number of tulips is:", []),
        ("It is larger than the first number.", []),
        ("If the lid is open, the box is empty.", ["If the lid is open, the box is empty."]),
        (
            "Since the father has 3 children, the aunts have 2 children.",
            [
                "Since the father has 3 children, the aunts have 2 children.",
                "the father has 3 children",
                "the aunts have 2 children.",
            ],
        ),
        (
            "The heirs are Ann, her son, and her nephew.",
            ["The heirs are Ann, her son, and her nephew."],
        ),
    ],
)
def test_only_what_makes_sense_alone_is_a_clause(sentence, expected):
    assert clauses(sentence) == expected


@given(
    st.lists(
        st.sampled_from(
            [
                "So",
                ",",
                ";",
                ":",
                "(",
                ")",
                ".",
                "?",
                "if",
                "since",
                "the",
                "goat",
                "is",
                "has",
                "3",
                "=",
                "so",
                "which",
            ]
        )
    )
)
def test_a_clause_is_a_piece_of_its_sentence_with_whole_brackets(words):
    sentence = " ".join(words).replace(" ,", ",")
    for clause in clauses(sentence):
        assert clause in plain_text(sentence) and clause.count("(") == clause.count(")")


def test_what_the_passages_share_is_quoted_and_not_the_details_of_one():
    reasons = ["the album shows a wedding", "the letter names a baby", "grandma counted gifts"]
    reasons += ["the will lists heirs", "a photograph shows cradles", "the vicar kept records"]
    found = quoted([f"The paternal aunts have 2 children, because {each}." for each in reasons * 3])
    assert found == ("The paternal aunts have 2 children", 1)


def test_an_idea_that_no_wording_fits_has_no_quotation():
    owners = ["mother's side", "father's side", "oldest uncle", "village", "wedding list"]
    assert quoted([f"The {each} has 1 cousin." for each in owners * 4]) is None


def test_the_agreement_is_the_share_of_passages_that_say_it():
    found = quoted(["The lid of the box is open."] * 16 + ["The lid of the box is not open."] * 4)
    assert found == ("The lid of the box is open.", 16 / 20)


def test_a_plan_to_find_what_the_prompt_asks_for_is_no_quotation():
    plans = ["Calculate the number of goats in each pen.", "Find the total number of goats."]
    assert quoted(plans * 8, prompt="Each pen holds 4 goats. How many goats are there?") is None


def test_an_equation_is_quoted_only_in_the_prompts_own_variables():
    passages = ["So x = 6 - 3 = 3."] * 12
    assert quoted(passages) is None
    assert quoted(passages, prompt="Solve x + 3 = 6.").text == "x = 6 - 3 = 3."


def test_an_earlier_quotation_stays_only_while_it_fits():
    passages = ["The old bridge is closed today."] * 12
    assert quoted(passages, earlier="The bridge is closed.").text == "The bridge is closed."
    assert quoted(passages, earlier="The bridge has 3 lanes.").text == passages[0]
