"""The two rules of grading, on answers that are made up at random."""

import gzip
import json
import re
from fractions import Fraction

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from cotgraph.data.records import Rollout
from cotgraph.ingest.grading import any_of, grade, same_answer

thorough = settings(max_examples=max(300, settings().max_examples))

LAYOUTS = [
    "{}",
    "<answer>{}</answer>",
    "It took 3 steps.\n<answer>\n{}\n</answer>",
    "The answer is 77.\nNo, wait.\n\nAnswer: {}",
    "**Final answer:** {}",
    "I tried 2 ways. The answer is {}.",
    "So we get $\\boxed{{{}}}$.",
]
layouts = st.sampled_from(LAYOUTS)
digits = st.integers(0, 99).map(str)
words = st.sampled_from(["pear", "fig", "Rome", "north", "Italy", "green", "knight", "otter"])
PIECES = (
    r"0¦12¦007¦3.50¦ ¦ ¦, ¦. ¦-¦ - ¦+¦**¦/¦=¦%¦$¦#¦_¦!¦?¦:¦;¦(¦)¦[¦]¦'¦\pi¦√¦²¦x¦B¦e¦cos¦not ¦ or "
    "¦ is ¦minus ¦two¦March¦ km¦yes¦Italy¦只¦→¦\n"
)
anything = st.lists(st.sampled_from(PIECES.split("¦")), min_size=1, max_size=8).map("".join)


def passes(layout, answer, expected):
    (rollout,) = grade([Rollout(response=layout.format(answer))], expected)
    return rollout.correct is True


@thorough
@given(layouts, (anything | st.text(min_size=1)).map(str.strip).filter(bool))
def test_an_answer_that_is_written_as_the_expected_one_is_right(layout, expected):
    assert passes(layout, expected, expected)


@st.composite
def polynomials(draw):
    powers = draw(st.lists(st.integers(1, 9), min_size=2, max_size=5, unique=True))
    shape = draw(st.sampled_from(["{}*x**{}", "{}x^{}", "{}*sin({}*t)", r"{}\sqrt{{{}y}}"]))
    return [shape.format(draw(st.integers(2, 99)), power) for power in powers]


def wholes(parts, joiners):
    return st.tuples(parts, st.sampled_from(joiners))


def grids(cells):
    return st.integers(1, 4).flatmap(
        lambda width: st.lists(
            st.lists(cells, min_size=width, max_size=width).map(" ".join), min_size=2, max_size=4
        )
    )


answers_in_parts = st.one_of(
    wholes(st.lists(digits, min_size=2, max_size=6), [" ", ", ", "; ", "-"]),
    wholes(st.lists(words, min_size=2, max_size=4), [" ", ", ", " → "]),
    wholes(st.lists(digits, min_size=2, max_size=3, unique=True), [" or ", " and "]),
    wholes(grids(digits) | grids(st.sampled_from("_Q")), ["\n"]),
    wholes(polynomials(), [" + ", " - "]),
)


@thorough
@given(layouts, answers_in_parts, st.data())
def test_dropping_a_word_a_row_or_a_term_never_leaves_an_answer_equal(layout, in_parts, data):
    parts, joiner = in_parts
    at = data.draw(st.integers(0, len(parts) - 1))
    whole = joiner.join(parts)
    less = joiner.join(parts[:at] + parts[at + 1 :])
    assert not passes(layout, whole, less)
    assert not passes(layout, less, whole)


@thorough
@given(
    st.sampled_from([*LAYOUTS, "All in all it comes to {}.", "Answer: she ends up with {}."]),
    st.integers(3, 99),
    st.sampled_from(
        [
            "minus {}",
            "negative {}",
            "{} million",
            "{} hundred",
            "{} squared",
            "{} and a half",
            "{} thirds",
            "twice {}",
            "half of {}",
            "less than {}",
            "{} or more",
            "{} or 100",
            "2 or {}",
            "{} March",
            "{} pm",
            "{} BC",
            "{}x",
            "{} + y",
            "the square root of {}",
            "{} below zero",
            "{} point 5",
            "{} hours and 5 minutes",
            "{} to 100",
        ]
    ),
)
def test_words_that_change_a_number_are_not_dropped(layout, number, phrase):
    assert not passes(layout, phrase.format(number), str(number))


@given(layouts, polynomials(), st.randoms())
def test_terms_in_any_order_are_equal(layout, terms, random):
    assert passes(layout, " + ".join(random.sample(terms, len(terms))), " + ".join(terms))


def arithmetic_with_values():
    def combine(left, sign, right):
        assume(sign != "/" or right[1])
        text = (
            rf"\frac{{{left[0]}}}{{{right[0]}}}"
            if sign == "/"
            else f"({left[0]} {sign} {right[0]})"
        )
        if sign == "/":
            return text, left[1] / right[1]
        return text, {"+": left[1] + right[1], "-": left[1] - right[1], "×": left[1] * right[1]}[
            sign
        ]

    leaves = st.integers(1, 30).flatmap(
        lambda n: st.sampled_from([str(n), rf"\sqrt{{{n * n}}}", rf"\ln(e^{{{n}}})"]).map(
            lambda text: (text, Fraction(n))
        )
    )
    return st.recursive(
        leaves, lambda each: st.builds(combine, each, st.sampled_from("+-×/"), each), max_leaves=6
    )


@thorough
@given(arithmetic_with_values())
def test_arithmetic_equals_its_value_and_no_other(worked):
    text, value = worked
    assert same_answer(text, str(value))
    assert not same_answer(text, str(value + Fraction(1, 10**30)))


def test_any_of_several_expected_answers_is_right():
    responses = ["Answer: Mount Everest", "Answer: everest", "Answer: K2"]
    graded = grade(
        [Rollout(response=each) for each in responses], any_of(["Everest", "Mount Everest"])
    )
    assert [rollout.correct for rollout in graded] == [True, True, False]


@pytest.mark.realdata
def test_reasoning_gym_answers_pass_if_identical_and_never_if_wrong(real_data):
    with gzip.open(real_data / "studies/gym-answers.jsonl.gz") as lines:
        rows = [json.loads(line) for line in lines]
    identical = []
    passed_though_wrong = set()
    for row in rows:
        (rollout,) = grade([Rollout(response=row["response"])], row["gold"])
        tagged = re.findall(r"<answer>(.*?)</answer>", row["response"], re.DOTALL)
        if tagged and tagged[-1].strip() == row["gold"].strip():
            identical.append(rollout.correct)
        if rollout.correct and row["publisher_score"] < 1:
            passed_though_wrong.add((rollout.answer, row["gold"]))
    assert len(identical) > 250
    assert all(identical)
    # The publisher fails these, though they are the same number.
    assert passed_though_wrong <= {("1.00e+0", "1.0")}
