"""How a server is made to go on from a prefix, and the probe that shows whether it does."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, get_args

from cotgraph.data.settings import require
from cotgraph.errors import InputError, ModelError
from cotgraph.interface import option
from cotgraph.llm.caller import Caller
from cotgraph.llm.http import Rejected, Transient
from cotgraph.llm.keys import OPENAI_HOST, Address
from cotgraph.llm.markers import open_tag, tags_in
from cotgraph.llm.providers import ANTHROPIC, DEEPSEEK, GEMINI, OPENROUTER
from cotgraph.progress import note
from cotgraph.sampling.templates import Template, TokenizerTemplate, load_template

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
_NO_PREFILL = re.compile(
    r"qwen-?3|glm|gpt-oss|gemma-?4|deepseek-(?:chat-)?v(?:3\.[1-9]|[4-9])|mistral-(?:medium|large)"
    r"|minicpm|laguna|lfm-?3|muse|inkling",
    re.IGNORECASE,
)
"""Models whose templates put a last assistant message after the reasoning, or turn that off."""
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
    """How one server is asked to continue.

    `thinks` says whether a prefix is reasoning or a response. None leaves that to the template.
    """

    host: str
    via: Via
    template: Template | None = None
    """Prefill needs none, but is checked against it."""
    template_name: str | None = None
    tag: str = _THINK[0]
    """What opens the model's reasoning, where the template does not show that."""
    model: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)
    """The user's own options for the template."""

    def switches(self, thinks: bool | None) -> dict[str, Any]:
        """The options that put the template in the mode in which the rollout was written."""
        return self.template.switches(thinks) if self.template else {}

    def request(self, prompt: str, prefix: str, thinks: bool | None) -> ContinuationRequest:
        """The request to go on from `prefix`."""
        if self.via == "completion" and self.template:
            return self._completion(self.template, prompt, prefix, thinks)
        return self._prefill(prompt, prefix, thinks)

    def require_reasoning(self) -> None:
        """Refuse to continue reasoning where it would land outside the model's reasoning.

        The probe cannot see that, as a model copies a sentence just as well in its response.
        """
        for name in ("enable_thinking", "thinking"):
            if self.options.get(name) is False:
                raise InputError(
                    f"The rollouts have reasoning, but {option('extra')} turns {name} off. "
                    "Leave that out."
                )
        if self.via == "completion":
            self.request("", "", True)
        elif self.host != DEEPSEEK:  # It has a field for the reasoning.
            self._require_prefill_in_reasoning()

    def probe(self, caller: Caller, fields: dict[str, Any], thinks: bool | None) -> None:
        """Refuse a server that does not finish a sentence which it has only to copy."""
        request = self.request(PROBE_PROMPT, _PROBE_PREFIX, thinks)
        body = {**fields, **request.body, "temperature": 0, "max_tokens": 12}
        other = option("via", "prefill" if self.via == "completion" else "completion")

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

    def _completion(
        self, template: Template, prompt: str, prefix: str, thinks: bool | None
    ) -> ContinuationRequest:
        switches = template.switches(thinks)
        head = template.render(prompt, switches)
        if opened := open_tag(head):
            opener = f"{opened}\n"
        elif head.endswith(ANALYSIS):
            opener = ANALYSIS
        elif thinks or head.endswith("<|start|>assistant"):
            added = self._opening(head, template.reasoning_opener(switches))
            opener = added if added == ANALYSIS else f"{added.strip()}\n"
            head += added
        else:
            opener = ""
        body: dict[str, Any] = {"prompt": head + prefix}
        # These tags are special tokens, which a server leaves out of its text unless told.
        if opener.startswith(("<|channel>", "[THINK]")):
            body["skip_special_tokens"] = False
        return ContinuationRequest("/completions", body, opener, prefix)

    def _opening(self, head: str, shown: str | None) -> str:
        """What opens the reasoning after a template's text that has not opened it."""
        tags = tags_in(head.rstrip()[-24:])
        if tags and head.rstrip().endswith(tags[1]):
            raise InputError(
                f"The template closes the reasoning with {tags[1]} before the reply begins, so a "
                f"prefix would be continued as a response. Give another {option('template')}."
            )
        if shown is None:
            return ANALYSIS if head.endswith("<|start|>assistant") else f"{self.tag}\n"
        if shown != ANALYSIS and not open_tag(shown):
            raise InputError(
                f"{self.model} opens its reasoning with {shown!r}, which cotgraph cannot tell "
                "from its response. Its continuations could not be graded."
            )
        return shown

    def _require_prefill_in_reasoning(self) -> None:
        if isinstance(self.template, TokenizerTemplate):
            # OpenRouter passes no options on to a template.
            switches = {} if self.host == OPENROUTER else self.switches(True)
            sent = self.template.render_prefill(PROBE_PROMPT, f"{self.tag}\n", switches)
            right = self._completion(self.template, PROBE_PROMPT, "", True).body["prompt"]
            if sent.split() == right.split():
                return
        elif not _NO_PREFILL.search(self.model):
            note(
                f"Warning: without the chat template of {self.model}, it cannot be checked that "
                f"prefill continues inside the reasoning. Name it with {option('template')}."
            )
            return
        raise InputError(
            f"By prefill, the chat template of {self.model} puts a prefix outside the reasoning, "
            f"so the continuations would measure another mode. Give {option('via', 'completion')}, "
            f"and if need be the model's name on Hugging Face as {option('template')}."
        )

    def _prefill(self, prompt: str, prefix: str, thinks: bool | None) -> ContinuationRequest:
        opener = f"{self.tag}\n" if thinks else ""
        turn: dict[str, Any] = {"role": "assistant", "content": opener + prefix}
        body: dict[str, Any] = {"messages": [{"role": "user", "content": prompt}, turn]}
        if self.host == DEEPSEEK:
            turn["prefix"] = True
            if opener:
                turn.update(content="", reasoning_content=prefix)
        elif self.host != OPENROUTER:
            body.update(continue_final_message=True, add_generation_prompt=False)
            if switches := self.switches(thinks):
                body["chat_template_kwargs"] = {**switches, **self.options}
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
    # A server hands reasoning_effort to the template, and a raw completion has no such field.
    options = dict(extra.get("chat_template_kwargs") or {})
    if "reasoning_effort" in extra:
        options.setdefault("reasoning_effort", extra["reasoning_effort"])
    if via == "auto":
        hosted = address.host in (DEEPSEEK, OPENROUTER)
        via = "prefill" if hosted and not template else "completion"
    loaded = None
    if template or via == "completion":
        loaded = load_template(template or model, options)
    elif "/" in model and not _NO_PREFILL.search(model):
        with suppress(ModelError):  # A server's name for a model need not be Hugging Face's.
            loaded = load_template(model, options)
    tag = _tag(model, loaded.source if loaded else "")
    return Continuer(address.host, via, loaded, template, tag, model, options)


def _tag(model: str, template: str) -> str:
    for name, (opener, _) in _TAGS_BY_NAME.items():
        if opener in template or name in model.lower():
            return opener
    # Gemma's <|think|> is a switch in the system prompt, so the list above comes first.
    return (tags_in(template) or _THINK)[0]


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
