"""cotgraph report"""

from pathlib import Path
from typing import Annotated

import typer

import cotgraph
from cotgraph.cli.output import AnyName, ReplaceFile, Where
from cotgraph.progress import note


def register(app: typer.Typer) -> None:
    app.command()(report)


def report(
    name: AnyName,
    out: Annotated[Path, typer.Argument(help="An .html file.")],
    where: Where = None,
    replace: ReplaceFile = False,
) -> None:
    """Write the findings, pictures and method as one HTML file that opens offline."""
    with cotgraph.connect() as workspace:
        workspace.open(name).report(out, where=where, replace=replace)
    note(f"Wrote {out}. It quotes the rollouts, so read it before you share it.")
