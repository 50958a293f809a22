from concurrent.futures import ThreadPoolExecutor

import pytest

from cotgraph.data.records import Rollout
from cotgraph.errors import InputError
from cotgraph.ingest.grading import grade
from tests.ingest.read.support import cases


def outcome(response, expected, grader="auto"):
    (rollout,) = grade([Rollout(response=response)], expected, grader)
    return rollout.answer, rollout.correct


@pytest.mark.parametrize("case", cases("answers"), ids=lambda case: case["rollout"]["response"])
def test_worked_cases(case):
    (rollout,) = grade([Rollout(**case["rollout"])], case["rollout"].get("expected"))
    found = {"answer": rollout.answer, "correct": rollout.correct, "passes": bool(rollout.correct)}
    assert {name: found[name] for name in case["want"]} == case["want"]


@pytest.mark.parametrize(
    ("response", "expected", "answer", "correct"),
    [
        (r"\boxed{\$1,\!250.00}", "1250", "1250", True),
        (r"\boxed{5 \text{ cm}^2}", "5", "5", True),
        (r"\boxed{5 \text{ cm}}", "5 km", "5 cm", False),
        ("The answer is **5,000 meters**.", "5 km", "5000 meters", True),
        ("The answer is 5 kilometres in total.", "5 km", "5", True),
        ("It began as 5 cm. Answer: 5", "5 km", "5", True),
        ("Answer: 90 minutes (1.5 hours)", "1.5 hours", "90 minutes", True),
        (r"\boxed{20000 \text{ cm}^2}", "2 square meters", "20000 cm^2", True),
        ("Answer: 10 m/s", "36 km/h", "10 m/s", True),
        ("Answer: 60 miles", "60 miles per hour", "60 miles", False),
        (r"\boxed{x = 3}", "3", "3", True),
        (r"\boxed{50\%}", "0.5", "50%", True),
        (r"\boxed{0.333333}", "1/3", "0.333333", True),
        (r"\boxed{0.33}", "1/3", "0.33", False),
        (r"\boxed{4}. No wait. Answer: 5", "5", "5", True),
        (r"\boxed{19}. I hope the answer is correct.", "19", "19", True),
        ("Answer: 19 or 20", "19", "19 or 20", False),
        ("Answer: The 3 vases have 21 roses.", "21", "21", True),
        ("Answer: 3 + 4 = 7", "7", "7", True),
        ("Answer: 12 (3 × 4)", "12", "12", True),
        ("3 and 4 make 7. Answer: cannot be determined", "7", None, None),
        ("The answer is not 20. It is 19.", "19", "19", True),
        ("The answer is 19. If the answer is 20 we erred.", "19", "19", True),
        ("The answer is seven.", "7", "7", True),
        ("**Final Answer**\n\n19\n\nThat took 3 steps.", "19", "19", True),
        ("<answer>42</answer> in 2 steps", "42", "42", True),
        ('{"answer": "42", "why": "6*7"}', "42", "42", True),
        ("The total is 21 flowers (3 bouquets of 7).", "21", "21", True),
        ("Answer: 2024-05-01", "2024-01-05", "2024-05-01", False),
        ("Answer: 5 pm", "5 am", "5 pm", False),
        ("B) Paris", "B", "B", True),
        (r"\boxed{\textbf{(C)}\ 12}", "C", "C", True),
        ("(A) is wrong. (B) is wrong. So (C).", "C", "C", True),
        ("Answer: B or C", "B", "B or C", False),
        ("The answer is a bit unclear.", "A", None, None),
        ("The answer is not (A).", "A", None, None),
        ("A cat is an animal.", "A", None, None),
        ("No one knows.", "no", None, None),
        ("The answer is paris, of course.", "Paris", "paris", True),
        ("The capital is Lyon.", "Paris", "Lyon", False),
        ("I don't know", "New York City", None, None),
        (r"\boxed{\text{listen}}", "silent", "listen", False),
        ("It is 19.", None, "19", None),
        ("The answer is (C).", None, "C", None),
        ("I saw 3 dogs and wandered home through the rain today.", None, None, None),
    ],
)
def test_the_last_stated_answer_wins_and_prose_gets_none(response, expected, answer, correct):
    assert outcome(response, expected) == (answer, correct)


@pytest.mark.parametrize(
    ("answer", "expected", "correct"),
    [
        (r"2\sqrt{3}", r"\sqrt{12}", True),
        ("x^2+2x+1", "(x+1)^2", True),
        ("2^{10}", "1024", True),
        (r"\{1,2\}", r"\{2,1\}", True),
        ("1.414214", r"\sqrt2", True),
        ("1.41", r"\sqrt2", False),
        ("(1, 2)", "(2,1)", False),
        ("[1,2)", "[1,2]", False),
        ("x=2, x=3", "3", False),
        ("10^{-7}", r"2\times10^{-7}", False),
    ],
)
def test_expressions_are_compared_by_value_off_the_main_thread(answer, expected, correct):
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(outcome, rf"\boxed{{{answer}}}", expected).result()[1] is correct


def test_equal_values_share_one_spelling():
    responses = ["19", "19.0", "**19**", "019", r"\boxed{\frac{38}{2}}"]
    responses += [r"\boxed{\sqrt{8}}", r"\boxed{2\sqrt{2}}"]
    graded = grade([Rollout(answer="19.00"), *(Rollout(response=r) for r in responses)], "20")
    assert [rollout.answer for rollout in graded] == ["19"] * 6 + [r"\sqrt{8}"] * 2


def test_a_given_answer_and_verdict_stand():
    given = Rollout(response="Answer: 5", answer="007", correct=True, truncated=True)
    (graded,) = grade([given], "5")
    assert (graded.answer, graded.correct) == ("007", True)


def test_a_cut_off_rollout_has_no_answer():
    (graded,) = grade([Rollout(response="Answer: 5", truncated=True)], "5")
    assert (graded.answer, graded.correct) == (None, None)


@pytest.mark.parametrize(
    ("grader", "answer"),
    [
        ("boxed", "3"),
        ("number", "4"),
        ("choice", "B"),
        (r"regex:score=(\d+)", "9"),
        (lambda response: response.count("score"), "2"),
    ],
)
def test_a_chosen_grader_finds_its_own_kind(grader, answer):
    response = "score=8 score=9 \\boxed{3}\nAnswer: 4\nAnswer: B"
    assert outcome(response, None, grader)[0] == answer


@pytest.mark.parametrize("grader", ["exact", "regex:("])
def test_a_mistaken_grader_is_refused(grader):
    with pytest.raises(InputError, match=r"^grader"):
        grade([], None, grader)


def test_an_answer_that_is_too_large_to_work_out_is_compared_as_text():
    assert outcome(r"\boxed{9^{9^{9^{9}}}}", "1024") == ("9^{9^{9^{9}}}", False)
    assert outcome(r"\boxed{9^{9^{9^{9}}}}", "9 ^ {9^{9^{9}}}")[1] is True
