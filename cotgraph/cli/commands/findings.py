"""cotgraph why, cotgraph routes, cotgraph leanings"""

import shlex
from typing import Annotated

import typer

import cotgraph
from cotgraph.cli.output import (
    AnyName,
    Format,
    GraphName,
    Where,
    Within,
    print_paragraphs,
    print_table,
)
from cotgraph.progress import note
from cotgraph.text import shorten

_ROLLOUTS_SHOWN = 20


def register(app: typer.Typer) -> None:
    for command in (why, passages, routes, leanings):
        app.command()(command)


def why(
    name: GraphName,
    target: Annotated[
        str, typer.Option(metavar="PROPERTY", help="correct, answer or any property.")
    ] = "correct",
    where: Where = None,
    within: Within = None,
    style: Format = "table",
) -> None:
    """Find the few ideas that best explain the outcome."""
    with cotgraph.connect() as workspace:
        graph = workspace.graph(name)
        table = graph.why(target, where=where, within=within)
        if style != "table":
            print_table(table, style)
            return
        paragraphs = []
        for row in table[table["significant"]].to_dict("records"):
            lines = [
                row["finding"],
                f"tag {row['tag']}" if row["tag"] else f"idea {row['idea']}, p = {row['p']:.3f}",
            ]
            if not row["tag"]:
                shown = graph.passages(
                    row["idea"], where={"ordinal": row["examples"]}, closing=True
                )
                lines += [
                    f"rollout {each['ordinal']}: …{shorten(each['before'][::-1], 80)[::-1].lstrip('…')} "
                    f"[[{shorten(each['text'], 200)}]] {shorten(each['after'], 60)}"
                    for each in shown.to_dict("records")
                ]
            paragraphs.append("\n".join(lines))
    print_paragraphs(None, paragraphs)
    quoted = shlex.quote(name)
    if paragraphs:
        note(
            f"\nThese are associations. All passages: cotgraph passages {quoted} IDEA. "
            "A test of cause: cotgraph confirm."
        )
    else:
        note(
            f"These still describe the rollouts: cotgraph routes {quoted}, cotgraph leanings {quoted}"
        )


def passages(
    name: GraphName,
    idea: Annotated[int, typer.Argument(help="The idea's id, from why or compare.")],
    where: Where = None,
    closing: Annotated[
        bool,
        typer.Option(
            "--closing", help="Also look in the last 15% of each rollout, as compare does."
        ),
    ] = False,
    style: Format = "table",
) -> None:
    """Show where each rollout says an idea."""
    with cotgraph.connect() as workspace:
        print_table(workspace.graph(name).passages(idea, where=where, closing=closing), style)


def routes(name: GraphName, where: Where = None, style: Format = "table") -> None:
    """For each common answer, show a typical rollout cut down to its telling steps."""
    from cotgraph.findings.sentences import ROUTES, route_title

    with cotgraph.connect() as workspace:
        table = workspace.graph(name).routes(where=where)
    if style != "table":
        print_table(table, style)
        return
    print_paragraphs(
        ROUTES,
        [
            "\n".join(
                [route_title(row)]
                + [
                    f"- {shorten(text, 260)} [{own}; {others}]"
                    for text, own, others in zip(
                        row["steps"], row["said_by"], row["said_by_others"], strict=True
                    )
                ]
            )
            for row in table.to_dict("records")
        ],
    )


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
