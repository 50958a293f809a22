"""Chat templates: the raw text that stands before a model's reply."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from cotgraph.errors import InputError, ModelError
from cotgraph.interface import option


@dataclass(frozen=True)
class TextTemplate:
    """A text in which `{prompt}` stands for the prompt."""

    source: str

    def render(self, prompt: str) -> str:
        return self.source.replace("{prompt}", prompt)

    def count(self, text: str) -> int:
        return 0  # There is no tokenizer to tell.


@dataclass(frozen=True)
class TokenizerTemplate:
    """The template that comes with a Hugging Face tokenizer."""

    tokenizer: Any
    options: dict[str, Any]

    @property
    def source(self) -> str:
        return str(self.tokenizer.chat_template)

    def render(self, prompt: str) -> str:
        text: str = self.tokenizer.apply_chat_template(
            [{"role": "user", "content": prompt}],
            add_generation_prompt=True,
            tokenize=False,
            **self.options,
        )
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
