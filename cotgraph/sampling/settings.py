"""The settings that decide what a model samples, as they are sent and as they are recorded."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from cotgraph.data.cache import digest
from cotgraph.data.records import Rollout, Scalar
from cotgraph.data.settings import require
from cotgraph.errors import InputError, ModelError
from cotgraph.interface import option
from cotgraph.llm import providers
from cotgraph.progress import note

RECORDED = ("temperature", "top_p", "top_k", "max_tokens", "extra", "base_seed", "server")
"""The fields in which a file keeps the settings."""

USELESS_IN_A_ROW = 12
"""A run whose first replies are all useless stops after so many."""

_LONG_REPLY = 200
"""Characters. A shorter reply may well come out the same each time it is sampled."""

_NUMBERS = {"temperature": float, "top_p": float, "top_k": int, "max_tokens": int}
_OURS = {"model", "messages", "prompt", "n", "stream", "echo", "seed", *_NUMBERS}
SEEDS = 2**31  # Every server takes a signed 32-bit seed.


@dataclass(frozen=True, kw_only=True)
class Sampling:
    """A setting that is None is not sent, so the server's default holds."""

    temperature: float | None = None
    top_p: float | None = None
    top_k: int | None = None
    max_tokens: int | None = None
    extra: Mapping[str, Any] | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        temperature = self.temperature or 0
        top_p = self.top_p
        most = self.max_tokens
        require("temperature", temperature, 0 <= temperature < float("inf"), "at least 0")
        require("top_p", top_p, top_p is None or 0 < top_p <= 1, "above 0 and at most 1")
        require("max_tokens", most, most is None or most >= 1, "at least 1")
        if taken := sorted(_OURS & set(self.extra or ())):
            raise InputError(f"{option('extra')} cannot set {taken[0]}, which cotgraph sets.")

    def request(self, host: str) -> dict[str, Any]:
        """These settings as fields of a request."""
        return providers.adapted(host, {**self._given(), **(self.extra or {})})

    def recorded(self, host: str) -> dict[str, Scalar]:
        """These settings as fields of a file."""
        extra = {"extra": json.dumps(self.extra, sort_keys=True)} if self.extra else {}
        return {**self._given(), **extra, "base_seed": self.seed, "server": host}

    def seed_of(self, number: int, *series: object) -> int:
        """The seed of one draw. It repeats from run to run, and never within a series."""
        return (int.from_bytes(digest(self.seed, *series)[:4]) + number) % SEEDS

    def _given(self) -> dict[str, Any]:
        # 1 and 1.0 must be recorded alike, since ids are derived from the record.
        values = {name: getattr(self, name) for name in _NUMBERS}
        return {name: _NUMBERS[name](value) for name, value in values.items() if value is not None}


def measured_on(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Of a resample file's `settings`, those that decide what its continuations measure.

    Continuations of one prefix and prompt may be pooled only where these are equal. The seed, the
    server's address and the choice of prefixes are left out.
    """
    names = ("model", "via", "template", "thinking", *_NUMBERS, "extra")
    return {name: settings[name] for name in names if settings.get(name) is not None}


def inherited(sampling: Sampling, rollouts: Sequence[Rollout]) -> Sampling:
    """The settings, with each gap filled by what the rollouts record of their own sampling."""
    for name in (*_NUMBERS, "extra"):
        values = {_recorded(rollout, name) for rollout in rollouts}
        given = sampling.recorded("").get(name)
        if values in ({None}, {given}):
            continue
        if given is not None:
            note(
                f"Warning: {option(name, given)} is not what all of the rollouts were sampled with."
            )
        elif len(values) > 1:
            raise InputError(
                f"The rollouts differ in {name}. Choose some with {option('where')}, or give {option(name)}."
            )
        else:
            value = values.pop()
            note(f"Using {option(name, value)}, as the rollouts did.")
            sampling = replace(sampling, **{name: json.loads(value) if name == "extra" else value})
    if sampling.temperature is None:
        note(
            f"With no {option('temperature')}, the server's holds. It should be the rollouts' own."
        )
    return sampling


def _recorded(rollout: Rollout, name: str) -> Any:
    value = rollout.properties.get(name)
    if name == "extra":  # Another program's file may mean anything by that name.
        return value if "base_seed" in rollout.properties else None
    # A file may record a setting that its provider did not apply.
    host = rollout.properties.get("server")
    if host == providers.DEEPSEEK and rollout.reasoning != rollout.response:
        thinking = {"thinking": {"type": "enabled"}}
        if name in providers.ignored(providers.DEEPSEEK, rollout.model or "", thinking):
            return None
    return value if isinstance(value, int | float) else None


class GreedyWatch:
    """Notices a server that does not sample. Its replies would count as many, and be one."""

    def __init__(self, sampling: Sampling) -> None:
        self._is_settled = sampling.temperature == 0
        self._first: dict[object, bytes] = {}
        self._repeats = 0

    def see(self, request: object, text: str) -> None:
        reply = digest(text)
        if request not in self._first:
            self._first[request] = reply
        elif self._first[request] != reply:
            self._is_settled = True
        elif len(text) >= _LONG_REPLY:
            self._repeats += 1

    def error(self) -> ModelError | None:
        if self._is_settled or self._repeats < USELESS_IN_A_ROW:
            return None
        return ModelError(
            "Equal requests all got the same long reply, so the server seems not to sample, and "
            f"the run has stopped. Check {option('temperature')} and the server's own settings, "
            f"then start a new file; or go on with {option('probe', False)}."
        )


def warn_if_greedy(groups: Iterable[tuple[int, int]], sampling: Sampling) -> None:
    """Say so if no request ever got two different replies. A group is (replies, distinct ones)."""
    repeated = [distinct for replies, distinct in groups if replies > 1]
    if repeated and max(repeated) == 1 and sampling.temperature != 0:
        note(
            "Warning: equal requests all got the same reply, so the server seems not to sample. "
            f"Check {option('temperature')} and the server's own settings, then start a new file."
        )
