"""How many tokens a continuation may have: as its rollout had, and within the model's context."""

import re
import threading
from collections.abc import Callable, Sequence

from cotgraph.data.records import Rollout
from cotgraph.llm.http import Rejected
from cotgraph.sampling.continuations import ContinuationRequest, Continuer
from cotgraph.sampling.prefixes import Prefix
from cotgraph.sampling.templates import TokenizerTemplate

_FEWEST_TOKENS = 512
_SPARE_TOKENS = 4
"""For the special tokens that a server adds to a prompt."""
_CONTEXT = re.compile(r"maximum context length (?:is|of) (\d+)|max_model_len\D{0,20}(\d+)")
"""As vLLM, SGLang, DeepSeek and OpenRouter word it when they refuse a request."""


class TokenLimits:
    def __init__(
        self, max_tokens: int | None, continuer: Continuer, rollouts: Sequence[Rollout]
    ) -> None:
        self._max_tokens = max_tokens
        self._continuer = continuer
        self._longest = max(len(each.reasoning) + len(each.response) for each in rollouts)
        self._context: int | None = None
        self._prompt_tokens: dict[object, int] = {}
        self._lock = threading.Lock()

    def wanted(self, prefix: Prefix) -> int | None:
        """The limit for a continuation, whatever the context. None leaves it to the server."""
        if self._max_tokens:
            # With a limit of its own, a continuation could finish where its rollout was cut off.
            return max(self._max_tokens - self._spent(prefix), 1)
        if self._continuer.via == "completion":
            # vLLM and SGLang end a raw completion after 16 tokens, unless they are given a limit.
            return max(self._longest // 2, _FEWEST_TOKENS)
        return None

    def fitted(
        self, prefix: Prefix, request: ContinuationRequest, ask_server: Callable[[], int]
    ) -> int | None:
        """`wanted`, but within the context. With no tokenizer, the server counts the prompt."""
        wanted = self.wanted(prefix)
        if wanted is None or self._context is None:
            return wanted
        template = self._continuer.template
        with self._lock:
            if prefix.key not in self._prompt_tokens:
                if isinstance(template, TokenizerTemplate) and "prompt" in request.body:
                    self._prompt_tokens[prefix.key] = template.count(request.body["prompt"])
                else:
                    self._prompt_tokens[prefix.key] = ask_server()
        room = self._context - self._prompt_tokens[prefix.key] - _SPARE_TOKENS
        return max(min(wanted, room), 1)

    def learn_context(self, refusal: Rejected) -> bool:
        """Take the size of the context from a refusal. False if it is about something else."""
        found = _CONTEXT.search(str(refusal))
        if found:
            self._context = int(found[1] or found[2])
        return found is not None

    def _spent(self, prefix: Prefix) -> int:
        """The tokens in a prefix. With no tokenizer, its share of those that its rollout records."""
        if template := self._continuer.template:
            with self._lock:  # A tokenizer cannot serve two threads.
                if counted := template.count(prefix.text):
                    return counted
        rollout = prefix.rollout
        tokens = rollout.properties.get("completion_tokens")
        if rollout.properties.get("max_tokens") != self._max_tokens or not isinstance(tokens, int):
            return 0
        characters = len(rollout.reasoning)
        if prefix.in_thinking:
            characters += len(rollout.response)
        return tokens * prefix.end // characters
