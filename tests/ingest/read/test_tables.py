"""Tables as people save them give the rollouts of a clean file."""

import json

import openpyxl
import pandas as pd
import pytest

from tests.ingest.read.support import refusal, rollouts

ROWS = [
    {"reasoning": "Café: 3, then 4.\nSo; 7.", "answer": "007", "seed": 0, "aware": True},
    {"reasoning": "No idea.", "answer": "NA", "seed": 1, "aware": False},
]
CLEAN = 'reasoning,answer,seed,aware\n"Café: 3, then 4.\nSo; 7.",007,0,true\nNo idea.,NA,1,false\n'
EXCEL = (
    "\ufeffsep=;\r\nMy runs, May;;;\r\n;;;\r\n CoT ;Final Answer; seed;aware;\r\n"
    '"Café: 3, then 4.\r\nSo; 7.";007;0;TRUE;\r\n;;;;\r\nNo idea.; NA ;1;FALSE;\r\n\r\n'
)
SPACED = (
    'seed, reasoning, answer, aware\n0, "Café: 3, then 4.\nSo; 7.", 007, true\n'
    "seed, reasoning, answer, aware\n1, No idea., NA, false"
)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CLEAN),
        ("a.CSV", EXCEL),
        ("a.csv", SPACED),
        ("a.tsv", pd.DataFrame(ROWS).to_csv(sep="\t")),
        ("a.json", json.dumps(ROWS, indent=2)),
        ("a.json", json.dumps({"data": ROWS})),
        ("a.json", "\ufeff" + "\r\n".join(map(json.dumps, ROWS))),
        ("a.jsonl", "\n".join(json.dumps(row, indent=1) for row in ROWS)),
        ("a.parquet", pd.DataFrame(ROWS, index=[5, 2]).to_parquet()),
    ],
    ids=range(9),
)
def test_each_way_of_saving_gives_the_same_rollouts(write, name, content):
    found = rollouts(write(content, name))
    assert found == rollouts(ROWS)
    assert [rollout.answer for rollout in found] == ["007", "NA"]


def test_a_workbook_is_read_past_its_title_and_other_sheets(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the study"])
    sheet = book.create_sheet("Runs")
    for row in (["My runs"], [], list(ROWS[0]), *(list(row.values()) for row in ROWS)):
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert rollouts(tmp_path / "a.xlsx") == rollouts(ROWS)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_refused_until_it_is_named(write, encoding):
    path = write(CLEAN.encode(encoding), "a.csv")
    assert "--encoding" in refusal(path)
    assert rollouts(path, encoding=encoding) == rollouts(ROWS)


def test_unknown_columns_are_listed_and_can_be_named(write):
    path = write("id;trace;gold\n1;Six twos.</think>12;12\n", "runs.csv")
    assert refusal(path) == (
        f"{path} has no reasoning or response column (it has: id, trace, gold). "
        "Name it with --column reasoning=trace."
    )
    (rollout,) = rollouts(path, columns={"reasoning": "Trace"})
    assert (rollout.reasoning, rollout.correct) == ("Six twos.", True)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("One, two.,7,2,true", "line 5 has 5 cells under a header of 4"),
        (",,1,", "line 5 has neither reasoning nor a response"),
        ('"Never closed,7,2,true', "line 5 has a quotation mark out of place"),
    ],
)
def test_a_row_that_does_not_fit_is_named(write, row, cause):
    assert cause in refusal(write(CLEAN + row, "a.csv"))


def test_an_empty_reply_in_a_table_stays_a_rollout(write):
    found = rollouts(write("model,seed,response\nm,0,7\nm,1,\n", "a.csv"))
    assert [rollout.answer for rollout in found] == ["7", None]


def test_a_file_with_semicolons_has_decimal_commas(write, capsys):
    (rollout,) = rollouts(write("response;expected;temperature\n2.5;2,5;0,7\n", "a.csv"))
    assert (rollout.correct, rollout.properties["temperature"]) == (True, 0.7)
    assert "decimal comma" in capsys.readouterr().err
