"""Chat templates: the raw text that stands before a model's reply."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import jinja2

from cotgraph.errors import InputError, ModelError
from cotgraph.interface import option

_REASONING = "REASONING_GOES_HERE"


@dataclass(frozen=True)
class TextTemplate:
    """A text in which `{prompt}` stands for the prompt."""

    source: str

    def switches(self, thinks: bool | None) -> dict[str, Any]:
        return {}

    def render(self, prompt: str, switches: Mapping[str, Any]) -> str:
        return self.source.replace("{prompt}", prompt)

    def reasoning_opener(self, switches: Mapping[str, Any]) -> str | None:
        return None

    def count(self, text: str) -> int:
        return 0  # There is no tokenizer to tell.


@dataclass(frozen=True)
class TokenizerTemplate:
    """The template that comes with a Hugging Face tokenizer."""

    tokenizer: Any
    options: dict[str, Any]
    _switches: dict[bool, dict[str, Any]] = field(default_factory=dict)

    @property
    def source(self) -> str:
        return str(self.tokenizer.chat_template)

    def switches(self, thinks: bool | None) -> dict[str, Any]:
        """The options that turn thinking on or off, where the template's default is otherwise."""
        if thinks is None:
            return {}
        if thinks not in self._switches:
            self._switches[thinks] = self._find_switches(thinks)
        return self._switches[thinks]

    def _find_switches(self, thinks: bool) -> dict[str, Any]:
        usual = self.render("", {})
        wanted: dict[str, Any] = {"enable_thinking": thinks, "thinking": thinks}
        if thinks and '"reasoning_effort": "none"' in usual:  # Mistral's switch.
            wanted["reasoning_effort"] = "high"
        return {
            name: value for name, value in wanted.items() if self.render("", {name: value}) != usual
        }

    def render(self, prompt: str, switches: Mapping[str, Any]) -> str:
        """The text before a reply. The user's own options win over `switches`."""
        return self._apply(prompt, [], {**switches, "add_generation_prompt": True})

    def render_prefill(self, prompt: str, start: str, switches: Mapping[str, Any]) -> str:
        """The text that a server makes of a last assistant message which it leaves open."""
        closed = self._apply(
            prompt, [{"role": "assistant", "content": start + _REASONING}], switches
        )
        return closed.partition(_REASONING)[0]

    def reasoning_opener(self, switches: Mapping[str, Any]) -> str | None:
        """What stands between `render`'s text and the reasoning, if the template shows reasoning."""
        fields = dict.fromkeys(["reasoning_content", "reasoning", "thinking"], _REASONING)
        whole = self._apply("", [{"role": "assistant", "content": "", **fields}], switches)
        before, found, _ = whole.partition(_REASONING)
        head = self.render("", switches)
        return before.removeprefix(head) if found and before.startswith(head) else None

    def _apply(self, prompt: str, replies: list[dict[str, str]], options: Mapping[str, Any]) -> str:
        messages = [{"role": "user", "content": prompt}, *replies]
        try:
            text: str = self.tokenizer.apply_chat_template(
                messages, tokenize=False, **{**options, **self.options}
            )
        except jinja2.TemplateError as error:
            raise InputError(
                f"The chat template failed: {error}\nCheck {option('extra')}, or give "
                f"{option('template')} a text file with {{prompt}} in it."
            ) from error
        # A server that tokenizes the text adds this token again.
        if self.tokenizer("").input_ids[:1] == [self.tokenizer.bos_token_id]:
            return text.removeprefix(self.tokenizer.bos_token)
        return text

    def count(self, text: str) -> int:
        return len(self.tokenizer(text, add_special_tokens=False).input_ids)


Template: TypeAlias = TextTemplate | TokenizerTemplate


def load_template(name: str, options: dict[str, Any]) -> Template:
    """The template in a text file, or that of a model on Hugging Face or in a folder."""
    if not Path(name).is_file():
        return TokenizerTemplate(_tokenizer(name), options)
    text = Path(name).read_text(encoding="utf-8", errors="replace")
    if "{prompt}" not in text:
        raise InputError(f"The template {name} has no {{prompt}}. Put it where the prompt goes.")
    effort = options.get("reasoning_effort")
    if effort and str(effort) not in text:
        raise InputError(
            f"The template {name} is plain text, so write the reasoning effort {effort} into it."
        )
    return TextTemplate(text)


def _tokenizer(name: str) -> Any:
    from transformers import AutoTokenizer

    mend = (
        f"Give {option('template')} the model's name on Hugging Face, its folder, or a text file "
        f"with {{prompt}} in it; or try {option('via', 'prefill')}."
    )
    try:
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except Exception as error:  # The hub, its HTTP client and the loaders share no root error.
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(f"No chat template was found for {name}: {cause}\n{mend}") from error
    if not getattr(tokenizer, "chat_template", None):
        raise ModelError(f"{name} has no chat template. {mend}")
    return tokenizer
