"""The options of the commands that build a graph."""

from pathlib import Path
from typing import Annotated, Any, TypeAlias

import typer

from cotgraph.data import settings

_DEFAULT = settings.BuildSettings()


def _option(name: str, text: str, metavar: str | None = None) -> Any:
    """An option that is None unless given, so that a stored graph's own setting can apply."""
    flag = f"--{name.replace('_', '-')}"
    return typer.Option(flag, metavar=metavar, help=f"{text} [default: {getattr(_DEFAULT, name)}]")


Cues: TypeAlias = Annotated[
    Path | None, typer.Option("--cues", metavar="FILE", help="A cue dictionary, in JSON or YAML.")
]
Replace: TypeAlias = Annotated[
    bool, typer.Option("--replace", help="Replace a graph or study of that name.")
]
Split: TypeAlias = Annotated[settings.Split | None, _option("split", "What one step is.")]
Embedder: TypeAlias = Annotated[
    str | None,
    _option(
        "embedder", "A sentence-transformers model, or an OpenAI-compatible URL#MODEL.", "MODEL"
    ),
]
EmbedderKeyEnv: TypeAlias = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The variable that holds the key for the embedder's URL."),
]
Exact: TypeAlias = Annotated[
    bool | None,
    typer.Option(
        "--exact/--no-exact",
        help="Embed every text. [default: infer most vectors of a large graph]",
    ),
]
Threshold: TypeAlias = Annotated[
    float | None, _option("threshold", "The least cosine in a cluster.")
]
ConflictCheck: TypeAlias = Annotated[
    bool | None,
    typer.Option(
        "--conflict-check/--no-conflict-check", help="Keep contradictions apart. [default: on]"
    ),
]
MemoryGb: TypeAlias = Annotated[float | None, _option("memory_gb", "Memory for exact clustering.")]
Judge: TypeAlias = Annotated[
    str | None, _option("judge", "Who judges borderline merges.", "local|none|MODEL")
]
JudgeThreshold: TypeAlias = Annotated[
    float | None, _option("judge_threshold", "The least mean cosine of a pair to judge.")
]
JudgeLimit: TypeAlias = Annotated[int | None, _option("judge_limit", "The most pairs to judge.")]
Themes: TypeAlias = Annotated[int | None, _option("themes", "How many themes to find.")]
MinSpan: TypeAlias = Annotated[int | None, _option("min_span", "The fewest steps in a span.")]
