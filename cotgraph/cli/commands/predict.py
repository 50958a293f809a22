"""cotgraph predict, cotgraph evaluate"""

from pathlib import Path
from typing import Annotated, Any, TypeAlias

import typer

import cotgraph
from cotgraph.cli import llm_options as llm
from cotgraph.cli.output import Format, GraphName, ReplaceFile, Where, print_table
from cotgraph.data.files import check_writable, write_file
from cotgraph.errors import InputError
from cotgraph.text import shorten

Target: TypeAlias = Annotated[
    str, typer.Option(metavar="PROPERTY", help="What to predict: correct, answer or any property.")
]
Model: TypeAlias = Annotated[
    str | None, typer.Option(help="The language model of the llm methods.")
]


def register(app: typer.Typer) -> None:
    app.command()(predict)
    app.command()(evaluate)


@llm.with_endpoint
def predict(
    name: GraphName,
    prefix: Annotated[str | None, typer.Argument(help="The reasoning so far.")] = None,
    prefixes: Annotated[
        Path | None, typer.Option(help='A file with lines of {"prefix": ...}.')
    ] = None,
    method: Annotated[
        str, typer.Option(help="calibrated, window-lcs, an ablation or a baseline.")
    ] = "calibrated",
    target: Target = "correct",
    where: Where = None,
    model: Model = None,
    style: Format = "table",
    *,
    endpoint: cotgraph.Endpoint,
) -> None:
    """Predict where a rollout will end from its first steps, and show why."""
    from cotgraph.prediction.files import read_prefixes

    if (prefix is None) == (prefixes is None):
        raise InputError("Give either a PREFIX or --prefixes FILE.")
    texts = read_prefixes(prefixes) if prefixes else [prefix or ""]
    with cotgraph.connect() as workspace:
        graph = workspace.graph(name)
        table = graph.predict(
            texts, method=method, target=target, where=where, model=model, endpoint=endpoint
        )
        if style != "table":
            print_table(table, style)
            return
        brief = table[["p_correct", "low", "high", "prediction", "steps", "unmatched"]]
        print_table(brief.assign(prefix=[shorten(text, 70) for text in texts]), style)
        if prefixes is None:
            _print_reasons(table.to_dict("records")[0], graph.traces().names("cluster"))


def _print_reasons(fields: dict[Any, Any], cluster_texts: list[str]) -> None:
    import pandas as pd

    chances = pd.DataFrame({"chance": fields["distribution"], "base_rate": fields["base_rate"]})
    matched = [
        (at, c, cluster_texts[c]) for at, c in enumerate(fields["clusters"]) if c is not None
    ]
    tables = {
        "Distribution": chances.nlargest(8, "chance").reset_index(names="value"),
        "Clusters matched (the last 12)": pd.DataFrame(
            matched[-12:], columns=["index", "cluster", "text"]
        ),
        "Steps that moved the estimate most": pd.DataFrame(fields["movers"]),
        "Most similar rollouts": pd.DataFrame(fields["similar"]),
    }
    for title, table in tables.items():
        if len(table):
            print_table(table, "table", title)


@llm.with_endpoint
def evaluate(
    name: GraphName,
    truth: Annotated[
        Path | None, typer.Option(help="Resampled prefixes, from cotgraph resample.")
    ] = None,
    resampled: Annotated[
        bool,
        typer.Option("--resampled", help="Score against the random prefixes that the graph holds."),
    ] = False,
    target: Target = "correct",
    method: Annotated[
        list[str] | None, typer.Option(help="A method to score, or all; repeat it.")
    ] = None,
    where: Where = None,
    pool: Annotated[
        bool,
        typer.Option(
            help="Score one predictor for all rollouts, as predict uses; or one for each model and prompt."
        ),
    ] = True,
    prefixes: Annotated[int, typer.Option(help="How many held-out prefixes to score.")] = 2000,
    seed: Annotated[int, typer.Option(help="For the folds, the cuts and the bootstrap.")] = 0,
    plot: Annotated[
        Path | None, typer.Option(help="Draw scores and calibration: .svg, .png or .pdf.")
    ] = None,
    replace: ReplaceFile = False,
    model: Model = None,
    style: Format = "table",
    *,
    endpoint: cotgraph.Endpoint,
) -> None:
    """Score the prediction methods on held-out rollouts, or against resampled prefixes."""
    if plot:
        if plot.suffix.lower() not in (".svg", ".png", ".pdf"):
            raise InputError("--plot takes a .svg, .png or .pdf file.")
        check_writable(plot, replace=replace)
    with cotgraph.connect() as workspace:
        evaluation = workspace.graph(name).evaluation(
            truth,
            resampled=resampled,
            methods=method,
            target=target,
            where=where,
            pool=pool,
            prefixes=prefixes,
            seed=seed,
            model=model,
            endpoint=endpoint,
        )
    scores = evaluation.scores
    title = f"{evaluation.measure} with 95% intervals; lower is better"
    if style == "table":
        common = [
            name for name in ("rollouts", "prefixes", "unanswered", "noise") if name in scores
        ]
        title += "\n" + ", ".join(f"{name}: {scores[name][0].round(3):,}" for name in common)
        scores = scores.drop(columns=common)
    print_table(scores, style, title)
    if plot:
        from cotgraph.plotting.figures import evaluation_figure, render

        picture = render(evaluation_figure(evaluation), plot.suffix.lower()[1:])
        write_file(plot, picture, replace=replace)
