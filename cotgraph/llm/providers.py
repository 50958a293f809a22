"""What providers do with a request besides what it asks, by their docs and their source."""

from collections.abc import Callable, Mapping
from typing import Any

from cotgraph.errors import InputError, ModelError
from cotgraph.interface import option
from cotgraph.llm.keys import OPENAI_HOST, Address

ANTHROPIC = "api.anthropic.com"
DEEPSEEK = "api.deepseek.com"
GEMINI = "generativelanguage.googleapis.com"
MISTRAL = "api.mistral.ai"
OPENROUTER = "openrouter.ai"
_OLLAMA_PORT = ":11434"
_PADDING = " and so on" * 20

# OpenRouter would drop a seed, or with require_parameters find no provider for most models.
_SEED_FIELDS = {
    GEMINI: None,
    ANTHROPIC: None,
    DEEPSEEK: None,
    OPENROUTER: None,
    MISTRAL: "random_seed",
}


def seed_field(host: str) -> str | None:
    """The field in which a provider takes a seed, or None if it rejects or ignores one."""
    return _SEED_FIELDS.get(host, "seed")


def adapted(host: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    """Sampling settings in the form in which a provider honours them."""
    fields = dict(fields)
    if host == OPENAI_HOST and "max_tokens" in fields:  # Its reasoning models refuse that name.
        fields["max_completion_tokens"] = fields.pop("max_tokens")
    if host == OPENROUTER and fields.keys() - {"provider"}:  # Else it drops what a provider lacks.
        fields["provider"] = {"require_parameters": True, **fields.get("provider", {})}
    return fields


def ignored(host: str, model: str, fields: Mapping[str, Any]) -> list[str]:
    """The settings that a provider takes without complaint, and does not apply."""
    if host == ANTHROPIC:
        if fields.get("temperature", 0) > 1:
            return ["reasoning_effort", "temperature"]
        return ["reasoning_effort"]
    if host == DEEPSEEK and _deepseek_thinks(model, fields):
        return ["temperature", "top_p", "top_k", "presence_penalty", "frequency_penalty"]
    if host == DEEPSEEK:
        return ["top_k"]
    return []


def require_honoured(address: Address, model: str, fields: Mapping[str, Any]) -> None:
    """Refuse a setting that would be recorded, and not applied."""
    names = ["top_k"] if _OLLAMA_PORT in address.url else ignored(address.host, model, fields)
    for name in names:
        if name in fields:
            raise InputError(
                f"{address.host} would ignore {name} {fields[name]} for {model}. Leave it out."
            )


def check_reply(
    address: Address,
    request: Mapping[str, Any],
    reply: Mapping[str, Any],
    post: Callable[[dict[str, Any]], Mapping[str, Any]],
) -> None:
    """Refuse a reply that shows that the server did not do what was asked.

    `post` sends one more request to the same place, where the reply leaves that in doubt.
    """
    is_ollama = reply.get("system_fingerprint") == "fp_ollama" or _OLLAMA_PORT in address.url
    if is_ollama and "top_k" in request:
        raise ModelError(
            f"{address.url} is Ollama, which ignores top_k there. Leave {option('top_k')} out."
        )
    read = prompt_tokens(reply)
    if not is_ollama or read < 1000 or "input" in request:
        return
    text = request.get("prompt") or " ".join(str(turn["content"]) for turn in request["messages"])
    # Tokens hardly ever number fewer than words, and a context's size is mostly a power of two.
    too_few = read < 0.8 * len(text.split())
    at_limit = any(abs(read - 2**power) <= 4 for power in range(10, 21))
    # If the prompt was whole, a longer one counts more tokens.
    if too_few or (at_limit and prompt_tokens(post(_padded(request))) <= read):
        raise ModelError(
            f"{address.url} read only {read:,} tokens of a prompt of {len(text):,} characters, so "
            "it cut the prompt and the reply is not used. Raise OLLAMA_CONTEXT_LENGTH there."
        )


def prompt_tokens(reply: Mapping[str, Any]) -> int:
    """The tokens that the server read, or 0 if it does not say."""
    usage = reply.get("usage")
    count = usage.get("prompt_tokens") if isinstance(usage, dict) else None
    return count if isinstance(count, int) else 0


def _padded(request: Mapping[str, Any]) -> dict[str, Any]:
    """The request with a longer prompt, for a reply of one token."""
    if "prompt" in request:
        return {**request, "prompt": request["prompt"] + _PADDING, "max_tokens": 1}
    *earlier, last = request["messages"]
    longer = {**last, "content": last["content"] + _PADDING}
    return {**request, "messages": [*earlier, longer], "max_tokens": 1}


def _deepseek_thinks(model: str, fields: Mapping[str, Any]) -> bool:
    """Its models think unless they are told not to, but for the old name of the mode without."""
    switch = fields.get("thinking")
    if isinstance(switch, dict) and "type" in switch:
        return bool(switch["type"] != "disabled")
    return model != "deepseek-chat"
