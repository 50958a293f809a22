"""The options of every command that calls a language model."""

import functools
import json
from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

import typer

from cotgraph.errors import InputError
from cotgraph.llm.endpoint import Endpoint
from cotgraph.sampling.settings import Sampling

Model: TypeAlias = Annotated[str, typer.Option("--model", help="The server's name for the model.")]
BaseUrl: TypeAlias = Annotated[
    str | None,
    typer.Option(
        "--base-url",
        metavar="URL",
        help="An OpenAI-compatible address. Default: OPENAI_BASE_URL, else OpenAI.",
    ),
]
ApiKeyEnv: TypeAlias = Annotated[
    str | None,
    typer.Option(
        "--api-key-env",
        metavar="NAME",
        help="The variable that holds the key. Default: the provider's usual one, else no key.",
    ),
]
Concurrency: TypeAlias = Annotated[int, typer.Option("--concurrency", help="Calls at a time.")]
Timeout: TypeAlias = Annotated[float, typer.Option("--timeout", help="Seconds for one reply.")]
Retries: TypeAlias = Annotated[int, typer.Option("--retries", help="More tries of a failed call.")]
MaxCalls: TypeAlias = Annotated[
    int | None,
    typer.Option("--max-calls", help="Stop after this many requests. Run again to go on."),
]
DryRun: TypeAlias = Annotated[
    bool, typer.Option("--dry-run", help="Count the calls and tokens, and make no call.")
]

AnyModel: TypeAlias = Annotated[
    bool, typer.Option("--any-model", help="Continue other models' rollouts too.")
]
Via: TypeAlias = Annotated[
    Literal["auto", "completion", "prefill"],
    typer.Option("--via", help="By raw completion, or by a last assistant message."),
]
Template: TypeAlias = Annotated[
    str | None,
    typer.Option(
        "--template",
        help="The chat template for raw completion, or to check prefill by: a model on "
        "Hugging Face, its folder, or a text file with {prompt} in it. Default: that of --model.",
    ),
]
Probe: TypeAlias = Annotated[
    bool,
    typer.Option(
        "--probe/--no-probe",
        help="Stop if the server does not continue, or its first replies are useless.",
    ),
]
Out: TypeAlias = Annotated[
    Path, typer.Option("--out", help="The .jsonl file to make, or to complete.")
]

Temperature: TypeAlias = Annotated[
    float | None, typer.Option("--temperature", help="Default: the server's.")
]
TopP: TypeAlias = Annotated[float | None, typer.Option("--top-p", help="Default: the server's.")]
TopK: TypeAlias = Annotated[int | None, typer.Option("--top-k", help="Not every server takes it.")]
MaxTokens: TypeAlias = Annotated[
    int | None, typer.Option("--max-tokens", help="The longest reply, reasoning included.")
]
Extra: TypeAlias = Annotated[
    str | None,
    typer.Option("--extra", metavar="JSON", help="More fields for each request, as an object."),
]
Seed: TypeAlias = Annotated[int, typer.Option("--seed", help="All other seeds derive from it.")]


_ENDPOINT_OPTIONS = {
    "base_url": BaseUrl,
    "api_key_env": ApiKeyEnv,
    "concurrency": Concurrency,
    "timeout": Timeout,
    "retries": Retries,
    "max_calls": MaxCalls,
    "dry_run": DryRun,
}
_SAMPLING_OPTIONS = {
    "temperature": Temperature,
    "top_p": TopP,
    "top_k": TopK,
    "max_tokens": MaxTokens,
    "extra": Extra,
    "seed": Seed,
}


def with_endpoint(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of an `Endpoint`, which it then gets as `endpoint`."""
    return _with_group(command, "endpoint", _ENDPOINT_OPTIONS, Endpoint)


def with_sampling(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of a `Sampling`, which it then gets as `sampling`."""
    return _with_group(command, "sampling", _SAMPLING_OPTIONS, _sampling)


def _with_group(
    command: Callable[..., None], group: str, options: dict[str, Any], make: Callable[..., object]
) -> Callable[..., None]:
    @functools.wraps(command)
    def run(**given: Any) -> None:
        made = make(**{name: given.pop(name) for name in options})
        command(**given, **{group: made})

    own = [each for each in signature(command).parameters.values() if each.name != group]
    added = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=getattr(make(), name), annotation=kind)
        for name, kind in options.items()
    ]
    run.__signature__ = Signature([*own, *added])  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in [*own, *added]}
    return run


def _sampling(extra: str | None = None, **others: Any) -> Sampling:
    if extra is None:
        return Sampling(**others)
    try:
        fields = json.loads(extra)
    except ValueError:
        fields = None
    if not isinstance(fields, dict):
        raise InputError("""--extra takes a JSON object, such as '{"min_p": 0}'.""")
    return Sampling(extra=fields, **others)
