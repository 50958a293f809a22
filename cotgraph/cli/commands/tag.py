"""cotgraph tag, cotgraph add-properties"""

from pathlib import Path
from typing import Annotated, Literal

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
    tag: Annotated[
        str | None,
        typer.Argument(metavar="[NAME]", help="The tag's name. With none, list the tags."),
    ] = None,
    more: Annotated[
        list[str] | None, typer.Argument(metavar="[TEXT]...", help="More for --phrase or --like.")
    ] = None,
    phrase: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="Mark where this phrase stands; repeat it."),
    ] = None,
    regex: Annotated[
        str | None, typer.Option(help="Mark where this matches, in any letter case.")
    ] = None,
    part: Annotated[
        Literal["reasoning", "response", "call", "result"] | None,
        typer.Option("--in", help="Where --phrase or --regex looks. [default: every step]"),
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
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would be marked, and store nothing.")
    ] = False,
    style: Format = "table",
) -> None:
    """Mark steps or responses with a tag, which then works as a property and in compare and why."""
    if more and phrase:
        phrase = [*phrase, *more]
    elif more and like and not unlike:
        like = [*like, *more]
    elif more:
        raise typer.BadParameter("Put --phrase, --like or --unlike before each text.")
    if tag is None and any((phrase, regex, part, like, unlike, table, remove, dry_run)):
        raise typer.BadParameter("Give the tag's name after that of the graph or study.")
    with cotgraph.connect() as workspace:
        if tag is None:
            print_table(workspace.open(name).tags(), style)
            return
        found = workspace.open(name).tag(
            tag,
            regex=regex,
            phrase=phrase,
            part=part,
            like=like,
            unlike=unlike,
            threshold=threshold,
            table=table,
            remove=remove,
            dry_run=dry_run,
        )
    if style != "table":
        print_table(found, style)
    elif not remove:
        sure = found[~found["doubtful"]]
        shown = sure.head(_MATCHES_SHOWN)[["text", "steps", "rollouts"]]
        if part == "response":
            shown = shown.rename(columns={"steps": "matches"})
        print_table(
            shown, style, f"{len(shown)} of the {found['tagged'].sum():,} texts that matched"
        )
        if like:
            edge = found[found["doubtful"]][["text", "tagged", "score"]]
            print_table(edge, style, "At the edge. Move it with --threshold, --like or --unlike")


def add_properties(
    name: AnyName,
    file: Annotated[
        Path | None, typer.Argument(help="A table with a column id or ordinal.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Overwrite properties of those names.")
    ] = False,
    remove: Annotated[
        list[str] | None, typer.Option(metavar="PROPERTY", help="Remove this property; repeat it.")
    ] = None,
    style: Format = "table",
) -> None:
    """Add each column of a table as a property of the rollouts that its rows name, or remove one."""
    if (file is None) == (not remove):
        raise typer.BadParameter("Give a table, or --remove PROPERTY.")
    with cotgraph.connect() as workspace:
        if file is None:
            workspace.open(name).remove_properties(remove or [])
        else:
            print_table(workspace.open(name).add_properties(file, replace=replace), style)
