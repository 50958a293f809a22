"""The options of every command that calls a language model."""

import json
from typing import Annotated, Any, TypeAlias

import typer

from cotgraph.errors import InputError
from cotgraph.providers.endpoint import Endpoint

DEFAULT = Endpoint()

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


def endpoint(
    base_url: str | None = None,
    api_key_env: str | None = None,
    concurrency: int = DEFAULT.concurrency,
    timeout: float = DEFAULT.timeout,
    retries: int = DEFAULT.retries,
    max_calls: int | None = None,
    dry_run: bool = False,
) -> Endpoint:
    """The endpoint that the options above describe."""
    return Endpoint(
        base_url=base_url,
        api_key_env=api_key_env,
        concurrency=concurrency,
        timeout=timeout,
        retries=retries,
        max_calls=max_calls,
        dry_run=dry_run,
    )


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
