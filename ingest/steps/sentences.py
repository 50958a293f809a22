"""Cutting at line ends and sentence ends, in any script."""

from collections.abc import Iterable, Iterator

import regex

from cotgraph.ingest.steps.markup import Markup, Span, cut

_BOUNDARY = regex.compile(
    r"""
      (?P<line> [\n\r\u2028\u2029]
              # Flattened line breaks still show before a list or a heading, and after maths.
              | (?<=\S)\ {2,}+ (?= [-*•]\ \D | \d{1,2}[.)]\  | \#{1,6}\  | \*{0,2}\p{Lu} )
              | (?<=\S\$|\\\])\ (?=\p{Lu}\p{Ll}) )
    | (?P<stop> [\p{Sentence_Terminal}…]++ (?:(?:\ \.){2,}+)? ) ["'”’»」』)）\]*_]*+
    """,
    regex.VERBOSE,
)
_LIST_MARKER = regex.compile(
    r"(?:[#>*•-]{1,6}\s{1,4}+)?[*_]{0,2}(?i:step )?(?:\d{1,3}(?:\.\d{1,2})*|[a-zA-Z]|[ivx]{2,4})\."
)
_PLAIN_END = regex.compile(r"(?<=[a-z]{5})(?<!approx)[.?]\s")
"""Most sentences end so, after a word too long to be an abbreviation or a list marker."""
_NEVER_LAST = regex.compile(
    r"(?<=\b(?:Dr|Mr|Mrs|Ms|Prof|St|Mt|Sr|Jr|(?i:e\.g|i\.e|vs|cf|viz|approx|w\.r\.t|s\.t)"
    r"|т\. ?[ек]|z\. ?B|d\. ?h))\."
)
_MAYBE_LAST = regex.compile(
    r"(?<=\b(?:(?i:etc|al|resp|incl|figs?|eqs?|eqn|vol|sec|ch|pp|inc|ltd|oz|lbs?|ft|sq)"
    r"|\p{Lu}|\p{L}\.\p{L}))\."
)
_NUMBER_SIGN = regex.compile(r"(?<=\w No)\. \d")
_INITIALS = regex.compile(r"(?<=\b\p{Lu})\. \p{Lu}\. \p{Lu}|(?<=\b\p{Lu}\. \p{Lu})\. \p{Lu}\p{Ll}")
_FACTORIAL = regex.compile(r"(?<=\d|\b\p{L}|[)}])!")
_CAPITAL_NEXT = regex.compile(r"""\s*+["'“*_(#-]{0,4} ?[\p{Lu}\p{Lo}]""")
_LOWER_NEXT = regex.compile(r"\s*+\p{Ll}")
_WORDY = regex.compile(r"[\p{L}\p{N}]")
_VISIBLE = regex.compile(r"\S|$")
_UNSPACED_SCRIPT = regex.compile(r"(?<=[\p{Han}\p{Hiragana}\p{Katakana}])[!?]")


def sentences(markup: Markup) -> list[Span]:
    text = markup.text
    return attach_punctuation(text, cut(text, (0, len(text)), _cuts(markup)))


def attach_punctuation(text: str, spans: Iterable[Span]) -> list[Span]:
    """Join each piece with no letter or digit, such as a rule or a stray mark, to its neighbour."""
    joined: list[Span] = []
    last_is_wordy = False
    for start, end in spans:
        wordy = bool(_WORDY.search(text, start, end))
        if joined and not (wordy and last_is_wordy):
            joined[-1] = joined[-1][0], end
        else:
            joined.append((start, end))
        last_is_wordy = last_is_wordy or wordy
    return joined


def _cuts(markup: Markup) -> Iterator[int]:
    text = markup.text
    start = _next_visible(text, 0)
    for match in _BOUNDARY.finditer(text):
        if match.end() <= start:
            continue
        position = match.start() if match["line"] else match.end()
        if markup.can_cut(position) and (match["line"] or _ends_sentence(text, start, match)):
            yield position
            start = _next_visible(text, position)


def _next_visible(text: str, position: int) -> int:
    match = _VISIBLE.search(text, position)
    return match.start() if match else len(text)


def _ends_sentence(text: str, start: int, match: regex.Match[str]) -> bool:
    at, end = match.span()
    if end == at + 1 and _PLAIN_END.match(text, at):
        return True
    stop = match["stop"]
    spaced = not text[end : end + 1].strip()
    if stop[-1] not in ".!?…．" or _UNSPACED_SCRIPT.match(text, at):
        return True
    if not spaced or (at - start < 24 and _LIST_MARKER.fullmatch(text, start, at + 1)):
        return False
    if any(pattern.match(text, at) for pattern in (_NEVER_LAST, _NUMBER_SIGN, _INITIALS)):
        return False
    if stop.endswith(("..", "…", ". .")) or (stop in ("!", "!!") and _FACTORIAL.match(text, at)):
        return bool(_CAPITAL_NEXT.match(text, end))
    if _MAYBE_LAST.match(text, at):
        capital = text[at - 1].isupper() and text[at - 2 : at - 1] != "."
        if capital:
            return not _LOWER_NEXT.match(text, end)
        return bool(_CAPITAL_NEXT.match(text, end))
    # A quoted sentence can sit inside another: "How many?" is the question.
    return end == match.end("stop") or not _LOWER_NEXT.match(text, end)
