"""What providers do with a request besides what it asks, by their docs and their source."""

from collections.abc import Mapping
from typing import Any

from cotgraph.errors import InputError, ModelError
from cotgraph.interface import option
from cotgraph.llm.keys import OPENAI_HOST, Address

ANTHROPIC, DEEPSEEK, OPENROUTER = "api.anthropic.com", "api.deepseek.com", "openrouter.ai"
GEMINI, MISTRAL = "generativelanguage.googleapis.com", "api.mistral.ai"
_OLLAMA_PORT = ":11434"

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


def require_honoured(address: Address, model: str, fields: Mapping[str, Any]) -> None:
    """Refuse a setting that would be recorded, and not applied."""
    ignored = ["top_k"] * (_OLLAMA_PORT in address.url)
    if address.host == ANTHROPIC:
        ignored += ["reasoning_effort", *["temperature"] * (fields.get("temperature", 0) > 1)]
    thinking = fields.get("thinking")
    thinks = "reasoner" in model or (
        isinstance(thinking, dict) and thinking.get("type") == "enabled"
    )
    if address.host == DEEPSEEK and thinks:
        ignored += ["temperature", "top_p"]
    if name := next((each for each in ignored if each in fields), None):
        raise InputError(
            f"{address.host} would ignore {name} {fields[name]} for {model}. Leave it out."
        )


def check_reply(address: Address, request: Mapping[str, Any], reply: Mapping[str, Any]) -> None:
    """Refuse a reply that shows that the server did not do what was asked."""
    if reply.get("system_fingerprint") == "fp_ollama" and "top_k" in request:
        raise ModelError(
            f"{address.url} is Ollama, which ignores top_k there. Leave {option('top_k')} out."
        )
    usage = reply.get("usage")
    read = usage.get("prompt_tokens") if isinstance(usage, dict) else None
    text = request.get("prompt") or " ".join(
        str(turn["content"]) for turn in request.get("messages", ())
    )
    if not isinstance(read, int) or read < 1000:
        return
    # No tokenizer makes fewer tokens than words, and a context's size is mostly a power of two.
    at_limit = min(abs(read - 2**power) for power in range(10, 21)) <= 4 and len(text) > 4.5 * read
    if at_limit or read < 0.8 * len(text.split()):
        raise ModelError(
            f"{address.url} read only {read:,} tokens of a prompt of {len(text):,} characters, so it cut "
            "the prompt and the reply is not used. Give the server a longer context (Ollama: "
            "OLLAMA_CONTEXT_LENGTH)."
        )
