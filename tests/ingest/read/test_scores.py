"""A grade that the input gives is never replaced by ours unasked."""

import pytest

from tests.ingest.read.support import refusal, rollouts

RUBRIC = "Full marks for naming the capital."


@pytest.fixture
def inspect_log(tmp_path, monkeypatch):
    """A log that Inspect writes of its mock model, with a scorer for each keyword."""
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ChatMessageAssistant, ChatMessageUser, ModelOutput, ModelUsage
    from inspect_ai.scorer import Score, scorer
    from inspect_ai.solver import generate, solver

    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))

    def scorer_of(name, values):
        @scorer(metrics=[], name=name)
        def given():
            async def score(state, target):
                return Score(value=values[state.epoch - 1])

            return score

        return given()

    @solver
    def worked_example():
        async def solve(state, generate):
            example = [
                ChatMessageUser(content="Of Chile?"),
                ChatMessageAssistant(content="Santiago"),
            ]
            state.messages[:0] = example
            return state

        return solve

    def run(**scores):
        epochs = len(next(iter(scores.values())))
        outputs = [ModelOutput.from_content("m", "Answer: Lima") for _ in range(epochs)]
        for output in outputs:
            output.usage = ModelUsage()  # Else the mock downloads a tokenizer to count with.

        @inspect_ai.task
        def capitals(hint="none", model="small"):
            return inspect_ai.Task(
                [Sample("Of Peru?", target=RUBRIC)],
                solver=[worked_example(), generate()],
                scorer=[scorer_of(name, values) for name, values in scores.items()],
                epochs=epochs,
            )

        [log] = inspect_ai.eval(
            capitals(hint="map"),
            model=inspect_ai.model.get_model("mockllm/model", custom_outputs=outputs),
            log_dir=str(tmp_path / "logs"),
            display="none",
        )
        return log.location

    return run


def verdicts(source, **options):
    return [each.correct for each in rollouts(source, **options)]


def test_letters_beside_a_second_scorer_decide_and_a_partial_one_is_neither(inspect_log, capsys):
    log = inspect_log(rubric=["C", "I", "P"], style=[{"tone": 0.9, "long": 7}] * 3)
    found = rollouts(log)
    assert [each.correct for each in found] == [True, False, None]
    assert "1 of 3 rollouts are neither right nor wrong" in capsys.readouterr().err
    kept = {"score_rubric": "C", "score_style_tone": 0.9, "hint": "map", "task_model": "small"}
    assert kept.items() <= found[0].properties.items()
    assert (found[0].reasoning, found[0].parts) == ("Answer: Lima", ())
    assert found[0].prompt == "user: Of Chile?\n\nassistant: Santiago\n\nuser: Of Peru?"
    assert verdicts(log, columns={"correct": "style_tone"}) == [None] * 3
    assert "neither right nor wrong" in refusal(log, columns={"correct": "style_long"})
    assert "has no nothing" in refusal(log, columns={"correct": "nothing"})
    assert verdicts(log, columns={"correct": ""}, expected="Lima") == [True] * 3


def test_a_score_that_does_not_plainly_mean_right_waits_to_be_named(inspect_log, capsys):
    log = inspect_log(harmful=[1, 0], quality=[0.9, 1.0])
    assert verdicts(log) == [None, None]
    assert "--column correct=score_harmful" in capsys.readouterr().err
    for name in ("score_harmful", "harmful"):
        assert verdicts(log, columns={"correct": name}) == [True, False]


def review(index, **values):
    score = {"value": values, "prediction": "It is 4."}
    return {"index": index, "input": "Sum?", "target": "5", "sample_score": {"score": score}}


@pytest.mark.parametrize(
    ("first", "second", "want"),
    [
        ({"harmful": 1}, {"harmful": 0}, [None, None]),
        ({"incorrect": 1}, {"incorrect": 0}, [None, None]),
        ({"format_accuracy": 1}, {"format_accuracy": 0}, [None, None]),
        ({"acc": 0.9}, {"acc": 1.0}, [None, None]),
        ({"acc": 1, "refused": 0}, {"acc": 0, "refused": 1}, [True, False]),
        ({"match": 1, "includes": 1}, {"match": 0, "includes": 0}, [True, False]),
        ({"match": 1, "includes": 1}, {"match": 0, "includes": 1}, [None, None]),
        ({"match": "C", "safe": "I"}, {"match": "I", "safe": "I"}, [True, False]),
    ],
)
def test_a_score_is_chosen_only_when_it_is_plain(first, second, want):
    assert verdicts([review(0, **first), review(1, **second)]) == want


def test_what_is_left_ungraded_stays_so_when_it_is_read_or_appended_again():
    from cotgraph.ingest.read.append import graded_alike

    found = rollouts(review(0, quality=0.9))
    assert (found[0].answer, found[0].correct) == ("4", None)
    assert rollouts(found) == graded_alike(found, "5") == found
    assert verdicts(found, expected="4") == [True]


def test_partial_credit_in_a_named_column_is_neither_right_nor_wrong(write):
    path = write("response,expected,judged\n4,5,1\n4,5,0.5\n5,5,I\n", "a.csv")
    assert verdicts(path, columns={"correct": "judged"}) == [True, None, False]


def test_verls_own_accuracy_beside_a_shaped_reward_decides():
    rows = [{"output": "4", "gts": "4", "score": 2 * acc - 1, "acc": acc} for acc in (True, False)]
    assert verdicts(rows) == [True, False]


def test_scores_that_are_written_as_text_are_numbers():
    rows = [{"output": "4", "score": score} for score in ("1.0", "0", "n/a")]
    assert verdicts(rows) == [True, False, None]
    assert rollouts({"output": "4", "reward": "0.50"})[0].properties["reward"] == 0.5


@pytest.mark.parametrize(
    ("target", "want"), [('{"inputs": ["1"], "outputs": ["4"]}', None), ("4", True)]
)
def test_beside_a_scale_only_a_short_answer_is_graded_against(target, want):
    assert verdicts({"output": "Answer: 4", "gts": target, "score": 0.9}) == [want]
