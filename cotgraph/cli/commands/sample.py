"""cotgraph sample"""

from pathlib import Path
from typing import Annotated

import typer

import cotgraph
from cotgraph.cli import llm_options as llm
from cotgraph.cli.output import Format, print_table
from cotgraph.errors import InputError
from cotgraph.sampling.settings import Sampling


def register(app: typer.Typer) -> None:
    app.command()(sample)


@llm.with_endpoint
@llm.with_sampling
def sample(
    model: Annotated[list[str], typer.Option(help="The server's name for it. Repeat for more.")],
    n: Annotated[int, typer.Option("-n", help="Rollouts for each prompt and model.")],
    out: llm.Out,
    prompt: Annotated[list[str] | None, typer.Option(help="The prompt. Repeat for more.")] = None,
    prompts: Annotated[
        Path | None,
        typer.Option(help='A text file with one prompt, or .jsonl lines of {"prompt": ...}.'),
    ] = None,
    expected: Annotated[str | None, typer.Option(help="The right answer, to record.")] = None,
    problem: Annotated[str | None, typer.Option(help="The problem's name, to record.")] = None,
    allow_response: Annotated[
        bool, typer.Option("--allow-response", help="Go on though the model returns no reasoning.")
    ] = False,
    probe: Annotated[bool, typer.Option(help="Stop if the first replies are all cut off.")] = True,
    style: Format = "table",
    *,
    sampling: Sampling,
    endpoint: cotgraph.Endpoint,
) -> None:
    """Sample rollouts from a model. Run again, it makes only the missing ones."""
    if prompt and prompts:
        raise InputError("Give --prompt or --prompts, not both.")
    counts = cotgraph.sample(
        prompts or prompt or [],
        model=model,
        n=n,
        out=out,
        expected=expected,
        problem=problem,
        allow_response=allow_response,
        probe=probe,
        sampling=sampling,
        endpoint=endpoint,
    )
    print_table(counts, style)
