"""cotgraph compare, cotgraph forks"""

import shlex
from typing import TYPE_CHECKING, Annotated, Literal, TypeAlias

import typer

import cotgraph
from cotgraph.cli.output import Format, GraphName, Pool, print_table
from cotgraph.progress import note
from cotgraph.text import shorten

if TYPE_CHECKING:
    import pandas as pd

Limit: TypeAlias = Annotated[int, typer.Option(min=1, help="Rows to show in the table format.")]


def register(app: typer.Typer) -> None:
    app.command()(compare)
    app.command()(forks)


def compare(
    name: GraphName,
    by: Annotated[str, typer.Option(metavar="PROPERTY", help="What splits the rollouts.")],
    pool: Pool = False,
    min_rollouts: Annotated[
        int, typer.Option(min=1, help="Leave out clusters and transitions of fewer rollouts.")
    ] = 5,
    table: Annotated[
        Literal["effects", "groups", "distances"], typer.Option(help="What JSON and CSV hold.")
    ] = "effects",
    limit: Limit = 20,
    style: Format = "table",
) -> None:
    """Find what one group of rollouts does more than the others."""
    with cotgraph.connect() as workspace:
        graph = workspace.graph(name)
        if table != "effects":
            print_table(graph.groups(by) if table == "groups" else graph.distances(by), style)
            return
        effects = graph.compare(by, pool=pool, min_rollouts=min_rollouts)
        if style != "table":
            print_table(effects, style)
            return
        print_table(graph.groups(by).drop(columns="unanswered_share"), style, "Groups")
        print_table(graph.distances(by).head(limit), style, "Distance between transition tables")
    found = effects[effects["significant"]].drop(columns="significant")
    rates = [column for column in found if str(column).startswith("rate_")]
    title = f"{len(found):,} significant differences among {effects['q'].count():,} tested"
    _print_findings(found.drop(columns=rates if len(rates) > 3 else []), limit, title, name)


def forks(
    name: GraphName,
    target: Annotated[str, typer.Option(metavar="PROPERTY", help="The outcome.")] = "correct",
    pool: Pool = False,
    every: Annotated[bool, typer.Option("--all", help="Also those not significant.")] = False,
    limit: Limit = 20,
    style: Format = "table",
) -> None:
    """Find the steps after which the outcome shifts. A fork is an association, not a cause."""
    with cotgraph.connect() as workspace:
        found = workspace.graph(name).forks(target, pool=pool, significant_only=not every)
    if style != "table":
        print_table(found, style)
        return
    ways = [
        f"{fork['way_rate']:.0%} of {fork['way_rollouts']} after: {shorten(fork['way_text'], 70)}\n"
        f"{fork['other_rate']:.0%} of {fork['other_rollouts']} after others, such as: "
        f"{shorten(fork['other_text'], 70)}"
        for fork in found.to_dict("records")
    ]
    shown = found.assign(ways=ways)[
        ["level", "item", "text", "outcome", "ways", "effect", "low", "high", "q", "examples"]
    ]
    _print_findings(shown, limit, f"{found['significant'].sum():,} significant forks", name)


def _print_findings(found: "pd.DataFrame", limit: int, title: str, name: str) -> None:
    first = found.head(limit)
    more = f" (the first {limit}; --format csv gives all)" if len(found) > limit else ""
    print_table(
        first.assign(text=[shorten(text, 80) for text in first["text"]]), "table", title + more
    )
    if len(first):
        note(
            f"Read an example: cotgraph query rollout --graph {shlex.quote(name)} --param ordinal=N"
        )
