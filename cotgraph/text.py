"""Small helpers for showing and finding values as text."""

import math
import re
from collections.abc import Iterable, Sequence

from cotgraph.errors import InputError


def printable(text: str) -> str:
    """Text with its control characters spelled out, so that it cannot steer a terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)


def shorten(text: str, width: int) -> str:
    """Text on one line of at most `width` characters, cut at a space where there is one."""
    line = " ".join(text.split())
    if len(line) <= width:
        return line
    head = line[:width].rpartition(" ")[0]
    return f"{head if len(head) > width // 2 else line[: width - 1]}…"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """A count with its noun: "1 rollout", "1,200 rollouts"."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {plural or noun + 's'}"


def percent(share: float) -> str:
    """A share in whole percent. Only none is 0%, and only all is 100%."""
    if 1e-9 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 - 1e-9 else f"{share:.0%}"


def places_needed(shares: Iterable[float], least: int) -> int:
    """Decimal places at which no share of up to a million rounds to none or to all."""
    gap = min((min(each, 1 - each) for each in shares if 1e-6 < each < 1 - 1e-6), default=0.5)
    return max(least, math.floor(-math.log10(2 * gap) + 1e-9) + 1)


def unlisted(text: str) -> str:
    """Text on one line, without the bullet, number or heading mark that it opens with."""
    line = " ".join(text.split())
    return re.sub(r"^(?:(?:#{1,6}|[*•-]|\d{1,3}[.)]) )++", "", line)


_LATEX = {
    "times": "×",
    "cdot": "·",
    "div": "÷",
    "leq": "≤",
    "geq": "≥",
    "neq": "≠",
    "pm": "±",
    "approx": "≈",
}
_LATEX |= {
    "Rightarrow": "⇒",
    "implies": "⇒",
    "rightarrow": "→",
    "left": "",
    "right": "",
    "quad": " ",
}


def plain_text(text: str) -> str:
    """A step as it would be read aloud: on one line, without Markdown or LaTeX's wrapping."""
    text = re.sub(
        r"(?<![\w)])\*\*|\*\*(?![\w(])|`|\\[()\[\]]|\$\$|(?<!\w)\$(?!\d+\b[^$]*$)|(?<=\S)\$",
        "",
        text,
    )
    text = re.sub(r"\\(?:text\w{0,2}|math\w{2}|boxed)\{([^{}]*)\}", r"\1", text)
    text = re.sub(r"\\[dt]?frac\{([\w.]+)\}\{([\w.]+)\}", r"\1/\2", text)
    text = re.sub(r"\\([a-zA-Z]+)", lambda match: _LATEX.get(match[1], match[0]), text)
    return unlisted(re.sub(r"(?:^|\s)(?:-{3,}|#{1,6})(?=\s|$)", " ", text))


def caption(key: str, name: str) -> str:
    """A theme's or a strategy's id with its name, as tables give only the id."""
    return name if key == name else f"{key} · {name}"


def some(names: Sequence[object], most: int = 12) -> str:
    """The first names of a list, and how many more there are."""
    shown = ", ".join(shorten(str(name), 60) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def as_text(value: object) -> str:
    """A value as groups are named, and as Cypher's toString writes it."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def natural_order(text: str) -> tuple[object, ...]:
    """A key by which numbers sort as numbers, also within names such as step-20 and step-100."""
    if re.fullmatch(r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?", text):
        return "", float(text)
    pieces = re.split(r"(\d+)", text)
    return tuple(float(piece) if at % 2 else piece for at, piece in enumerate(pieces))


def listed(names: Sequence[str]) -> str:
    """Names as in a sentence: "a, b and c"."""
    if len(names) < 2:
        return "".join(names)
    return f"{', '.join(names[:-1])} and {names[-1]}"


def find_value(name: str, wanted: object, known: Sequence[str]) -> str:
    """The known value that the user means: `True` finds `true`, and `1` finds `1.0`."""
    text = as_text(wanted)
    near = [text] if text in known else [each for each in known if _loose(each) == _loose(text)]
    if len(near) != 1:
        raise InputError(f"No rollout has {name} = {text}. Its values are: {some(known)}.")
    return near[0]


def _loose(value: str) -> object:
    try:
        return float(value)
    except ValueError:
        return value.casefold()
