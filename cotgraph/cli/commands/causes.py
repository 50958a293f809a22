"""cotgraph pivot, cotgraph confirm"""

from typing import Annotated, TypeAlias

import typer

import cotgraph
from cotgraph.cli import llm_options as llm
from cotgraph.cli.output import Format, GraphName, Where, print_paragraphs, print_table
from cotgraph.sampling.settings import Sampling
from cotgraph.text import shorten

Budget: TypeAlias = Annotated[
    int,
    typer.Option(
        metavar="CALLS", help="The most calls in all, with those that --out holds already."
    ),
]


def register(app: typer.Typer) -> None:
    app.command()(pivot)
    app.command()(confirm)


@llm.with_endpoint
@llm.with_sampling
def pivot(
    name: GraphName,
    rollout: Annotated[int, typer.Option(metavar="N", help="The rollout's ordinal.")],
    budget: Budget,
    model: llm.Model,
    out: llm.Out,
    any_model: llm.AnyModel = False,
    via: llm.Via = "auto",
    template: llm.Template = None,
    probe: llm.Probe = True,
    curve: Annotated[
        bool, typer.Option("--curve", help="Give the whole curve as the rows.")
    ] = False,
    style: Format = "table",
    *,
    sampling: Sampling,
    endpoint: cotgraph.Endpoint,
) -> None:
    """Find the steps at which one rollout's outcome jumps, by resampling where it tells most."""
    with cotgraph.connect() as workspace:
        graph = workspace.graph(name)
        found = graph.pivot(
            rollout,
            budget=budget,
            model=model,
            out=out,
            sampling=sampling,
            endpoint=endpoint,
            any_model=any_model,
            via=via,
            template=template,
            probe=probe,
        )
        rates = graph.curve(rollout, file=out)
    if curve or style != "table":
        print_table(rates if curve else found, style)
        return
    measured = rates[rates["continuations"] > 0]
    shown = measured.assign(text=[shorten(text, 60) for text in measured["text"]])
    print_table(shown, style, "The measured places. rate is smoothed; --curve gives every step")
    print_paragraphs(None, found["finding"])


@llm.with_endpoint
@llm.with_sampling
def confirm(
    name: GraphName,
    idea: Annotated[int, typer.Option(metavar="ID", help="The idea's id, from why.")],
    budget: Budget,
    model: llm.Model,
    out: llm.Out,
    where: Where = None,
    any_model: llm.AnyModel = False,
    via: llm.Via = "auto",
    template: llm.Template = None,
    probe: llm.Probe = True,
    style: Format = "table",
    *,
    sampling: Sampling,
    endpoint: cotgraph.Endpoint,
) -> None:
    """Test whether an idea from why is a cause, by continuing from just before it and just after."""
    import pandas as pd

    with cotgraph.connect() as workspace:
        found = workspace.graph(name).confirm(
            idea,
            budget=budget,
            model=model,
            out=out,
            where=where,
            sampling=sampling,
            endpoint=endpoint,
            any_model=any_model,
            via=via,
            template=template,
            probe=probe,
        )
    if style != "table":
        print_table(found, style)
        return
    print_paragraphs(None, found["finding"])
    print_table(pd.DataFrame(found["instead"][0]), style, "What the model says in its place")
