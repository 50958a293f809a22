"""The options of every command that reads rollouts."""

from typing import Annotated, Any, TypeAlias

import typer

from cotgraph.cli import output
from cotgraph.cli.output import assignments

Files: TypeAlias = Annotated[
    list[str],
    typer.Argument(
        metavar="FILE...",
        help="Files or folders of rollouts, or hf://datasets/...; - is standard input.",
    ),
]
Expected: TypeAlias = Annotated[
    str | None, typer.Option("--expected", metavar="ANSWER", help="The right answer.")
]
Grader: TypeAlias = Annotated[
    str,
    typer.Option(
        "--grader",
        metavar="GRADER",
        help="How to find the answer: auto, boxed, number, choice, text or regex:PATTERN.",
    ),
]
Columns: TypeAlias = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="FIELD=NAME",
        help="The column that holds a field. correct=NAME names the score that means right.",
    ),
]
Set: TypeAlias = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Give every rollout this property."),
]
Where: TypeAlias = output.Where
Problem: TypeAlias = Annotated[
    list[str] | None, typer.Option("--problem", metavar="NAME", help="Keep only this problem.")
]
Encoding: TypeAlias = Annotated[
    str | None,
    typer.Option("--encoding", metavar="NAME", help="The encoding of text that is not UTF-8."),
]
SkipInvalid: TypeAlias = Annotated[
    bool, typer.Option("--skip-invalid", help="Go on past broken lines, and count them.")
]


def read_options(
    expected: str | None,
    grader: str,
    columns: list[str] | None,
    set: list[str] | None,
    where: list[str] | None,
    problem: list[str] | None,
    encoding: str | None,
    skip_invalid: bool,
) -> dict[str, Any]:
    """The options as the keyword arguments of `ReadOptions`."""
    from cotgraph.ingest.read.columns import NAMES
    from cotgraph.ingest.read.scalars import typed

    given = assignments(set, "--set")
    return {
        "expected": expected,
        "grader": grader,
        "columns": assignments(columns, "--column"),
        "set": {name: text if name in NAMES else typed(text) for name, text in given.items()},
        "where": where,
        "problem": problem or None,
        "encoding": encoding,
        "skip_invalid": skip_invalid,
    }
