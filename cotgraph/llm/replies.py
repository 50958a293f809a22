"""The one parser of model replies: where each provider keeps the reasoning and the response."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from cotgraph.data.records import Scalar
from cotgraph.llm.markers import joined, split_text, without_end_tokens

Body: TypeAlias = Mapping[str, Any]

_CUT_OFF = {
    # A limit on tokens.
    "length",
    "max_tokens",
    "max_output_tokens",
    "model_length",
    "model_context_window_exceeded",
    # A filter.
    "blocklist",
    "content_filter",
    "content_filtered",
    "guardrail_intervened",
    "prohibited_content",
    "recitation",
    "refusal",
    "safety",
    "spii",
    # The server.
    "abort",
    "incomplete",
    "malformed_function_call",
    "pause_turn",
}
# The name follows a publisher or a region, if anything. An open model that was distilled from one
# of these has its own name first.
_SUMMARISING_MODEL = re.compile(r"(?:^|[/.:])(?:claude|gemini|gpt-[5-9]|o[134])(?![a-z0-9])", re.I)
_SUMMARISING_FORMATS = ("anthropic-claude", "google-gemini")
_RAW_CLAUDE = re.compile(r"claude.*(?<!\d)3[-.]7(?!\d)", re.I)
_TOKENS = {
    "prompt_tokens": (
        "prompt_tokens",
        "input_tokens",
        "prompt_eval_count",
        "promptTokenCount",
        "inputTokens",
    ),
    "completion_tokens": (
        "completion_tokens",
        "output_tokens",
        "eval_count",
        "candidatesTokenCount",
        "outputTokens",
    ),
    "reasoning_tokens": ("reasoning_tokens", "thoughtsTokenCount"),
}


@dataclass(frozen=True)
class Reply:
    """What a model said. `reasoning_kind` is among the properties unless the reasoning is raw."""

    reasoning: str
    response: str
    truncated: bool = False
    model: str | None = None
    properties: Mapping[str, Scalar] = field(default_factory=dict)


@dataclass(frozen=True)
class FailedCall:
    """A call that gave an error in place of a reply."""

    message: str
    code: int | None = None


def parse_replies(body: Body) -> list[Reply | FailedCall]:
    """Each choice of a reply of OpenAI's kinds, Anthropic, Ollama, Gemini or Bedrock. Never empty."""
    if body.get("error") or body.get("object") == "error":
        return [failed_call(body.get("error") or body)]
    model = (
        _text(body.get("model") or body.get("modelVersion") or body.get("model_version")) or None
    )
    if choices := _objects(body.get("choices")):
        replies = [_choice(choice, model) for choice in choices]
    elif candidates := _objects(body.get("candidates")):
        replies = [
            parse_message(
                _object(each.get("content")), each.get("finishReason") or each.get("finish_reason")
            )
            for each in candidates
        ]
    elif "message" in _object(body.get("output")):
        replies = [parse_message(_object(body["output"]["message"]), body.get("stopReason"), model)]
    elif isinstance(body.get("output"), list):
        replies = [_responses_output(body)]
    elif "done" in body:
        message = body.get("message") or {**body, "content": body.get("response")}
        reason = body.get("done_reason") if body["done"] else "incomplete"
        replies = [parse_message(_object(message), reason)]
    elif isinstance(body.get("content"), list):
        replies = [parse_message(body, body.get("stop_reason"), model)]
    else:
        return [FailedCall("the reply holds no choices")]
    # Usage is summed over the choices, so it describes a reply only when there is one.
    shared = _usage(body) if len(replies) == 1 else {}
    if isinstance(body.get("provider"), str):
        shared["provider"] = body["provider"]
    return [
        replace(reply, model=model, properties={**reply.properties, **shared})
        if isinstance(reply, Reply)
        else reply
        for reply in replies
    ]


def is_reply(body: Body) -> bool:
    """Whether an object has the shape of a provider's reply, as against a row of fields."""
    choices = _objects(body.get("choices"))
    output = _objects(body.get("output"))
    return (
        any("message" in choice or "finish_reason" in choice for choice in choices)
        or (body.get("object") in ("chat.completion", "text_completion", "response", "error"))
        or any(item.get("type") in ("reasoning", "message", "function_call") for item in output)
        or (body.get("role") == "assistant" and isinstance(body.get("content"), list))
        or any(
            {"content", "finishReason"} & each.keys() for each in _objects(body.get("candidates"))
        )
        or ("stopReason" in body and "message" in _object(body.get("output")))
        or "promptFeedback" in body
        or ("done" in body and "model" in body and ("message" in body or "created_at" in body))
    )


def parse_message(message: Body, finish_reason: object = None, model: object = None) -> Reply:
    """An assistant's message, whose reasoning is in a field, in typed parts or in its text."""
    truncated = is_cut_off(finish_reason)
    text = without_end_tokens(content_text(content_of(message)) or _text(message.get("refusal")))
    reasoning, kind = _reasoning_of(message)
    if _only_summarises(message, _text(model)):
        kind = "summary"
    if reasoning.strip():
        # Some servers repeat unfinished reasoning as the content.
        reply = Reply(reasoning, "" if truncated and text == reasoning else text, truncated)
    else:
        reply = parse_text(text, truncated=truncated)
        # Tags hold the model's own words, but Gemini's compatible address puts summaries in them.
        google = _object(_object(message.get("extra_content")).get("google"))
        kind = "summary" if google.get("thought") and not reply.properties else None
    extra = {"reasoning_kind": kind, "finish_reason": _text(finish_reason)}
    return replace(reply, properties={**reply.properties, **{k: v for k, v in extra.items() if v}})


def parse_text(text: str, *, truncated: bool = False) -> Reply:
    """Split text at think tags or harmony channels. With neither, it is the reasoning too."""
    reasoning, response, unfinished = split_text(text) or ("", without_end_tokens(text), False)
    if reasoning or unfinished:
        return Reply(reasoning, response, truncated or unfinished)
    return Reply(response, response, truncated, properties={"reasoning_kind": "response"})


def content_text(content: object) -> str:
    """The visible text of a message's content, be it a string or a list of typed parts."""
    if isinstance(content, str):
        return content
    visible = ("text", "output_text", "input_text", "refusal")
    parts = [
        p
        for p in _objects(content)
        if (p.get("type") or "text") in visible and not p.get("thought")
    ]
    return joined(part.get("text") or part.get("refusal") or part.get("value") for part in parts)


def content_of(message: Body) -> object:
    """A message's text or list of parts, under whichever name its format gives that."""
    names = ("content", "parts", "value", "prompt", "text")
    return next((message[name] for name in names if message.get(name) is not None), None)


def is_cut_off(finish_reason: object) -> bool:
    """Whether something other than the model ended the reply."""
    return _text(finish_reason).strip().lower() in _CUT_OFF


def failed_call(error: object) -> FailedCall:
    """A provider's error, which is an object or bare text."""
    if not isinstance(error, Mapping):
        return FailedCall(str(error))
    code = error.get("code")
    if isinstance(code, str) and re.fullmatch(r"[0-9]{3}", code):
        code = int(code)
    message = _text(error.get("message")) or _text(error.get("type")) or "the call failed"
    return FailedCall(message, code if isinstance(code, int) else None)


def _choice(choice: Body, model: str | None) -> Reply | FailedCall:
    reason = choice.get("finish_reason") or choice.get("stop_reason")
    if choice.get("error") or reason == "error":
        return failed_call(choice.get("error") or "the reply ended in an error")
    if isinstance(choice.get("message"), Mapping):
        return parse_message(choice["message"], reason, model)
    if isinstance(choice.get("text"), str):
        return parse_message({"content": choice["text"]}, reason)
    return FailedCall("the choice holds no message")


def _responses_output(body: Body) -> Reply | FailedCall:
    status = body.get("status")
    if status in ("failed", "cancelled", "queued", "in_progress"):
        return FailedCall(f"the response is {status}")
    parts: list[Body] = []
    for item in _objects(body["output"]):
        parts += item_parts(item)
    reason = _object(body.get("incomplete_details")).get("reason") or status
    return parse_message({"content": parts}, reason)


def item_parts(item: Body) -> list[Body]:
    """An item of the Responses API as the parts of a message."""
    if item.get("type") != "reasoning":
        return _objects(item.get("content")) if item.get("type") == "message" else []
    raw, summary = (
        joined(part.get("text") for part in _objects(item.get(name)))
        for name in ("content", "summary")
    )
    return [{"type": "reasoning", "reasoning": raw, "summary": summary}]


def _only_summarises(message: Body, model: str) -> bool:
    """Whether the model is one whose provider gives a summary as if it were the reasoning."""
    if _RAW_CLAUDE.search(model):
        return False
    formats = [_text(part.get("format")) for part in _objects(message.get("reasoning_details"))]
    # Bedrock's replies name no model, but only Claude's reasoning is signed there.
    signed = any(
        _bedrock_reasoning(part).get("signature") for part in _objects(content_of(message))
    )
    return (
        signed
        or bool(_SUMMARISING_MODEL.search(model))
        or any(name.startswith(_SUMMARISING_FORMATS) for name in formats)
    )


def _bedrock_reasoning(part: Body) -> Body:
    return _object(_object(part.get("reasoningContent")).get("reasoningText"))


def _reasoning_of(message: Body) -> tuple[str, str | None]:
    """A message's separate reasoning, and "summary" if any of it is only that."""
    parts = _objects(content_of(message)) + _objects(message.get("reasoning_details"))
    pieces = [piece for part in parts for piece in _thoughts(part) if piece[0].strip()]
    kind = "summary" if any(summarised for _, summarised in pieces) else None
    fields = (_text(message.get(name)) for name in ("reasoning_content", "reasoning", "thinking"))
    return next(filter(str.strip, fields), "") or joined(text for text, _ in pieces), kind


def _thoughts(part: Body) -> Iterator[tuple[str, bool]]:
    match part.get("type"):
        case "thinking":
            yield content_text(part.get("thinking") or part.get("value")), False
        case None if part.get("thought"):  # Gemini gives only summaries.
            yield _text(part.get("text")), True
        case None:
            yield _text(_bedrock_reasoning(part).get("text")), False
        case "reasoning.text":
            yield _text(part.get("text")), False
        case "reasoning" | "reasoning.summary":
            raw = _text(part.get("reasoning") or part.get("text") or part.get("value"))
            if raw and not part.get("redacted"):
                yield raw, False
            else:
                yield _text(part.get("summary")), True


def _usage(body: Body) -> dict[str, Scalar]:
    usage = _object(body.get("usage") or body.get("usageMetadata")) or body
    details = usage.get("completion_tokens_details") or usage.get("output_tokens_details")
    counts = {**usage, **_object(details)}
    return {
        name: counts[source]
        for name, sources in _TOKENS.items()
        for source in sources
        if isinstance(counts.get(source), int)
    }


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""


def _object(value: object) -> Body:
    return value if isinstance(value, Mapping) else {}


def _objects(value: object) -> list[Body]:
    return [item for item in value if isinstance(item, Mapping)] if isinstance(value, list) else []
