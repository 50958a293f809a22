"""cotgraph leanings"""

from typing import Annotated

import typer

import cotgraph
from cotgraph.cli.output import (
    AnyName,
    Format,
    Where,
    print_paragraphs,
    print_table,
)

_ROLLOUTS_SHOWN = 20


def register(app: typer.Typer) -> None:
    app.command()(leanings)


def leanings(
    name: AnyName,
    by: Annotated[
        str | None, typer.Option(metavar="PROPERTY", help="Give a row for each group.")
    ] = None,
    where: Where = None,
    style: Format = "table",
) -> None:
    """Show when rollouts make up their minds, and what comes before a change."""
    with cotgraph.connect() as workspace:
        opened = workspace.open(name)
        table = opened.leanings(by, where=where) if by else opened.leanings(where=where)
        if style != "table" or isinstance(opened, cotgraph.Study):
            print_table(table, style)
            return
        print_paragraphs(None, table.attrs["findings"])
        most = (
            ""
            if by
            else f"The {_ROLLOUTS_SHOWN} rollouts with most changes (--format csv gives all)"
        )
        print_table(
            table if by else table.nlargest(_ROLLOUTS_SHOWN, "changes"), style, most or "Groups"
        )
        if table["changes"].any():
            print_table(
                opened.query("changes_of_mind", where=where).head(8), style, "Changes of mind"
            )
            print_table(
                opened.query("before_changes", where=where, limit=8), style, "Just before a change"
            )
