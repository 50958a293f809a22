"""How a server is made to go on from a prefix, and the probe that shows whether it does."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

from cotgraph.data.settings import require
from cotgraph.errors import InputError, ModelError
from cotgraph.interface import option
from cotgraph.llm.caller import Caller
from cotgraph.llm.http import Rejected, Transient
from cotgraph.llm.keys import OPENAI_HOST, Address
from cotgraph.llm.markers import open_tag, tags_in
from cotgraph.llm.providers import ANTHROPIC, DEEPSEEK, GEMINI, OPENROUTER
from cotgraph.sampling.templates import Template, load_template

Via: TypeAlias = Literal["auto", "completion", "prefill"]

ANALYSIS = "<|channel|>analysis<|message|>"

_CANNOT_CONTINUE = (OPENAI_HOST, ANTHROPIC, GEMINI)
_THINK = ("<think>", "</think>")
_TAGS_BY_NAME = {
    "seed-oss": ("<seed:think>", "</seed:think>"),
    "gemma-4": ("<|channel>thought", "<channel|>"),
    "magistral": ("[THINK]", "[/THINK]"),
}
"""For when no template tells."""
_CLOSING_TOKENS = 3
"""The most tokens that a model spends on ending its turn without a word."""

# The cut falls inside a word. A model that starts a new turn does not begin with half of one,
# even where it can see the turn before.
_SENTENCE = "Seven purple walruses juggle marmalade in Tombuvale before breakfast."
PROBE_PROMPT = f"Write this sentence ten times: {_SENTENCE}"
PROBE_REST = "uvale before breakfast."
_PROBE_PREFIX = "\n".join([_SENTENCE] * 3).removesuffix(PROBE_REST)


@dataclass(frozen=True)
class Continuation:
    """What a model added to a prefix."""

    text: str
    truncated: bool


@dataclass(frozen=True)
class ContinuationRequest:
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
        closer = (tags_in(self.opener) or _THINK)[1]
        if not reasoning and (not self.opener or truncated or closer in content or not content):
            return content
        # The server took the reply apart at the closing tag, which it kept for itself.
        if truncated and content in ("", reasoning):
            return reasoning
        return reasoning + closer + content


@dataclass(frozen=True)
class Continuer:
    """How one server is asked to continue. With no template, it is by prefill."""

    host: str
    template: Template | None = None
    template_name: str | None = None
    tag: str = _THINK[0]
    """What opens the model's reasoning."""

    @property
    def via(self) -> Via:
        return "completion" if self.template else "prefill"

    def request(self, prompt: str, prefix: str, thinks: bool) -> ContinuationRequest:
        """The request to go on from `prefix`, inside a reasoning block if the model `thinks`."""
        own = f"{self.tag}\n" if thinks else ""
        if self.template is None:
            return self._prefill(prompt, prefix, own)
        head = self.template.render(prompt)
        if opened := open_tag(head):
            opener, added = f"{opened}\n", ""
        elif head.endswith(ANALYSIS):
            opener, added = ANALYSIS, ""
        elif head.endswith("<|start|>assistant"):
            opener = added = ANALYSIS
        else:
            opener = added = own
        # These tags are special tokens, which a server leaves out of its text unless told.
        special = (
            {"skip_special_tokens": False} if opener.startswith(("<|channel>", "[THINK]")) else {}
        )
        return ContinuationRequest(
            "/completions", {"prompt": head + added + prefix, **special}, opener, prefix
        )

    def probe(self, caller: Caller, fields: dict[str, Any], thinks: bool) -> None:
        """Refuse a server that does not finish a sentence which it has only to copy."""
        request = self.request(PROBE_PROMPT, _PROBE_PREFIX, thinks)
        body = {**fields, **request.body, "temperature": 0, "max_tokens": 12}
        other = option("via", "prefill" if self.template else "completion")

        def ask(_: None) -> str:
            try:
                return caller.post(request.path, body, request.read).text
            except Rejected as error:
                raise ModelError(f"{error}\nCheck the settings, or try {other}.") from None

        [(_, text)] = caller.run([None], ask)
        if not text.startswith(PROBE_REST[:3]):
            raise ModelError(
                f"{caller.address.url} does not continue a prefix by {self.via}: after "
                f"{_PROBE_PREFIX[-17:]!r} it wrote {text[:60]!r}, not {PROBE_REST!r}. Nothing was "
                f"resampled.\nTry {other}, another {option('template')} or another server."
            )

    def _prefill(self, prompt: str, prefix: str, opener: str) -> ContinuationRequest:
        turn: dict[str, Any] = {"role": "assistant", "content": opener + prefix}
        body: dict[str, Any] = {"messages": [{"role": "user", "content": prompt}, turn]}
        if self.host == DEEPSEEK:
            turn["prefix"] = True
            if opener:
                turn.update(content="", reasoning_content=prefix)
        elif self.host != OPENROUTER:
            body.update(continue_final_message=True, add_generation_prompt=False)
        return ContinuationRequest("/chat/completions", body, opener, prefix)


def choose_continuer(
    address: Address, model: str, via: Via, template: str | None, extra: Mapping[str, Any]
) -> Continuer:
    """The way to continue at an address. What is known not to work is refused without a call."""
    require("via", via, via in get_args(Via), "auto, completion or prefill")
    if address.host in _CANNOT_CONTINUE:
        raise InputError(f"{address.host} cannot continue reasoning. Resample an open model.")
    if address.host == DEEPSEEK and not address.url.endswith("/beta"):
        raise InputError(f"DeepSeek continues a prefix only at https://{DEEPSEEK}/beta.")
    if address.host == OPENROUTER and not _pins_one(extra.get("provider")):
        raise InputError(
            "Only some of OpenRouter's providers continue a prefix, so pin one: "
            f"""give {option("extra")} {{"provider": {{"only": ["NAME"]}}}}."""
        )
    if via == "prefill" and template:
        raise InputError(f"{option('via', via)} takes no {option('template')}. Leave one out.")
    hosted = address.host in (DEEPSEEK, OPENROUTER)
    if via == "prefill" or (via == "auto" and hosted and not template):
        return Continuer(address.host, tag=_tag(model, ""))
    # A server hands reasoning_effort to the template, and a raw completion has no such field.
    options = {name: extra[name] for name in ["reasoning_effort"] if name in extra}
    loaded = load_template(template or model, options | (extra.get("chat_template_kwargs") or {}))
    return Continuer(address.host, loaded, template, _tag(model, loaded.source))


def _tag(model: str, template: str) -> str:
    by_name = (tags for name, tags in _TAGS_BY_NAME.items() if name in model.lower())
    return (tags_in(template) or next(by_name, _THINK))[0]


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
