"""The ways to make a server go on from a prefix, and to read what it added."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

from cotgraph.errors import InputError
from cotgraph.llm.errors import Transient
from cotgraph.llm.keys import OPENAI_HOST, Address
from cotgraph.sampling.templates import Template, load_template

Via: TypeAlias = Literal["auto", "completion", "prefill"]

THINK = "<think>\n"
END_THINK = "</think>"
ANALYSIS = "<|channel|>analysis<|message|>"

_DEEPSEEK = "api.deepseek.com"
_OPENROUTER = "openrouter.ai"
_CANNOT_CONTINUE = (OPENAI_HOST, "api.anthropic.com")
_CLOSING_TOKENS = 3
"""The most tokens that a model spends on ending its turn without a word."""


@dataclass(frozen=True)
class Continuation:
    """What a model added to a prefix."""

    text: str
    truncated: bool


@dataclass(frozen=True)
class Opening:
    """A request that leaves a reply open. `opener` is what marks the prefix as reasoning."""

    path: str
    body: dict[str, Any]
    opener: str
    prefix: str

    def read(self, reply: dict[str, Any]) -> Continuation:
        """The continuation in a reply, with its white space: a failure is `Transient`."""
        try:
            (choice,) = reply["choices"]
            reason = choice["finish_reason"]
            text = self._added(choice, reason == "length")
        except (KeyError, TypeError, ValueError, AttributeError):
            raise Transient("The server sent no continuation.") from None
        if reason not in ("stop", "length", "eos", "eos_token"):
            raise Transient(f"The server ended a continuation with the reason {reason!r}.")
        # After a whole reply, adding nothing is a true outcome. To retry it would bias the rate.
        spent = (reply.get("usage") or {}).get("completion_tokens") or 0
        if not text and (self.opener or spent > _CLOSING_TOKENS):
            raise Transient("The server sent an empty continuation.")
        return Continuation(text, reason == "length")

    def whole(self, continuation: str) -> str:
        """The reply as the model would have written it in one go."""
        stripped = self.opener == ANALYSIS and "<|" not in continuation
        return ("analysis" if stripped else self.opener) + self.prefix + continuation

    def _added(self, choice: dict[str, Any], truncated: bool) -> str:
        if "message" not in choice:
            return _text(choice["text"])
        message = choice["message"]
        content = _text(message.get("content") or "")
        reasoning = _text(message.get("reasoning_content") or message.get("reasoning") or "")
        if not reasoning and (not self.opener or truncated or END_THINK in content or not content):
            return content
        # The server took the reply apart at the closing tag, which it kept for itself.
        if truncated and content in ("", reasoning):
            return reasoning
        return reasoning + END_THINK + content


@dataclass(frozen=True)
class Continuer:
    """How one server is asked to continue. With no template, it is by prefill."""

    host: str
    template: Template | None = None
    template_name: str | None = None

    @property
    def via(self) -> Via:
        return "completion" if self.template else "prefill"

    def open(self, prompt: str, prefix: str, thinks: bool) -> Opening:
        """The request to go on from `prefix`, inside a reasoning block if the model `thinks`."""
        if self.template is None:
            return self._prefill(prompt, prefix, THINK if thinks else "")
        head = self.template.render(prompt)
        if head.rstrip().endswith(THINK.strip()):
            opener, added = THINK, ""
        elif head.endswith(ANALYSIS):
            opener, added = ANALYSIS, ""
        elif head.endswith("<|start|>assistant"):
            opener = added = ANALYSIS
        else:
            opener = added = THINK if thinks else ""
        return Opening("/completions", {"prompt": head + added + prefix}, opener, prefix)

    def tokens_used(self, prefix: str) -> int:
        """How much of a reply's token limit the prefix takes, or 0 with no tokenizer to tell."""
        return (self.template and self.template.count(prefix)) or 0

    def _prefill(self, prompt: str, prefix: str, opener: str) -> Opening:
        turn: dict[str, Any] = {"role": "assistant", "content": opener + prefix}
        body: dict[str, Any] = {"messages": [{"role": "user", "content": prompt}, turn]}
        if self.host == _DEEPSEEK:
            turn["prefix"] = True
            if opener:
                turn.update(content="", reasoning_content=prefix)
        elif self.host != _OPENROUTER:
            body.update(continue_final_message=True, add_generation_prompt=False)
        return Opening("/chat/completions", body, opener, prefix)


def choose_continuer(
    address: Address, model: str, via: Via, template: str | None, extra: Mapping[str, Any]
) -> Continuer:
    """The way to continue at an address. What is known not to work is refused without a call."""
    if via not in get_args(Via):
        raise InputError(f"--via is auto, completion or prefill, not {via!r}.")
    if address.host in _CANNOT_CONTINUE:
        raise InputError(
            f"{address.host} cannot continue a model's reasoning. "
            "Resample an open model, with --base-url."
        )
    if address.host == _DEEPSEEK and not address.url.endswith("/beta"):
        raise InputError(
            f"DeepSeek continues a prefix only at --base-url https://{_DEEPSEEK}/beta."
        )
    if address.host == _OPENROUTER and not _pins_one(extra.get("provider")):
        raise InputError(
            "Only some of OpenRouter's providers continue a prefix, so pin one: "
            """--extra '{"provider": {"only": ["NAME"]}}'."""
        )
    if via == "prefill" and template:
        raise InputError("--template is for --via completion. Leave one of them out.")
    hosted = address.host in (_DEEPSEEK, _OPENROUTER)
    if via == "prefill" or (via == "auto" and hosted and not template):
        return Continuer(address.host)
    options = extra.get("chat_template_kwargs") or {}
    return Continuer(address.host, load_template(template or model, options), template)


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError
    return value


def _pins_one(routing: object) -> bool:
    if not isinstance(routing, dict):
        return False
    ordered = routing.get("order") if routing.get("allow_fallbacks") is False else None
    names = routing.get("only") or ordered
    return isinstance(names, list) and len(names) == 1
