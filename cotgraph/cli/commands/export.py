"""cotgraph export"""

from pathlib import Path
from typing import Annotated, Literal

import typer

import cotgraph
from cotgraph.cli.output import GraphName, ReplaceFile, Where
from cotgraph.progress import note


def register(app: typer.Typer) -> None:
    app.command()(export)


def export(
    name: GraphName,
    out: Annotated[Path, typer.Argument(help="A .jsonl, .parquet, .graphml, .svg or .png file.")],
    level: Annotated[
        Literal["cluster", "theme", "strategy"] | None,
        typer.Option(help="[default: cluster for .graphml, theme for a figure]"),
    ] = None,
    where: Where = None,
    replace: ReplaceFile = False,
) -> None:
    """Write a graph's rollouts with their labels, one of its levels, or a figure."""
    with cotgraph.connect() as workspace:
        workspace.graph(name).export(out, level=level, where=where, replace=replace)
    note(f"Wrote {out}.")
