"""The options of every command that calls a language model."""

import functools
import json
from collections.abc import Callable
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, TypeAlias

import typer

from cotgraph.errors import InputError
from cotgraph.providers.endpoint import Endpoint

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

Temperature: TypeAlias = Annotated[float | None, typer.Option("--temperature")]
TopP: TypeAlias = Annotated[float | None, typer.Option("--top-p")]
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


def with_endpoint(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of an `Endpoint`, which it then gets as `endpoint`."""

    @functools.wraps(command)
    def run(**given: Any) -> None:
        endpoint = Endpoint(**{name: given.pop(name) for name in _ENDPOINT_OPTIONS})
        command(**given, endpoint=endpoint)

    own = [each for each in signature(command).parameters.values() if each.name != "endpoint"]
    added = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=getattr(Endpoint(), name), annotation=kind)
        for name, kind in _ENDPOINT_OPTIONS.items()
    ]
    run.__signature__ = Signature([*own, *added])  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in [*own, *added]}
    return run


def extra_fields(text: str | None) -> dict[str, Any] | None:
    """The value of --extra."""
    if text is None:
        return None
    try:
        fields = json.loads(text)
    except ValueError:
        fields = None
    if not isinstance(fields, dict):
        raise InputError("""--extra takes a JSON object, such as '{"min_p": 0}'.""")
    return fields
