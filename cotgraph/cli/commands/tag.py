"""cotgraph tag, cotgraph add-properties"""

from pathlib import Path
from typing import Annotated

import typer

import cotgraph
from cotgraph.cli.output import AnyName, Format, print_table
from cotgraph.data.settings import TAG_THRESHOLD

_MATCHES_SHOWN = 12


def register(app: typer.Typer) -> None:
    app.command()(tag)
    app.command()(add_properties)


def tag(
    name: AnyName,
    tag: Annotated[str, typer.Argument(metavar="NAME", help="The tag's name.")],
    more: Annotated[
        list[str] | None, typer.Argument(metavar="[TEXT]...", help="More sentences for --like.")
    ] = None,
    regex: Annotated[
        str | None, typer.Option(help="Mark the steps that this matches, in any letter case.")
    ] = None,
    like: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="Mark steps like this sentence; repeat it."),
    ] = None,
    unlike: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="But not steps like this one; repeat it."),
    ] = None,
    threshold: Annotated[float, typer.Option(help="The least score for --like.")] = TAG_THRESHOLD,
    table: Annotated[
        Path | None, typer.Option(help="Mark the steps that it lists, by id or ordinal, and index.")
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Remove the tag.")] = False,
    style: Format = "table",
) -> None:
    """Mark steps with a tag of your own, which then works as a property and in compare and why."""
    if more and (unlike or not like):
        raise typer.BadParameter("Put --like or --unlike before each sentence.")
    with cotgraph.connect() as workspace:
        like = [*(like or ()), *(more or ())]
        found = workspace.open(name).tag(
            tag,
            regex=regex,
            like=like,
            unlike=unlike,
            threshold=threshold,
            table=table,
            remove=remove,
        )
    if style != "table":
        print_table(found, style)
    elif not remove:
        sure = found[~found["doubtful"]]
        shown = sure.head(_MATCHES_SHOWN)[["text", "steps", "rollouts"]]
        print_table(
            shown, style, f"{len(shown)} of the {found['tagged'].sum():,} texts that matched"
        )
        if like:
            edge = found[found["doubtful"]][["text", "tagged", "score"]]
            print_table(edge, style, "At the edge. Move it with --threshold, --like or --unlike")


def add_properties(
    name: AnyName,
    file: Annotated[Path, typer.Argument(help="A table with a column id or ordinal.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Overwrite properties of those names.")
    ] = False,
    style: Format = "table",
) -> None:
    """Add each column of a table as a property of the rollouts that its rows name."""
    with cotgraph.connect() as workspace:
        print_table(workspace.open(name).add_properties(file, replace=replace), style)
