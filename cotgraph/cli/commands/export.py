"""cotgraph export"""

from pathlib import Path
from typing import Annotated

import typer

import cotgraph
from cotgraph.cli.output import AnyName, ReplaceFile, Where
from cotgraph.errors import InputError
from cotgraph.levels import DRAWN_LEVELS
from cotgraph.progress import note


def register(app: typer.Typer) -> None:
    app.command()(export)


def export(
    name: AnyName,
    out: Annotated[
        Path, typer.Argument(help="A .jsonl, .parquet, .graphml, .svg, .png or .pdf file.")
    ],
    level: Annotated[
        str | None,
        typer.Option(
            metavar="|".join(level.name for level in DRAWN_LEVELS),
            help="[default: cluster for .graphml, theme for a figure]",
        ),
    ] = None,
    where: Where = None,
    replace: ReplaceFile = False,
) -> None:
    """Write rollouts with their labels, one level of a graph, or a figure."""
    with cotgraph.connect() as workspace:
        opened = workspace.open(name)
        if isinstance(opened, cotgraph.Graph):
            opened.export(out, level=level, where=where, replace=replace)
        elif level:
            raise InputError("--level is for a graph. A study is exported as its rollouts.")
        else:
            opened.export(out, where=where, replace=replace)
    note(f"Wrote {out}.")
