"""The stretches of a text that must stay whole: maths, code and short brackets."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import TypeAlias

import regex

Span: TypeAlias = tuple[int, int]

FEW_WORDS = 4
_LONGEST_BRACKET = 400

# Each pattern gives up at the next opener, so a text of openers alone stays linear.
_WHOLE = regex.compile(
    r"""
      \\\[ (?:(?!\\[\[\]]).){0,2000}+ \\\]
    | \\\( (?:(?!\\[()]).){0,2000}+ \\\)
    | \\begin\{([a-zA-Z*]{1,20})\} (?:(?!\\begin\{|\\end\{\1\}).){0,4000}+ \\end\{\1\}
    | \$\$ [^$]{1,2000}+ \$\$
    | (?<![\w$]) \$ (?=\S) [^$\n]{1,300}+ (?<=\S) \$ (?!\d)
    | (?<!`) ` [^`\n]{1,300}+ `
    """,
    regex.VERBOSE | regex.DOTALL,
)
_PADDED_MATHS = regex.compile(r"(?<![\w$])\$ (?:(?!\b(?<!\\)\p{L}{3})[^$\n]){1,300}+(?<= )\$")
_FENCE = regex.compile(r"^[ \t]*+(?:```|~~~)[^`\n]*+$", regex.MULTILINE)
_LINE = regex.compile(r"[^\r\n]+")
_CODE_LINE = regex.compile(
    r"""^[ \t]*+ (?:
          (?:def|class)\ \w++[(:] | import\ [\w.]++(?:\ as\ \w++)?\r?$ | from\ [\w.]++\ import\b
        | for\ \w++(?:,\ \w++)*+\ in\ [^\n]*:\r?$ | (?:if|for|while)\ ?\([^\n]*[{;]\r?$
        | print\( | >>>\x20
    ) [^\n]*+""",
    regex.VERBOSE | regex.MULTILINE,
)
_BRACKET = regex.compile(r"[()\[\]{}（）]|\n[ \t\r]*+\n")
_FOLLOWING_OPERATOR = regex.compile(r"[ \t]{0,3}(?:[+=×÷/^]|[-*−x] ?\d)")
_WORD = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}]{1,2}|[\p{Thai}\p{Lao}\p{Khmer}]{1,4}"
    r"|(?<![\\\w])(?:\p{L}[\p{L}\p{M}'’-]++|(?:[aI]|\d++)(?= \p{L}{2}))"
)


def count_words(text: str, start: int, end: int) -> int:
    """Words of prose. Symbols and LaTeX commands are none; "2" in "2 sons" is one."""
    return len(_WORD.findall(text, start, end))


def cut(text: str, span: Span, cuts: Iterable[int]) -> Iterator[Span]:
    """The pieces of `span` between rising positions, without white space at their ends."""
    for start, end in pairwise([span[0], *cuts, span[1]]):
        piece = text[start:end]
        if piece.strip():
            yield end - len(piece.lstrip()), start + len(piece.rstrip())


class Markup:
    """A text, where it may be cut, and where its parentheticals of several words lie."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.asides: dict[int, int] = {}
        self._whole = bytearray(len(text) + 1)
        self._code = bytearray(len(text) + 1)
        for start, end in self._code_lines():
            self._code[start:end] = b"\1" * (end - start)
            self._keep_whole(start, end)
        for pattern in (_WHOLE, _PADDED_MATHS):
            for match in pattern.finditer(text):
                if not (self._code[match.start()] or self._code[match.end() - 1]):
                    self._keep_whole(*match.span())
        for start, end in list(self._outer_brackets()):
            self._classify(start, end)

    def can_cut(self, position: int) -> bool:
        return not self._whole[position]

    def is_code(self, span: Span) -> bool:
        return bool(self._code[span[0]])

    def _keep_whole(self, start: int, end: int) -> None:
        self._whole[start + 1 : end] = b"\1" * (end - start - 1)

    def _code_lines(self) -> Iterator[Span]:
        fences = list(_FENCE.finditer(self.text))
        for at in range(0, len(fences), 2):
            end = fences[at + 1].end() if at + 1 < len(fences) else len(self.text)
            yield from (line.span() for line in _LINE.finditer(self.text, fences[at].start(), end))
        yield from (line.span() for line in _CODE_LINE.finditer(self.text))

    def _outer_brackets(self) -> list[Span]:
        opened: list[int] = []
        pairs: list[Span] = []
        for match in _BRACKET.finditer(self.text):
            position = match.start()
            if match[0][0] == "\n":
                opened.clear()
            elif self._code[position] or self._whole[position] or self._whole[position + 1]:
                continue
            elif match[0] in "([{（":
                opened.append(position)
            elif opened and position - (start := opened.pop()) <= _LONGEST_BRACKET:
                while pairs and pairs[-1][0] > start:
                    pairs.pop()
                pairs.append((start, position + 1))
        return pairs

    def _classify(self, start: int, end: int) -> None:
        text = self.text
        stands_apart = text[start] == "（" or (
            text[start] == "(" and not text[max(start - 1, 0) : start].strip()
        )
        # In "6 (from the first box) + 5" the words are a unit in a sum, and no aside.
        if (
            stands_apart
            and count_words(text, start, end) >= FEW_WORDS
            and not _FOLLOWING_OPERATOR.match(text, end)
        ):
            self.asides[start] = end
        elif "\n" not in text[start:end] or count_words(text, start, end) < FEW_WORDS:
            self._keep_whole(start, end)
