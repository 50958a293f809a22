"""cotgraph resample"""

from contextlib import ExitStack
from typing import Annotated

import typer

import cotgraph
from cotgraph.cli import input_options as reading
from cotgraph.cli import llm_options as llm
from cotgraph.cli.output import Format, print_table
from cotgraph.data.settings import Split
from cotgraph.errors import InputError
from cotgraph.sampling.settings import Sampling


def register(app: typer.Typer) -> None:
    app.command()(resample)


@llm.with_endpoint
@llm.with_sampling
def resample(
    model: llm.Model,
    prefixes: Annotated[int, typer.Option(help="How many prefixes to draw.")],
    n: Annotated[int, typer.Option("-n", help="Continuations of each prefix.")],
    out: llm.Out,
    files: Annotated[
        list[str] | None, typer.Argument(metavar="[FILE]...", help="The rollouts of one problem.")
    ] = None,
    graph: Annotated[str | None, typer.Option(help="Take the rollouts from this graph.")] = None,
    cluster: Annotated[
        int | None, typer.Option(help="End each prefix at this cluster of the graph.")
    ] = None,
    split: Annotated[Split, typer.Option(help="Where a random prefix may end.")] = "chunks",
    any_model: llm.AnyModel = False,
    via: llm.Via = "auto",
    template: llm.Template = None,
    probe: llm.Probe = True,
    expected: reading.Expected = None,
    grader: reading.Grader = "auto",
    columns: reading.Columns = None,
    set_: reading.Set = None,
    where: reading.Where = None,
    problem: reading.Problem = None,
    encoding: reading.Encoding = None,
    skip_invalid: reading.SkipInvalid = False,
    style: Format = "table",
    *,
    sampling: Sampling,
    endpoint: cotgraph.Endpoint,
) -> None:
    """Continue prefixes of rollouts many times, for evaluate --truth. It resumes like sample."""
    if bool(files) == bool(graph):
        raise InputError("Give the rollouts either as files or with --graph.")
    with ExitStack() as stack:
        if graph:
            stored = stack.enter_context(cotgraph.connect()).graph(graph)
        counts = cotgraph.resample(
            files or stored,
            model=model,
            prefixes=prefixes,
            n=n,
            out=out,
            cluster=cluster,
            split=split,
            any_model=any_model,
            via=via,
            template=template,
            probe=probe,
            sampling=sampling,
            endpoint=endpoint,
            **reading.read_options(
                expected, grader, columns, set_, where, problem, encoding, skip_invalid
            ),
        )
    print_table(counts, style)
