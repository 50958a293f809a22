"""The tags and channels by which models set their reasoning apart within a reply's text."""

import re
from collections.abc import Iterable
from typing import TypeAlias

Parts: TypeAlias = tuple[str, str, bool]
"""The reasoning, the response, and whether the text ends in mid-reasoning."""

_WORDS = "think|thinking|thought|thoughts|reasoning|scratchpad"
_PAIRS = {
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|channel>thought": "<channel|>",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|START_THINKING|>": "<|END_THINKING|>",
    "<|think|>": "<|/think|>",
}
_MARKER = re.compile(
    rf"</?(?P<name>(?:\w{{1,12}}:)?(?i:{_WORDS}))>|"
    + "|".join(map(re.escape, [*_PAIRS, *_PAIRS.values()]))
)
_CHANNEL = re.compile(
    r"<\|channel\|>(\w{1,20})[^<]{0,200}(?:<\|constrain\|>\w{0,20})?<\|message\|>"
)
_CHANNEL_END = re.compile(r"<\|(?:end|return|call|start)\|>")
_STRIPPED_OPENER = re.compile(r"\s*(?:assistant)?analysis")
_END_TOKEN = re.compile(
    r"(?:<[|｜][^<>]{0,24}?(?:end|eo[tms]|return)[^<>]{0,24}[|｜]>|</s>|<eos>|<end_of_turn>|<\w{1,12}:eos>|<turn\|>)\s{0,4}$",
    re.I,
)


def split_text(text: str) -> Parts | None:
    """None if the text has no marks."""
    parts = _split_channels(text) or _split_tags(text) or _split_stripped_channels(text)
    return parts and (parts[0].strip(), without_end_tokens(parts[1]).strip(), parts[2])


def without_end_tokens(text: str) -> str:
    """Text without the special tokens, such as `<|im_end|>`, that a server left at its end."""
    end = len(text)
    while token := _END_TOKEN.search(text, max(end - 64, 0), end):
        end = token.start()
    return text[:end]


def tags_in(text: str) -> tuple[str, str] | None:
    """The opening and the closing tag of the first kind that a text uses, and does not only quote."""
    for match in _MARKER.finditer(text):
        if not _is_quoted(text, match.start(), match.end()):
            if name := match["name"]:
                return f"<{name}>", f"</{name}>"
            return next(pair for pair in _PAIRS.items() if match[0] in pair)
    return None


def open_tag(prompt: str) -> str:
    """The tag with which a prompt opens the reasoning for the model, if it ends on one."""
    tags = tags_in(ending := prompt.rstrip()[-24:].rpartition("\n")[2])
    return tags[0] if tags and ending.endswith(tags[0]) else ""


def joined(texts: Iterable[object]) -> str:
    return "\n\n".join(text for text in texts if isinstance(text, str) and text.strip())


def _is_quoted(text: str, start: int, end: int) -> bool:
    return text[start - 1 : start] == text[end : end + 1] == "`"


def _split_tags(text: str) -> Parts | None:
    if not (tags := tags_in(text)):
        return None
    opener, closer = (re.compile(rf"(?<!`){re.escape(tag)}|{re.escape(tag)}(?!`)") for tag in tags)
    *closed, tail = closer.split(text)
    thought = []
    said = []
    for piece in closed:
        before, *inside = opener.split(piece)
        said.append(before if inside else "")
        thought.append("".join(inside) if inside else before)
    before, *inside = opener.split(tail)
    return joined([*thought, "".join(inside)]), joined([*said, before]), bool(inside)


def _split_channels(text: str) -> Parts | None:
    before, *pieces = _CHANNEL.split(text)
    if not pieces:
        return None
    bodies = [_CHANNEL_END.split(body, maxsplit=1)[0] for body in pieces[1::2]]
    channels = list(zip(pieces[::2], bodies, strict=True))
    if "<|end|>" in before and "<|start|>" not in before.partition("<|end|>")[0]:
        # The prompt opened the analysis channel, so the reply begins inside it.
        channels.insert(0, ("analysis", before.partition("<|end|>")[0]))
    finals = [body for name, body in channels if name == "final"]
    reasoning = joined(body for name, body in channels if name == "analysis")
    return reasoning, joined(finals), not finals


def _split_stripped_channels(text: str) -> Parts | None:
    opener = _STRIPPED_OPENER.match(text)
    rest = text[opener.end() :] if opener else text
    reasoning, final, response = rest.rpartition("assistantfinal")
    if final:
        return reasoning.replace("assistantanalysis", "\n\n"), response, False
    # "analysis of the sum" is prose; "analysisWe need" is a channel that never closed.
    return (rest, "", True) if opener and rest[:1].isupper() else None
