"""cotgraph ingest, cotgraph merge"""

import shlex
from collections.abc import Hashable, Mapping
from dataclasses import fields
from typing import Annotated, Any

import typer

import cotgraph
from cotgraph.cli import build_options as build
from cotgraph.cli import input_options as inputs
from cotgraph.cli import llm_options as llm
from cotgraph.cli.output import Format, print_paragraphs, print_table
from cotgraph.data.settings import BuildSettings
from cotgraph.progress import note


def register(app: typer.Typer) -> None:
    app.command()(ingest)
    app.command()(merge)


@llm.with_endpoint
def ingest(
    context: typer.Context,
    files: inputs.Files,
    name: Annotated[
        str | None, typer.Option(help="The graph's name; with several problems, the study's.")
    ] = None,
    expected: inputs.Expected = None,
    cues: build.Cues = None,
    replace: build.Replace = False,
    append: Annotated[
        bool, typer.Option("--append", help="Add to a graph or study of that name.")
    ] = False,
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="With --append, cluster all steps anew.")
    ] = False,
    cluster: Annotated[
        bool,
        typer.Option(
            "--cluster", help="Cluster a study's problems now, not when each is first opened."
        ),
    ] = False,
    grader: inputs.Grader = "auto",
    columns: inputs.Columns = None,
    set: inputs.Set = None,
    where: inputs.Where = None,
    problem: inputs.Problem = None,
    encoding: inputs.Encoding = None,
    skip_invalid: inputs.SkipInvalid = False,
    split: build.Split = None,
    embedder: build.Embedder = None,
    embedder_key_env: build.EmbedderKeyEnv = None,
    exact: build.Exact = None,
    threshold: build.Threshold = None,
    conflict_check: build.ConflictCheck = None,
    memory_gb: build.MemoryGb = None,
    judge: build.Judge = None,
    judge_threshold: build.JudgeThreshold = None,
    judge_limit: build.JudgeLimit = None,
    themes: build.Themes = None,
    min_span: build.MinSpan = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Build the graphs on this Dask cluster.")
    ] = None,
    style: Format = "table",
    *,
    endpoint: cotgraph.Endpoint,
) -> None:
    """Build a graph for each problem in the files, and of several problems a study."""
    with cotgraph.connect() as workspace:
        counts = workspace.ingest_all(
            files,
            name,
            cues=cues,
            replace=replace,
            append=append,
            rebuild=rebuild,
            cluster=cluster,
            scheduler=scheduler,
            endpoint=endpoint,
            **inputs.read_options(
                expected, grader, columns, set, where, problem, encoding, skip_invalid
            ),
            **_settings(context),
        )
        study = counts.attrs["study"]
        if study and style == "table":
            listed = workspace.studies()
            print_table(listed[listed["name"] == study], style)
        else:
            print_table(counts, style)
    if style == "table":
        print_paragraphs(None, counts.attrs["findings"])
    else:
        for finding in counts.attrs["findings"]:
            note(finding)
    commands = _next_commands(study or counts["graph"][0], counts.attrs)
    note("\nFor more: " + "; ".join(shlex.join(["cotgraph", *each]) for each in commands))


def _next_commands(name: str, attrs: Mapping[Hashable, Any]) -> list[list[str]]:
    if not attrs["study"]:
        return [["why", name], ["routes", name], ["leanings", name]]
    commands = [["trend", name]] if attrs["training_run"] else []
    if attrs["compare_by"]:
        commands.append(["compare", name, "--by", attrs["compare_by"]])
    return [*commands, ["show", name]]


@llm.with_endpoint
def merge(
    context: typer.Context,
    graphs: Annotated[list[str], typer.Argument(metavar="GRAPH...", help="The graphs to join.")],
    name: Annotated[str, typer.Option(help="The new graph's name.")],
    cues: build.Cues = None,
    replace: build.Replace = False,
    embedder: build.Embedder = None,
    embedder_key_env: build.EmbedderKeyEnv = None,
    judge: build.Judge = None,
    style: Format = "table",
    *,
    endpoint: cotgraph.Endpoint,
) -> None:
    """Build one graph from the rollouts of several, so that their clusters line up."""
    with cotgraph.connect() as workspace:
        workspace.merge(
            graphs, name, cues=cues, replace=replace, endpoint=endpoint, **_settings(context)
        )
        listed = workspace.graphs()
    print_table(listed[listed["name"] == name], style)


def _settings(context: typer.Context) -> dict[str, Any]:
    """The options that bear the name of a build setting."""
    return {field.name: context.params.get(field.name) for field in fields(BuildSettings)}
