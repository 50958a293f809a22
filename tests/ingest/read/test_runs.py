"""Training runs: checkpoints, rewards, and folders that grow."""

import json

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cotgraph.data.records import Rollout
from cotgraph.ingest.read import ReadOptions, entries, match_prompts, read, source_name
from cotgraph.ingest.read.append import add_batch
from tests.ingest.read.support import refusal, rollouts

ROW = {"reasoning": "Six twos.", "response": "12"}


def verl(step, scores=(1, 0), **others):
    return [
        {
            "input": f"user\nUse {step} and {number} to make 24.\nassistant\n",
            "output": f"<think>Try {trial}.</think>\\boxed{{24}}",
            "score": float(score),
            "step": step,
            **others,
        }
        for number in (3, 4)
        for trial, score in enumerate(scores)
    ]


@pytest.mark.parametrize(
    ("name", "value", "checkpoint"),
    [
        ("step", 100, 100),
        ("Global Step", 100.0, 100),
        ("step", "step_100", 100),
        ("ckpt", "runs/a/checkpoint-100/", 100),
        ("step", "1,200", 1200),
        ("step", "verify", None),
        ("step", 0.1, None),
        ("step", True, None),
        ("ckpt", "qwen-7", None),
    ],
)
def test_a_checkpoint_is_read_from_its_usual_names_which_stay(name, value, checkpoint):
    found = rollouts([{**ROW, name: value}] * 2)[0]
    assert (found.checkpoint, found.properties) == (checkpoint, {name: value})


def test_a_step_that_numbers_the_rows_is_no_checkpoint_unless_it_is_named():
    rows = [{**ROW, "step": number} for number in range(3)]
    assert [each.checkpoint for each in rollouts(rows)] == [None] * 3
    assert [each.checkpoint for each in rollouts(rows, columns={"checkpoint": "step"})] == [0, 1, 2]
    assert {each.checkpoint for each in rollouts(rows * 2, columns={"checkpoint": ""})} == {None}


def test_a_checkpoint_that_is_no_number_is_kept():
    rows = [{**ROW, "id": "a", "checkpoint": each} for each in (0, 0.5, "step_100", "final")]
    found = rollouts(rows)
    assert [each.flat()["checkpoint"] for each in found] == [0, 0.5, 100, "final"]
    assert found[2].properties == {"input_checkpoint": "step_100"}
    assert [Rollout.from_flat(each.flat()) for each in found] == found == rollouts(found)
    assert rollouts(rows, where={"checkpoint": "final"}) == found[3:]


@pytest.mark.parametrize(
    ("fields", "stored_id"),
    [
        ({}, "8b395e7869cf7d66"),
        ({"step": 5, "score": 1}, "14c666ea041f857c"),
        ({"checkpoint": "step_5"}, "bc42994165876666"),
    ],
)
def test_ids_are_those_of_store_format_2(fields, stored_id):
    assert rollouts([{**ROW, **fields}] * 2)[0].id == stored_id


@pytest.mark.parametrize(
    ("name", "checkpoint"),
    [
        ("run/20.jsonl", 20),
        ("run/global_step_20/samples.jsonl", 20),
        ("run/eval_step_20.jsonl", 20),
        ("run/checkpoint-20.jsonl", 20),
        ("run/step2.jsonl", None),
    ],
)
def test_a_checkpoint_is_read_from_a_trainers_file_name(write, name, checkpoint):
    assert rollouts(write([{**ROW, "score": 1}], name))[0].checkpoint == checkpoint


def test_numbered_shards_are_no_checkpoints(write):
    assert rollouts(write([ROW], "run/20.jsonl"))[0].checkpoint is None


def test_a_folder_of_verl_dumps_needs_no_option(write):
    for step, scores in [(10, (1, 0.1)), (2, (1, 0))]:
        run = write(verl(step, scores, gts={"target": 24}), f"run/{step}.jsonl").parent
    reading = read(run)
    found = [each for problem in reading.problems for each in problem.rollouts]
    assert (reading.name, len(reading.problems)) == ("run", 4)
    assert [each.checkpoint for each in found] == [2] * 4 + [10] * 4
    # 0 and 1 are points of a scale at step 2 as well.
    assert {each.correct for each in found} == {None}
    assert {each.properties["score"] for each in found} == {0, 0.1, 1}
    assert found[0].properties["input_expected"] == '{"target": 24}'


def test_metrics_in_a_folder_are_passed_over_but_text_under_another_name_is_not(write, capsys):
    write(verl(1), "run/1.jsonl")
    write("step,loss\n1,0.5\n", "run/metrics.csv")
    run = write([{"step": 1, "loss": 0.5}] * 2, "run/metrics.jsonl").parent
    assert read(run).kept == 4
    assert "metrics.csv, metrics.jsonl" in capsys.readouterr().err
    write([{"loss": 0.5}, ROW], "run/more.jsonl")
    assert "more.jsonl, line 1" in refusal(run)
    write([{"said": "Six twos make twelve."}] * 2, "run/more.jsonl")
    assert "--column reasoning=said" in refusal(run)


def test_a_folder_of_trl_dumps_needs_no_option(write):
    table = pd.DataFrame(
        {
            "prompt": "What is 2 + 2?",
            "completion": ["<think>Add.</think>4", "<think>Hm.</think>5"],
            "format_reward": [0.0, 1.0],
            "accuracy_reward": [1.0, 0.0],
            "advantage": [0.5, -0.5],
        }
    )
    for step in (1, 2):
        run = write(table.to_parquet(), f"completions/completions_{step:05}.parquet").parent
    found = [(each.checkpoint, each.correct) for each in rollouts(run)]
    assert found == [(1, True), (1, False), (2, True), (2, False)]


def test_stored_steps_are_not_read_again_and_a_scale_is_remembered(write):
    run = write(verl(1, (1, 0.5)), "run/1.jsonl").parent
    first = read(run)
    assert read(run, skip=first.files).problems == []
    write(verl(2), "run/2.jsonl")
    second = read(run, ReadOptions(where={"step": [1, 2]}), skip=first.files)
    found = [each for problem in second.problems for each in problem.rollouts]
    assert found == rollouts(run)[4:]
    assert first.name == second.name == source_name(run) == source_name([run / "1.jsonl"]) == "run"
    write(verl(1, (1, 0.5, 0)), "run/1.jsonl")
    assert read(run, skip=[*first.files, *second.files]).kept == 6


@pytest.mark.parametrize("name", ["2.jsonl", "completions_00002.parquet"])
@settings(max_examples=15, deadline=None)
@given(share=st.floats(0, 1))
def test_a_file_that_is_still_being_written_loses_nothing(tmp_path_factory, name, share):
    run = tmp_path_factory.mktemp("run")
    rows = [{"prompt": "Make 24.", "completion": "No solution é.", "score": 0}] * 3
    lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()
    whole = lines if name.endswith(".jsonl") else pd.DataFrame(rows).to_parquet()
    (run / "1.jsonl").write_bytes(lines)
    (run / name).write_bytes(whole[: int(share * len(whole))])
    first = read(run)
    stored = first.problems[0].rollouts
    (run / name).write_bytes(whole)
    for problem in read(run, skip=first.files).problems:
        stored = add_batch(stored, problem, marked_new=False)
    assert [each.checkpoint for each in stored] == [1, 1, 1, 2, 2, 2]


def test_a_file_stored_without_the_checkpoint_of_its_name_is_known_again(write):
    path = write([{"reasoning": text} for text in "abcde"], "step_5.jsonl")
    stored = rollouts(path, columns={"checkpoint": ""})
    assert add_batch(stored, read(path).problems[0], marked_new=False) == stored


def test_one_question_with_two_solutions_takes_either():
    rows = [
        {"prompt": "A root of x^2 = 4?", "response": answer, "gts": answer, "checkpoint": 1}
        for answer in ("2", "-2")
    ]
    assert [each.correct for each in rollouts(rows)] == [True, True]


def test_an_input_past_the_limit_is_refused_before_it_is_parsed(write, monkeypatch):
    monkeypatch.setattr(entries, "MAX_INPUT_ROLLOUTS", 4)
    broken = write("{broken}\n" * 4, "run/1.jsonl")
    write(pd.DataFrame([ROW] * 2).to_parquet(), "run/2.parquet")
    assert "past the limit of 4 rollouts" in refusal(broken.parent)
    assert "past the limit" in refusal(write("reasoning\n" + "Hm.\n" * 5, "a.csv"))
    assert "past the limit" in refusal(ROW for _ in iter(int, 1))


def test_unnamed_problems_are_called_by_the_words_that_tell_them_apart(write, capsys):
    questions = ["Who painted Guernica?", "How deep is Lake Baikal?", "How deep is lake Baikal!"]
    questions += [f"Add {number} and {number + 50}." for number in range(10, 17)]
    path = write([{**ROW, "prompt": f"Search the web to answer. {each}"} for each in questions])
    problems = read(path).problems
    names = [each.name for each in problems]
    assert (names[0], names[1][:-5], names[3]) == ("painted-guernica", "deep-lake-baikal", "10-60")
    assert len(set(names)) == 10
    assert capsys.readouterr().err == ""
    assert problems[0].name_by_file == "runs-44d0fc1d"
    assert read(path, ReadOptions(problem=problems[0].name_by_file)).problems[0].name == names[0]


def test_a_prompt_finds_its_problem_among_others_of_the_same_template():
    ask = "Think step by step. {} Who is to blame?"
    known = [ask.format(each) for each in ("Use 3 and 4.", "Use 5 and 6.", "Ann broke a vase.")]
    new = [
        known[1],
        f"A professor thinks it is B. {known[2]}",
        ask.format("Use 3 and 7."),
        ask.format("Bob lost a key."),
        known[0].replace("Think step by step.", "Be brief."),
    ]
    assert match_prompts(new, known) == [1, 2, None, None, 0]
