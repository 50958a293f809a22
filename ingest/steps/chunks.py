"""From sentences to single ideas: computations are joined, and long sentences are divided."""

from collections.abc import Iterator
from itertools import pairwise

import regex

from cotgraph.ingest.steps.markup import FEW_WORDS, Markup, Span, count_words, cut
from cotgraph.ingest.steps.sentences import attach_punctuation

_LONG_SENTENCE = 10

_OPERATION = regex.compile(r"[=<>≤≥≈≠+×÷^]|[\d)] ?[-*/−·] ?[\d(]|\\[a-zA-Z]")
_NOT_PROSE = regex.compile(
    r"\\(?:text|mathrm|begin|end)\{[^{}]{0,80}+\}|\\[a-zA-Z]++"
    r"|(?<!\p{L})(?:log|ln|exp|sin|cos|tan|sqrt|floor|ceil|mod|gcd|lcm|abs)(?!\p{L})"
)
# Other runs of one or two Latin letters are variables, as in "ab" and "dx".
_PROSE = regex.compile(r"\p{L}{3}|\p{Lo}|\p{Cyrillic}|\b(?i:so|is|if|we|it|no|ok|to|at|as|or|of)\b")
_CLAUSE_MARK = regex.compile(r"(?:[,;:،؛]|=>)[\"”’*_]{0,3}+(?=\s)|[，；：]")
_OPENER = regex.compile(r"[(（]")
_MAY_DIVIDE = regex.compile(r"[,;:،؛>，；：(（]")
"""Without one of these there is no clause mark and no aside."""
_TRAILING_MARKS = regex.compile(r"[^\s\w(（]*+")


def chunk(markup: Markup, sentences: list[Span]) -> list[Span]:
    spans: list[Span] = []
    after_computation = False
    for span in sentences:
        computation = _is_computation(markup, span)
        if computation and spans and (after_computation or _leads_in(markup, spans[-1])):
            spans[-1] = spans[-1][0], span[1]
        elif computation:
            spans.append(span)
        else:
            spans.extend(_divide(markup, span))
        after_computation = computation
    return spans


def _is_computation(markup: Markup, span: Span) -> bool:
    text = markup.text[slice(*span)]
    return (
        not markup.is_code(span)
        and bool(_OPERATION.search(text))
        and not _PROSE.search(_NOT_PROSE.sub(" ", text))
    )


def _leads_in(markup: Markup, span: Span) -> bool:
    return not markup.is_code(span) and markup.text[slice(*span)].rstrip("*_").endswith((":", "："))


def _divide(markup: Markup, sentence: Span) -> list[Span]:
    text = markup.text
    if not _MAY_DIVIDE.search(text, *sentence):
        return [sentence]
    pieces = [
        clause
        for piece in cut(text, sentence, _aside_cuts(markup, sentence))
        for clause in cut(text, piece, _clause_cuts(markup, piece))
    ]
    return attach_punctuation(text, pieces)


def _aside_cuts(markup: Markup, sentence: Span) -> Iterator[int]:
    text = markup.text
    for opener in _OPENER.finditer(text, *sentence):
        end = markup.asides.get(opener.start())
        if end is not None and end <= sentence[1]:
            # A list marker stays with what it marks.
            if count_words(text, max(sentence[0], opener.start() - 80), opener.start()):
                yield opener.start()
            marks = _TRAILING_MARKS.match(text, end, sentence[1])
            yield marks.end() if marks and markup.can_cut(marks.end()) else end


def _clause_cuts(markup: Markup, span: Span) -> Iterator[int]:
    text = markup.text
    if span[0] in markup.asides:
        return
    marks = [m.end() for m in _CLAUSE_MARK.finditer(text, *span) if markup.can_cut(m.end())]
    if not marks:
        return
    words = [count_words(text, *clause) for clause in pairwise([span[0], *marks, span[1]])]
    if sum(words) < _LONG_SENTENCE:
        return
    before = 0
    for mark, (left, right) in zip(marks, pairwise(words), strict=True):
        before += left
        # A short clause beside the mark is an item of a list, or a "therefore".
        if before >= FEW_WORDS and left >= FEW_WORDS - 1 and right >= FEW_WORDS:
            yield mark
            before = 0
