"""cotgraph compare, cotgraph forks"""

import shlex
from typing import TYPE_CHECKING, Annotated, Literal, TypeAlias

import typer

import cotgraph
from cotgraph.cli.output import (
    AnyName,
    Format,
    GraphName,
    Pool,
    Where,
    Within,
    print_paragraphs,
    print_table,
)
from cotgraph.errors import InputError
from cotgraph.progress import note
from cotgraph.text import percent, shorten

if TYPE_CHECKING:
    import pandas as pd

Limit: TypeAlias = Annotated[int, typer.Option(min=1, help="Rows to show in the table format.")]


def register(app: typer.Typer) -> None:
    app.command()(compare)
    app.command()(forks)


def compare(
    name: AnyName,
    by: Annotated[str, typer.Option(metavar="PROPERTY", help="What splits the rollouts.")],
    where: Where = None,
    within: Within = None,
    pool: Pool = False,
    min_rollouts: Annotated[
        int, typer.Option(min=1, help="Leave out clusters and transitions of fewer rollouts.")
    ] = 5,
    table: Annotated[
        Literal["effects", "groups", "distances"], typer.Option(help="What JSON and CSV hold.")
    ] = "effects",
    limit: Limit = 8,
    style: Format = "table",
) -> None:
    """Find what one group of rollouts does more than the others, on one problem or across a study."""
    with cotgraph.connect() as workspace:
        opened = workspace.open(name)
        if table == "groups":
            found = opened.groups(by, where=where)
        elif isinstance(opened, cotgraph.Study):
            if table == "distances":
                raise InputError(
                    "Distances are between the clusters of one graph, so a study has none."
                )
            found = opened.compare(by, where=where, within=within, pool=pool)
        elif table == "distances":
            found = opened.distances(by, where=where, pool=pool)
        else:
            found = opened.compare(
                by, where=where, within=within, pool=pool, min_rollouts=min_rollouts
            )
        if style != "table" or table != "effects":
            print_table(found, style)
            return
        _print_differences(found, limit)
        print_table(
            opened.groups(by, where=where).drop(columns="unanswered_share"), style, "Groups"
        )


def _print_differences(table: "pd.DataFrame", limit: int) -> None:
    from cotgraph.findings.sentences import difference_counts, leading

    print_paragraphs(
        difference_counts(table),
        [
            f"{row['finding']}\n{row['level']} {row['item']}, q = {row['q']:.2g}; seen in "
            + ", ".join(
                f"rollout {each}" if isinstance(each, int) else "{} rollout {}".format(*each)
                for each in row["examples"]
            )
            for row in leading(table).head(limit).to_dict("records")
        ],
    )
    note("\n--format csv gives every row.")


def forks(
    name: GraphName,
    target: Annotated[str, typer.Option(metavar="PROPERTY", help="The outcome.")] = "correct",
    where: Where = None,
    within: Within = None,
    pool: Pool = False,
    every: Annotated[bool, typer.Option("--all", help="Also those not significant.")] = False,
    limit: Limit = 20,
    style: Format = "table",
) -> None:
    """Find the steps after which the outcome shifts. A fork is an association, not a cause."""
    with cotgraph.connect() as workspace:
        found = workspace.graph(name).forks(
            target, where=where, within=within, pool=pool, significant_only=not every
        )
    if style != "table":
        print_table(found, style)
        return
    ways = [
        f"{fork['outcome']} in\n"
        f"{percent(fork['way_rate'])} (n={fork['way_rollouts']}) after: {shorten(fork['way_text'], 60)}\n"
        f"{percent(fork['other_rate'])} (n={fork['other_rollouts']}) after others, such as: "
        f"{shorten(fork['other_text'], 60)}"
        + "\n(these plain rates mix unlike rollouts, and point against the effect)"
        * ((fork["way_rate"] - fork["other_rate"]) * fork["effect"] < 0)
        for fork in found.head(limit).to_dict("records")
    ]
    _print_findings(
        found, {"ways out": ways}, limit, f"{found['significant'].sum():,} significant forks", name
    )


def _print_findings(
    found: "pd.DataFrame", detail: dict[str, list[str]], limit: int, title: str, name: str
) -> None:
    first = found.head(limit)
    shown = first[[]].assign(
        item=[f"{row['level']} {row['item']}" for row in first.to_dict("records")],
        text=[shorten(text, 100) for text in first["text"]],
        **detail,
        effect=[
            f"{e:+.2f} ({low:+.2f} to {high:+.2f})"
            for e, low, high in first[["effect", "low", "high"]].to_numpy()
        ],
        q=first["q"],
        examples=first["examples"],
    )
    more = f" (the first {limit}; --format csv gives all)" if len(found) > limit else ""
    print_table(shown, "table", title + more)
    if len(first):
        note(
            f"Read an example: cotgraph query rollout --graph {shlex.quote(name)} --param ordinal=N"
        )
