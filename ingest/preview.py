"""How input is read, graded and split, with no database and no model."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest

import pandas as pd

from cotgraph.data.arrays import unanswered_among
from cotgraph.data.filter import Where
from cotgraph.data.records import FIELDS, Rollout, Scalar
from cotgraph.data.settings import BuildSettings, Split
from cotgraph.data.tables import from_rows
from cotgraph.ingest.grading import Grader, find_answer
from cotgraph.ingest.grading.equality import same_answer
from cotgraph.ingest.grading.graders import RULES, answer_finder
from cotgraph.ingest.read import Problem, ReadOptions, Source, read
from cotgraph.ingest.steps.split import split_steps
from cotgraph.progress import note
from cotgraph.public import public

GIVEN = "given in the input"


@public
def preview(
    source: Source,
    *,
    expected: str | int | float | None = None,
    grader: Grader = "auto",
    columns: Mapping[str, str] | None = None,
    set: Mapping[str, Scalar] | None = None,
    where: Where = None,
    problem: str | Sequence[str] | None = None,
    encoding: str | None = None,
    skip_invalid: bool = False,
    split: Split = "chunks",
) -> pd.DataFrame:
    """Show how input is read, graded and split. It needs no database and no model.

    A row for each rollout: its `graph`, its fields and properties, the rule that found its answer
    (`found_by`), and its `steps` as texts.

    Args:
        source: Paths of files or folders, `hf://datasets/...`, a DataFrame, dictionaries or
            `Rollout` objects.
        expected: The right answer, in place of any that the input gives.
        grader: How to find the answer: "auto", "boxed", "number", "choice", "text",
            "regex:PATTERN" or a function.
        columns: For a field, the column that holds it, as in `{"reasoning": "thoughts"}`.
        set: Fields and properties to give every rollout.
        where: Only the rollouts with these values, as in `{"model": ["a", "b"]}`.
        problem: Keep only this problem, or these.
        encoding: The encoding of files that are not UTF-8.
        skip_invalid: Go on past broken records, and count them.
        split: What one step is: "chunks" or "sentences".

    Example:
        >>> cotgraph.preview([{"response": "Two twos. The answer is 4."}], expected=4)["steps"][0]
        ['Two twos.', 'The answer is 4.']
    """
    options = ReadOptions(
        expected=expected,
        grader=grader,
        columns=columns or {},
        set=set or {},
        where=where,
        problem=problem,
        encoding=encoding,
        skip_invalid=skip_invalid,
    )
    split = BuildSettings(split=split).split
    reading = read(source, options)
    rows = [
        {
            "graph": problem.name,
            **dict.fromkeys(FIELDS),
            **rollout.flat(),
            "found_by": _rule(rollout, problem, options),
            "steps": [step.text for step in split_steps(rollout.reasoning, split, rollout.parts)],
        }
        for problem in reading.problems
        for rollout in problem.rollouts
    ]
    note(reading.summary())
    names = dict.fromkeys(name for row in rows for name in row if name != "steps")
    if all(row["checkpoint"] is None for row in rows):
        del names["checkpoint"]
    return from_rows(rows, [*names, "steps"])


def _rule(rollout: Rollout, problem: Problem, options: ReadOptions) -> str | None:
    if rollout.answer is None:
        return None
    found = find_answer(rollout, answer_finder(options.grader, problem.expected))
    given = rollout.key in problem.given_grades and not (
        found and same_answer(found.answer, rollout.answer)
    )
    return GIVEN if given or not found else RULES[found.rule]


def rules_used(rows: pd.DataFrame) -> pd.DataFrame:
    """How many answers each rule found, the surest rule first."""
    marks = rows.assign(right=rows["correct"].eq(True), wrong=rows["correct"].eq(False))
    table = marks.groupby("found_by").agg(
        rollouts=("id", "size"), right=("right", "sum"), wrong=("wrong", "sum")
    )
    return table.loc[
        [each for each in (GIVEN, *RULES.values()) if each in table.index]
    ].reset_index()


def least_certain(rows: pd.DataFrame, count: int) -> pd.DataFrame:
    """The rollouts whose grading is most worth a look, taken in turn from each kind of doubt."""
    has_whole_reply = ~rows["truncated"] & rows["response"].str.strip().astype(bool)
    doubts = [
        rows["found_by"].eq(RULES["guess"]),
        rows["answer"].isna() & has_whole_reply,
        rows["found_by"].eq(RULES["rival"]),
    ]
    turns = zip_longest(*(rows.index[doubt.fillna(False)][:count] for doubt in doubts))
    chosen = rows.loc[[label for turn in turns for label in turn if label is not None][:count]]
    ending = ["…" + " ".join(text[-400:].split())[-160:] for text in chosen["response"]]
    return chosen[["id", "expected", "answer", "correct", "found_by"]].assign(response_ends=ending)


def summarise(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each graph of a preview."""
    counts = pd.DataFrame(
        {
            "rollouts": 1,
            "steps": rows["steps"].map(len),
            "correct": rows["correct"].eq(True),
            "wrong": rows["correct"].eq(False),
            "unanswered": unanswered_among(rows),
            "truncated": rows["truncated"],
        }
    )
    totals = counts.groupby(rows["graph"], sort=False).sum()
    expected = rows.drop_duplicates("graph").set_index("graph")[["expected"]]
    return expected.join(totals).reset_index()
