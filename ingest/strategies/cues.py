"""Cue dictionaries: reading one, and matching its cues."""

import json
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import regex
import yaml

from cotgraph.data.records import Strategy
from cotgraph.errors import InputError

Cues: TypeAlias = str | os.PathLike[str] | Mapping[Any, Any]
"""A JSON or YAML file, or what it would hold."""

_SHAPE = 'Write {"name": {"description": "...", "cues": ["...", "..."]}, ...}.'
_SPACED_LETTER = r"[\p{L}\p{M}--\p{Han}--\p{Hiragana}--\p{Katakana}--\p{Thai}]"
_TOKEN = regex.compile(rf"(?V1)(?P<word>{_SPACED_LETTER}+)|(?P<number>\d+(?:\.\d+)?)|\S")
_NOT_AFTER: dict[str | None, str] = {
    "word": f"(?<!{_SPACED_LETTER})",
    "number": r"(?<!\d\.?|\d,(?=\d{3}(?!\d)))",
}
_NOT_BEFORE: dict[str | None, str] = {
    "word": f"(?!{_SPACED_LETTER})",
    "number": r"(?!\.?\d|,\d{3}(?!\d))",
}


def load_cues(source: Cues) -> list[Strategy]:
    if isinstance(source, Mapping):
        return _checked(source, "The cue dictionary")
    path = Path(source)
    try:
        text = path.read_text("utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"{path} cannot be read as UTF-8 text: {error}") from error
    return _checked(parse_cues(text, str(path)), str(path))


def parse_cues(text: str, place: str) -> Mapping[Any, Any]:
    """What a JSON or YAML text holds. Every value stays text: `007` and `no` are cues."""
    if not isinstance(entries := _parsed(text, place), Mapping):
        raise InputError(f"{place} names no strategies. {_SHAPE}")
    return entries


def _parsed(text: str, place: str) -> object:
    try:
        if text.lstrip().startswith("{") and not place.lower().endswith((".yaml", ".yml")):
            return json.loads(text, parse_int=str, parse_float=str, object_pairs_hook=_once_each)
        return yaml.load(text, _TextLoader)
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{place} is no valid JSON or YAML: {cause}") from error


def as_dictionary(strategies: Sequence[Strategy]) -> dict[str, dict[str, Any]]:
    return {s.id: {"description": s.description, "cues": list(s.cues)} for s in strategies}


def is_usable_name(name: str) -> bool:
    """Names are written in patterns such as `a > * > b`, so they hold none of those marks."""
    return bool(name) and name != "*" and not regex.search(r"""[,>]|^["'\[]|["'\]]$""", name)


def cue_key(cue: str) -> str:
    """Equal for cues that differ only in case or spacing."""
    return "".join(cue.casefold().split())


def cue_pattern(cue: str) -> regex.Pattern[str]:
    """Matches in case-folded text, whatever the spacing, and not inside a longer word or number."""
    tokens = list(_TOKEN.finditer(cue.casefold()))
    before = _NOT_AFTER.get(tokens[0].lastgroup, "")
    after = _NOT_BEFORE.get(tokens[-1].lastgroup, "")
    body = r"\s*".join(regex.escape(token[0]) for token in tokens)
    return regex.compile(f"(?V1){before}{body}{after}")


def _once_each(pairs: list[tuple[Any, Any]]) -> dict[Any, Any]:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise ValueError(f"the name {key!r} stands twice")
    return dict(pairs)


class _TextLoader(yaml.BaseLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        _once_each([(str(key.value), None) for key, _ in node.value])
        return super().construct_mapping(node, deep)


def _checked(entries: object, place: str) -> list[Strategy]:
    if isinstance(entries, Mapping):
        entries = _unwrapped(entries)
    if not isinstance(entries, Mapping) or not entries:
        raise InputError(f"{place} names no strategies. {_SHAPE}")
    strategies = [_strategy(str(name).strip(), entry, place) for name, entry in entries.items()]
    if len({strategy.id for strategy in strategies}) < len(strategies):
        raise InputError(f"{place}: each strategy needs a name of its own.")
    owners: dict[str, str] = {}
    for strategy in strategies:
        for cue in strategy.cues:
            if (owner := owners.setdefault(cue_key(cue), strategy.id)) != strategy.id:
                raise InputError(
                    f"{place}: the cue {cue!r} is in two strategies, {owner} and {strategy.id}. "
                    "Keep it in one."
                )
    return strategies


def _unwrapped(entries: Mapping[Any, Any]) -> object:
    """The post's authors keep a dictionary under `algorithms`, or under the name of its prompt."""
    inner = entries.get("algorithms", next(iter(entries.values())) if len(entries) == 1 else None)
    holds_strategies = isinstance(inner, Mapping) and all(
        isinstance(entry, Mapping) for entry in inner.values()
    )
    return inner if holds_strategies else entries


def _strategy(name: str, entry: object, place: str) -> Strategy:
    if not is_usable_name(name):
        raise InputError(
            f"{place}: {name!r} cannot name a strategy. Use words with no , or > in them."
        )
    if not isinstance(entry, Mapping):
        entry = {"cues": entry}
    fields = {str(key).strip().casefold(): value for key, value in entry.items()}
    cues = fields.get("cues")
    if not isinstance(cues, list | tuple) or not cues:
        raise InputError(f"{place}: strategy {name} has no list of cues. {_SHAPE}")
    for number, cue in enumerate(cues, start=1):
        if not isinstance(cue, str | int | float | None):
            raise InputError(
                f"{place}: cue {number} of strategy {name} is no text. Put it in quotes."
            )
        if cue is None or not str(cue).strip():
            raise InputError(f"{place}: cue {number} of strategy {name} is empty. Remove it.")
    return Strategy(
        name, str(fields.get("description") or ""), tuple(dict.fromkeys(map(str, cues)))
    )
