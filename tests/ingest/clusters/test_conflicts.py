import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cotgraph.ingest.clusters.conflicts import in_conflict
from cotgraph.ingest.language import clash, parse

CASES = [
    tuple(json.loads(line).values())
    for line in (Path(__file__).parents[2] / "cases/pairs.jsonl").read_text("utf-8").splitlines()
]
MORE = [
    ("Sum is 419430", "Adding up gives 419430, as 6 * 69905", False),
    ("It has 1 cat and 2 dogs.", "It has 2 cats and 1 dog.", True),
    ("So x = 5, y = 2.", "So x = 2, y = 5.", True),
    ("So x = -5.", "So x = 5.", True),
    ("The sum is -5.", "The sum is 5.", True),
    ("Solve x^2 - 7x + 10 = 0.", "Solve x^2 - 7x + 12 = 0.", True),
    ("3 + 4 = 7", "4 + 3 = 7", False),
    ("The total is 3 + 4 = 7.", "The total is 3 + 7 = 10.", True),
    ("The total is 7.", "The total is 7 + 3 = 10.", True),
    ("There are 7 flowers.", "There are 7 flowers * 3 = 21 flowers.", True),
    ("It is 7 cousins.", "It is 7 (mother's side) + 2 (father's side) = 9 cousins.", True),
    ("15 roses + 6 tulips = 21 flowers", "So there are 21 flowers.", False),
    ("So bits=19.", "So bits=20.", True),
    ("The answer is 1,019.", "The answer is 1019.", False),
    ("The answer is **19**.", "The answer is \\(\\boxed{20}\\).", True),
    ("The chance is 1/2.", "The chance is 0.5.", False),
    ("The chance is \\frac{1}{2}.", "The chance is \\frac{1}{3}.", True),
    ("The answer is 19 (not 20).", "The answer is 19.", False),
    ("The answer is 19 (not 20).", "The answer is 20.", True),
    ("It is twenty-one.", "It is 21.", False),
    ("1. Add the roses.", "Step 2: Add the roses.", False),
    ("This one holds 3.", "This holds 3.", False),
    ("B is right and C is wrong.", "C is right and B is wrong.", True),
    ("A is correct.", "B is correct.", True),
    ("A rose is red.", "Option B: a rose is red.", False),
    ("The answer is (A).", "The answer is (C).", True),
    ("It doesn't hold.", "It holds.", True),
    ("Wait, no, it holds.", "It holds.", False),
    ("The slope overestimates it.", "The slope underestimates it.", True),
    ("It rises.", "It is decreasing.", True),
    ("So n is even.", "So n is odd.", True),
    ("Even so, n is prime.", "So n is an odd prime.", False),
    ("**On the Mother's side:**", "On the paternal side:", True),
    ("On the mother's side:", "On the maternal side:", False),
    ("Count the mother's side.", "Count the mother's and the father's side.", False),
    ("Ann's sisters come.", "Ann's brother comes.", True),
    ("Factor the numerator.", "Factor the denominator.", True),
    ("Expand the left-hand side.", "Expand the RHS.", True),
    ("That is right, so 3 are left.", "So 3 are left.", False),
    ("Turn it clockwise.", "Turn it counter-clockwise.", True),
    ("A person comes, for that reason.", "A daughter comes.", False),
    ("Answer: she has 5 cousins.", "Count her cousins:", True),
    ("3. Count her cousins:", "Count her cousins:", False),
    ("Multiply 6 * 7.", "Do the multiplication.", False),
    ("It is 2**3 = 8.", "It is 8.", False),
    ("It is 2**3.", "It is 2**4.", True),
    ("So n < 100.", "So n > 100.", True),
    ("It is ٣ or \U00011de0, or fİve.", "It is 3.", False),
    ("The answer is 3/2.", "The answer is 2/3.", True),
    ("The answer is 3/2.", "The answer is 7.", True),
    ("The answer is 3/2.", "The answer is 1.5.", False),
    ("The answer is 14/2.", "The answer is 8.", True),
    ("So option J fits.", "So option K fits.", True),
    ("The answer is (I).", "The answer is (J).", True),
    ("I think B fits.", "So B fits.", False),
    ("It is thirty two.", "It is 32.", False),
    ("Uncle 1 has 2 sons.", "Uncle 2 has 2 sons.", True),
    ("Uncle 1 has 2 sons.", "Uncle 2 has 1 son.", True),
    (
        "Scenario 1 is wrong, and Scenario 2 is fine.",
        "Scenario 2 is wrong, and Scenario 1 is fine.",
        True,
    ),
    ("It has 1 old cat and 2 old dogs.", "It has 2 cats and 1 dog.", True),
    ("答案是19。", "答案是20。", True),
]


@pytest.mark.parametrize(("a", "b", "conflict"), CASES + MORE)
def test_worked_pairs(a, b, conflict):
    assert in_conflict(a, b) == in_conflict(b, a) == conflict


WORDS = [*"123AB=+,()", "not", "cats", "two", "x", "more", "less", "1/3", "٣", "ſix", "ſeven"]
STEPS = st.one_of(st.lists(st.sampled_from(WORDS)).map(" ".join), st.text())


@given(STEPS, STEPS)
def test_the_compiled_check_equals_the_plain_one(a, b):
    assert in_conflict(a, b) == clash(parse(a).claim, parse(b).claim)
