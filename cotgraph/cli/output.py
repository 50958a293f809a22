"""Printing tables, and the options that many commands share."""

import json
import shutil
import sys
import textwrap
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Literal, TypeAlias

import typer

from cotgraph.errors import InputError
from cotgraph.text import places_needed, printable

if TYPE_CHECKING:
    import pandas as pd

    from cotgraph.findings.finding import Finding
    from cotgraph.findings.table import FindingTable

Format: TypeAlias = Annotated[
    Literal["table", "json", "csv"], typer.Option("--format", help="How to print the rows.")
]
GraphName: TypeAlias = Annotated[str, typer.Argument(metavar="GRAPH", help="The graph's name.")]
AnyName: TypeAlias = Annotated[
    str, typer.Argument(metavar="GRAPH|STUDY", help="The name of a graph or a study.")
]
Within: TypeAlias = Annotated[
    list[str] | None,
    typer.Option("--within", metavar="PROPERTY", help="Also hold this property fixed; repeat it."),
]
Where: TypeAlias = Annotated[
    list[str] | None,
    typer.Option(
        "--where",
        metavar="NAME=VALUE",
        help="Use only rollouts with this value. Repeat it: values of one name are alternatives, "
        "and different names must all hold.",
    ),
]
"""The API takes these texts as they are."""
ReplaceFile: TypeAlias = Annotated[
    bool, typer.Option("--replace", help="Overwrite the file if it exists.")
]
Pool: TypeAlias = Annotated[
    bool,
    typer.Option("--pool", help="Mix all models and prompts, in place of testing within each."),
]

PIPED_WIDTH = 160
_LONGEST_WORD = 20
_LONGEST_CELL = 600


def print_table(table: "pd.DataFrame", style: str, title: str | None = None) -> None:
    """Print rows on standard output. The title is for people, so JSON and CSV leave it out."""
    from cotgraph.data import tables

    if style == "json":
        print(tables.to_json(table))
    elif style == "csv":
        sys.stdout.write(tables.to_csv(table))
    else:
        _draw([str(name) for name in table.columns], tables.to_rows(table), title)


def print_paragraphs(title: str | None, paragraphs: Iterable[str]) -> None:
    """Print numbered paragraphs. The lines after a paragraph's first are its details."""
    width = min(shutil.get_terminal_size().columns, 110) if sys.stdout.isatty() else sys.maxsize
    if title:
        print(f"\n{printable(title)}")
    for number, paragraph in enumerate(paragraphs, 1):
        print()
        for at, line in enumerate(printable(paragraph).split("\n")):
            print(
                textwrap.fill(
                    line,
                    width,
                    initial_indent="   " if at else f"{number}. ",
                    subsequent_indent="   ",
                )
            )


def print_findings(
    table: "FindingTable", findings: Iterable["Finding"], title: str | None = None
) -> None:
    """Print some of a table's findings, each with its id and the rollouts in which to read it."""
    from cotgraph.findings.wording import words

    paragraphs = []
    for finding in findings:
        row = table.iloc[table.records.index(finding)]
        feature = finding.feature
        source = f"{feature.level_name} {feature.item_name}"
        name, chance = ("q", finding.q) if finding.q >= 0 else ("p", finding.p)
        if chance >= 0:
            source += f", {name} < 0.001" if chance < 0.001 else f", {name} = {chance:.2g}"
        if examples := row.get("examples"):
            group = finding.favoured.group
            seen = "seen among the others in" if group and group.rest else "seen in"
            source += f"; {seen} {', '.join(map(_rollout_name, examples))}"
        paragraphs.append(f"{words(finding)}\n{source}")
    print_paragraphs(title, paragraphs)


def _rollout_name(example: int | list[object]) -> str:
    return f"rollout {example}" if isinstance(example, int) else "{} rollout {}".format(*example)


def assignments(pairs: Iterable[str] | None, flag: str) -> dict[str, str]:
    """Repeated `name=value` options as a dictionary."""
    split = [pair.partition("=") for pair in pairs or ()]
    for name, equals, value in split:
        if not (name and equals):
            raise InputError(f"{flag} takes name=value, not {name + equals + value!r}.")
    return {name: value for name, _, value in split}


def _draw(columns: list[str], rows: list[dict[str, object]], title: str | None) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console = Console(width=None if sys.stdout.isatty() else PIPED_WIDTH)
    if title:
        console.print(Text(f"\n{printable(title)}", style="bold"))
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name in columns:
        numeric = all(isinstance(row[name], int | float | None) for row in rows)
        # A number that is folded reads as another number, and a folded word is hard to read.
        words = [word for row in rows for word in _shown(row[name]).split()]
        width = min(max(map(len, words), default=0), _LONGEST_WORD)
        grid.add_column(
            Text(printable(name)),
            justify="right" if numeric else "left",
            overflow="fold",
            min_width=width,
        )
    for row in rows:
        grid.add_row(*(Text(_shown(cell)) for cell in row.values()))
    console.print(grid if rows else "(no rows)", crop=False)


def _shown(cell: object) -> str:
    if isinstance(cell, float):
        if 0.5 < cell < 1:
            return f"{cell:.{places_needed([cell], 3)}g}"
        return f"{cell:.3g}" if abs(cell) < 10 else f"{cell:.1f}".removesuffix(".0")
    if isinstance(cell, list | dict | bool):
        cell = json.dumps(cell, ensure_ascii=False)
    text = "" if cell is None else printable(str(cell))
    more = len(text) - _LONGEST_CELL
    return (
        text
        if more < 100
        else f"{text[:_LONGEST_CELL]}… ({more:,} more characters in --format json)"
    )
