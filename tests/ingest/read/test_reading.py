"""The product's own format: ids, problems, choices, counts and refusals."""

import bz2
import gzip
import io
import json
import lzma
import zipfile

import pandas as pd
import pytest

from cotgraph.data import settings
from cotgraph.data.records import Rollout
from cotgraph.ingest.read import ReadOptions, files, read
from tests.ingest.read.support import refusal, rollouts

ROW = {"reasoning": "Six twos.", "response": "12", "expected": "12"}
STUDY = [
    {**ROW, "problem": "a", "model": "x", "seed": 0},
    {**ROW, "problem": "a", "model": "y", "seed": 1, "response": "13"},
    {**ROW, "problem": "b", "model": "x", "seed": 2},
]


def test_equal_texts_stay_two_rollouts_and_a_file_read_twice_adds_nothing(write):
    path = write([ROW, ROW])
    reading = read([path, path])
    assert len({rollout.id for rollout in reading.problems[0].rollouts}) == 2
    assert (reading.read, reading.kept, reading.refused) == (4, 2, {"repeated": 2})


def test_equal_texts_in_two_files_stay_two_rollouts(write, capsys):
    paths = [write([{"reasoning": name}, ROW], f"{name}.jsonl") for name in "ab"]
    assert len(rollouts(paths)) == 4
    assert "If the files overlap" in capsys.readouterr().err


def test_ids_outlast_more_rows_and_other_grading(write):
    before = rollouts(write([ROW, ROW]))
    after = rollouts(write([{"reasoning": "New."}, ROW, ROW, ROW]), expected="13")
    assert [rollout.id for rollout in before] == [rollout.id for rollout in after[1:3]]


def test_one_id_on_two_rollouts_is_refused_unless_their_models_differ(write):
    path = write([{**ROW, "id": 1}, {**ROW, "id": 1, "response": "13"}])
    assert "line 2 has the id 1" in refusal(path)
    assert rollouts(path, columns={"id": ""})[0].properties == {"input_id": 1}
    assert len(rollouts([{**ROW, "id": 1, "model": model} for model in "xy"])) == 2


def test_graphs_are_named_by_problem_else_file_else_prompt(write):
    def names(source):
        return [problem.name for problem in read(source).problems]

    assert names(write(STUDY)) == ["a", "b"]
    assert names(write(gzip.compress(json.dumps(ROW).encode()), "hex.jsonl.gz")) == ["hex"]
    prompts = [{**ROW, "prompt": prompt} for prompt in "pq"]
    first, second = names(write(prompts))
    assert (first, second) == ("p", "q")
    assert names(write(prompts[::-1])) == [second, first]
    for row in prompts:
        folder = write([row], f"study/of-{row['prompt']}.jsonl").parent
    assert names(folder) == ["of-p", "of-q"]


@pytest.mark.parametrize(
    ("options", "seeds", "refused"),
    [
        ({"problem": "b"}, [2], {"left out by --problem": 2}),
        ({"where": {"model": "x"}}, [0, 2], {"left out by --where": 1}),
        ({"where": {"seed": ["1", "2.0"]}}, [1, 2], {"left out by --where": 1}),
        ({"where": {"correct": "False"}}, [1], {"left out by --where": 2}),
    ],
)
def test_what_a_choice_leaves_out_is_counted(options, seeds, refused):
    reading = read(STUDY, ReadOptions(**options))
    assert [r.properties["seed"] for p in reading.problems for r in p.rollouts] == seeds
    assert reading.refused == refused


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"problem": "c"}, "There is: a, b"),
        ({"where": {"model": "z"}}, "Its values are: x, y"),
        ({"where": {"sed": "1"}}, "No rollout has a value for sed. The properties are: seed"),
        ({"columns": {"answer": "guess"}}, "has no guess"),
        ({"columns": {"thought": "x"}}, "thought is not a field"),
        ({"encoding": "base64"}, "--encoding base64 is unknown"),
    ],
)
def test_a_mistaken_option_says_what_there_is(options, message):
    assert message in refusal(STUDY, **options)


def test_a_graph_has_one_expected_answer():
    assert {r.expected for r in rollouts([ROW, {**ROW, "expected": 12.0}, {"response": ""}])} == {
        "12"
    }
    rows = [ROW, {**ROW, "expected": "13"}]
    assert "expects both 12 (Item 1) and 13 (Item 2)" in refusal(rows)
    assert [rollout.correct for rollout in rollouts(rows, expected=13)] == [False, False]


def test_an_answer_field_that_looks_like_the_right_answer_is_pointed_out(capsys):
    rows = [{"response": f"Answer: {number}", "answer": 12} for number in (12, 13)]
    rollouts(rows)
    assert "--column expected=answer" in capsys.readouterr().err
    assert [r.correct for r in rollouts(rows, columns={"expected": "answer"})] == [True, False]


def test_properties_can_be_stored(write, capsys):
    odd = {"graph": "g", "big": 2**70, "gap": float("nan"), "cut": "a\ud83d", "tags": ["x"]}
    (rollout,) = rollouts(write([{**ROW, **odd, "metadata": {"arm": "b"}}]), set={"run": 2})
    kept = {"input_graph": "g", "big": str(2**70), "cut": "a\ufffd", "arm": "b", "run": 2}
    assert rollout.properties == kept
    notes = capsys.readouterr().err
    assert all(word in notes for word in ("input_graph", "tags", "U+FFFD", "Too few"))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"reasoning": "Six', "is not valid JSON"),
        ("12", "is not an object"),
        (
            '{"id": 1, "trace": "Six twos."}',
            "(it has: id, trace). Name it with --column reasoning=trace",
        ),
        ('{"reasoning": "Six", "correct": "maybe"}', "neither true nor false"),
        ("[" * 100_000, "nested deeper"),
        (json.dumps({"reasoning": "a" * 1_000_001}), "the limit for a rollout is 1,000,000"),
    ],
    ids=range(6),
)
def test_a_broken_line_is_named_or_skipped_and_counted(write, line, cause):
    path = write(f"{json.dumps(ROW)}\n\n{line}\n{json.dumps(ROW)}\n")
    assert f"{path}, line 3 " in refusal(path)
    assert cause in refusal(path)
    reading = read(path, ReadOptions(skip_invalid=True))
    assert (reading.kept, reading.refused) == (2, {"invalid": 1})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (gzip.compress(json.dumps(ROW).encode())[:-9], "cut short"),
        (b"PK\x03\x04 and no more", "damaged"),
        (b"PAR1 and no more", "damaged"),
        ('{"response": "é"}'.encode("cp1252"), "--encoding"),
        (json.dumps(ROW).encode("utf-16-le"), "--encoding"),
    ],
    ids=range(6),
)
def test_a_file_that_cannot_be_read_says_why(write, content, cause):
    assert cause in refusal(write(content))


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_packed_files_are_read_up_to_the_limit(write, monkeypatch, pack):
    path = write(pack(json.dumps(ROW).encode() + b" " * 100_000))
    assert rollouts(path) == rollouts([ROW])
    monkeypatch.setattr(settings, "MAX_FILE_BYTES", 50_000)
    assert "once unpacked" in refusal(path)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_line_without_end_is_refused(write, monkeypatch, pack):
    monkeypatch.setattr(files, "LONGEST_LINE", 1000)
    assert "a line of more than 1,000 characters" in refusal(write(pack(b"a" * 2000)))


def test_a_zip_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", " " * 100_000)
    monkeypatch.setattr(settings, "MAX_FILE_BYTES", 50_000)
    assert "once unpacked" in refusal(tmp_path / "a.xlsx")


def test_too_many_rollouts_are_refused_before_the_rest_is_read(write, monkeypatch):
    monkeypatch.setattr(settings, "MAX_ROLLOUTS", 2)
    assert "more than 2 rollouts" in refusal(write([ROW, ROW, ROW, "broken"]))
    assert len(rollouts(STUDY)) == 3


def test_frames_and_objects_read_as_a_file_does(write):
    rows = [
        {**ROW, "seed": 1, "correct": True},
        {"reasoning": "Hmm.", "response": "", "expected": 12},
    ]
    wanted = rollouts(write(rows))
    assert rollouts(pd.DataFrame(rows)) == wanted
    assert rollouts(wanted) == wanted
    assert rollouts(Rollout(response="Six twos.</think>12"))[0].answer == "12"


def test_preview_gives_fields_and_steps_from_standard_input(cli, monkeypatch):
    text = "response\nWe take six twos. They come to twelve.</think>12\n"
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    result = cli("preview", "-", "--expected", "12", "--set", "model=x", "--format", "json")
    (row,) = result.rows
    assert (row["model"], row["answer"], row["correct"]) == ("x", "12", True)
    assert " ".join(row["steps"]) == "We take six twos. They come to twelve."
    assert "Read 1: kept 1" in result.err


def test_preview_sums_up_each_problem(cli, write):
    lines = [line.split() for line in cli("preview", write(STUDY)).out.splitlines()]
    assert ["a", "12", "2", "2", "1", "1", "0", "0"] in lines
    assert cli("preview", "absent.jsonl").status == 2


def test_a_given_verdict_that_another_expected_answer_contradicts_is_pointed_out(capsys):
    exported = {**ROW, "answer": "12", "correct": True, "cotgraph": {}}
    assert rollouts(exported, expected="13")[0].correct is True
    assert "--column correct=" in capsys.readouterr().err
    assert rollouts(exported, expected="13", columns={"correct": ""})[0].correct is False
