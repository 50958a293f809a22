"""cotgraph why, cotgraph passages, cotgraph routes"""

import shlex
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

import typer

import cotgraph
from cotgraph.cli.output import (
    AnyName,
    Format,
    GraphName,
    Where,
    Within,
    print_findings,
    print_paragraphs,
    print_table,
)
from cotgraph.errors import InputError
from cotgraph.progress import note

if TYPE_CHECKING:
    import pandas as pd

_FINDINGS_SHOWN = 8
_PASSAGES_SHOWN = 20


def register(app: typer.Typer) -> None:
    for command in (why, passages, routes):
        app.command()(command)


def why(
    name: AnyName,
    target: Annotated[
        str,
        typer.Option(
            metavar="PROPERTY",
            help="correct, answer or any property. A number is compared by its mean.",
        ),
    ] = "correct",
    where: Where = None,
    within: Within = None,
    style: Format = "table",
) -> None:
    """Find the few ideas, or in a study the phrases, that best explain the outcome."""
    with cotgraph.connect() as workspace:
        opened = workspace.open(name)
        table = opened.why(target, where=where, within=within)
    if style != "table":
        print_table(table, style)
        return
    print_findings(table, table.leading[:_FINDINGS_SHOWN])
    quoted = shlex.quote(name)
    if isinstance(opened, cotgraph.Study):
        if leads := [each for each in table.records if each.columns.get("lead")]:
            print_findings(table, leads, "Leads: the nearest misses")
        note(f"\nThese are associations. A phrase in context: cotgraph passages {quoted} PHRASE")
    elif table.leading:
        same_target = "" if target == "correct" else f" --target {shlex.quote(target)}"
        note(
            f"\nThese are associations. All passages: cotgraph passages {quoted} IDEA{same_target}. "
            "A test of cause: cotgraph confirm."
        )
    else:
        note(
            f"These still describe the rollouts: cotgraph routes {quoted}, cotgraph leanings {quoted}"
        )


def passages(
    name: AnyName,
    wanted: Annotated[
        str,
        typer.Argument(
            metavar="IDEA|PHRASE", help="An idea's id, from why or compare; in a study, a phrase."
        ),
    ],
    where: Where = None,
    target: Annotated[
        str | None,
        typer.Option(
            metavar="PROPERTY",
            help="Only the rollouts that why counts on this. By default correct.",
        ),
    ] = None,
    closing: Annotated[
        bool,
        typer.Option(
            "--closing", help="Also look in the last 15% of each rollout, as compare does."
        ),
    ] = False,
    part: Annotated[
        str | None,
        typer.Option(
            "--in", metavar="PART", help="In a study: reasoning, response, call or result."
        ),
    ] = None,
    style: Format = "table",
) -> None:
    """Show where each rollout says an idea, or in a study a phrase."""
    with cotgraph.connect() as workspace:
        opened = workspace.open(name)
        if isinstance(opened, cotgraph.Study):
            if target or closing:
                raise InputError(f"--target and --closing go with an idea, and {name} is a study.")
            _print_phrase(opened.passages(wanted, part=part, where=where), style)
        elif part or not wanted.isdecimal():
            raise InputError(
                f"{name} is a graph. Give an idea's id, from why or compare; "
                "a phrase and --in go with a study."
            )
        else:
            table = opened.passages(int(wanted), where=where, closing=closing, target=target)
            print_table(table, style)


def routes(name: GraphName, where: Where = None, style: Format = "table") -> None:
    """For each common answer, show a typical rollout cut down to its telling steps."""
    from cotgraph.findings.wording import ideas, words

    with cotgraph.connect() as workspace:
        table = workspace.graph(name).routes(where=where)
    if style == "table":
        print_paragraphs(ideas.ROUTES, [str(words(route)) for route in table.records])
    else:
        print_table(table, style)


def _print_phrase(table: "pd.DataFrame", style: Format) -> None:
    import numpy as np

    if style != "table":
        print_table(table, style)
        return
    rows = np.linspace(0, len(table) - 1, min(len(table), _PASSAGES_SHOWN)).astype(int)
    print_paragraphs(None, map(_in_context, table.iloc[rows].to_dict("records")))
    if len(table) > len(rows):
        note(f"\nThese are {len(rows)} from all over. --format csv gives all {len(table):,}.")


def _in_context(row: Mapping[Any, Any]) -> str:
    """The phrase is marked, and no space is put beside it that the rollout does not have."""
    place = f"{row['graph']} rollout {row['ordinal']} ({row['part']})"
    passage = f"{row['before'][-100:]}[[{row['text']}]]{row['after'][:100]}"
    return f"{place}: …{' '.join(passage.split())}…"
