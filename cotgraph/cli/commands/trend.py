"""cotgraph trend"""

from pathlib import Path
from typing import Annotated, Literal

import typer

import cotgraph
from cotgraph.cli.output import AnyName, Format, ReplaceFile, Where, print_paragraphs, print_table
from cotgraph.progress import note


def register(app: typer.Typer) -> None:
    app.command()(trend)


def trend(
    name: AnyName,
    over: Annotated[
        str, typer.Option(metavar="PROPERTY", help="Any ordered property, such as a date.")
    ] = "checkpoint",
    where: Where = None,
    table: Annotated[
        Literal["changes", "series"],
        typer.Option(help="The changes, or the value of all that they name at each checkpoint."),
    ] = "changes",
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also draw the run: .pdf, .svg or .png.")
    ] = None,
    replace: ReplaceFile = False,
    style: Format = "table",
) -> None:
    """Say what changed over a training run, and when."""
    with cotgraph.connect() as workspace:
        opened = workspace.open(name)
        found = opened.trend(over, where=where, table=table, plot=plot, replace=replace)
    if style != "table" or table == "series":
        print_table(found, style)
        return
    print_paragraphs(None, found["finding"])
    if len(found) and not plot:
        note("\n--plot FILE draws these, and --table series gives their figures.")
