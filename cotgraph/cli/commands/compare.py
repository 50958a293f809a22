"""cotgraph compare, cotgraph forks"""

import shlex
from typing import TYPE_CHECKING, Annotated, Literal, TypeAlias

import typer

import cotgraph
from cotgraph.cli.output import Format, GraphName, Pool, print_table
from cotgraph.progress import note
from cotgraph.text import percent, shorten

if TYPE_CHECKING:
    import pandas as pd

Limit: TypeAlias = Annotated[int, typer.Option(min=1, help="Rows to show in the table format.")]

_GROUPS_SHOWN = 4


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
            print_table(
                graph.groups(by) if table == "groups" else graph.distances(by, pool=pool), style
            )
            return
        effects = graph.compare(by, pool=pool, min_rollouts=min_rollouts)
        if style != "table":
            print_table(effects, style)
            return
        print_table(graph.groups(by).drop(columns="unanswered_share"), style, "Groups")
        print_table(
            graph.distances(by, pool=pool).head(limit), style, "Distance between transition tables"
        )
    found = effects[effects["significant"]]
    title = f"{len(found):,} significant differences among {effects['q'].count():,} tested"
    groups = [
        str(column).removeprefix("rate_") for column in found if str(column).startswith("rate_")
    ]
    rates = [
        "\n".join(
            f"{percent(row[f'rate_{group}'])} {shorten(group, 30)}" + " *" * (group == row["group"])
            for group in sorted(groups, key=lambda group: group != row["group"])[:_GROUPS_SHOWN]
        )
        + "\n(may be length alone)" * row["length_explains"]
        for row in found.head(limit).to_dict("records")
    ]
    _print_findings(found, {"rates (the effect is that of *)": rates}, limit, title, name)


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
        f"{fork['outcome']} in\n"
        f"{percent(fork['way_rate'])} (n={fork['way_rollouts']}) after: {shorten(fork['way_text'], 60)}\n"
        f"{percent(fork['other_rate'])} (n={fork['other_rollouts']}) after others, such as: "
        f"{shorten(fork['other_text'], 60)}"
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
