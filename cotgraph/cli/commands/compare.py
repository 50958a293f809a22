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
    print_findings,
    print_table,
)
from cotgraph.errors import InputError
from cotgraph.progress import note
from cotgraph.text import counted, printable

if TYPE_CHECKING:
    from cotgraph.findings.table import FindingTable

_GROUP_COLUMNS = [
    "group",
    "rollouts",
    "graded",
    "accuracy",
    "low",
    "high",
    "unanswered",
    "truncated",
    "steps",
]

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
    unpaired: Annotated[
        bool, typer.Option("--unpaired", help="In a study, compare groups that share no problems.")
    ] = False,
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
            print_table(opened.groups(by, where=where), style)
            return
        if table == "distances":
            print_table(workspace.graph(name).distances(by, where=where, pool=pool), style)
            return
        if isinstance(opened, cotgraph.Study):
            found = opened.compare(by, where=where, within=within, pool=pool, unpaired=unpaired)
        elif unpaired:
            raise InputError(f"--unpaired is for a study, and {name} is a graph.")
        else:
            found = opened.compare(
                by, where=where, within=within, pool=pool, min_rollouts=min_rollouts
            )
        if style != "table":
            print_table(found, style)
            return
        _print_differences(found, limit)
        groups = opened.groups(by, where=where)
        print_table(groups[_GROUP_COLUMNS].dropna(axis=1, how="all"), style, "Groups")


def _print_differences(table: "FindingTable", limit: int) -> None:
    from cotgraph.findings.wording.notes import difference_counts
    from cotgraph.findings.wording.phrases import turns_of_speech

    print_findings(table, table.leading[:limit], difference_counts(table.records))
    if turns := turns_of_speech(table.records):
        print("\nTurns of speech that differ too:", *map(printable, turns), sep="\n   ")
    if leads := [each for each in table.records if each.columns.get("lead")]:
        print_findings(table, leads, "Leads: the nearest misses")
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
    title = counted(int(found["significant"].sum()), "significant fork")
    if len(found) > limit:
        title += f" (the first {limit}; --format csv gives all)"
    print_findings(found, found.records[:limit], title)
    if len(found):
        graph = shlex.quote(name)
        note(f"\nRead an example: cotgraph query rollout --graph {graph} --param ordinal=N")
