"""The English words that deny, suppose and hedge, and those that name nothing."""

import re

WORD = re.compile(r"[a-z]+")

_NEGATIVE = (
    "not|never|cannot|neither|none|nothing|no|wrong|incorrect|false|invalid|impossible|untrue"
    "|unlikely|unsure|uncertain|unknown|unclear|unable|inaccurate|inconsistent|irrelevant"
    "|insufficient|unnecessary|eliminate|eliminated"
)
_NEGATION = re.compile(
    rf"\b(?!not only|no\b(?! \w))(?:{_NEGATIVE}|fails? to|rule[sd]? out)\b|n['’]t\b", re.IGNORECASE
)
_NEGATIVE_WORDS = frozenset(f"{_NEGATIVE}|t|fail|fails|out".split("|"))

_SUPPOSING = "if|unless|suppose|supposing|assume|assuming|imagine|hypothetically"
SUPPOSING_WORDS = frozenset(f"{_SUPPOSING}|whether|say".split("|"))
SUPPOSITION = re.compile(
    r"\b(?:(?P<question>whether|(?:check|see|verify|confirm|determine|know|sure|wonder)\w* if)"
    rf"|{_SUPPOSING}|let['’]s say)\b",
    re.IGNORECASE,
)
HEDGE = re.compile(r"\b(?:maybe|perhaps|possibl[ey]|alternatively|might|may|could)\b", re.I)

FUNCTION_WORDS = frozenset(
    WORD.findall(
        """a an the this that these those each every all both any some no not only just also even
        i we you he she it they me us him her them his its their our my your who whom whose which
        what when where why how there here and or but nor so yet if unless whether because since
        as while than then thus hence therefore however now again still already instead too maybe
        perhaps of in on at to for from by with without into over under about around between
        among per via after before is are was were be been being am has have had having do does
        did can could may might must shall should will would plus minus times equals gives makes
        means yields leaves seems remains remain left apiece altogether overall together"""
    )
)


def denies(clause: str) -> bool:
    """Whether a clause is negative. Two negations cancel."""
    return len(_NEGATION.findall(clause)) % 2 == 1


def may_deny(said: set[str]) -> bool:
    """A quick test on a text's lower-case words, which spares most texts the patterns."""
    return not said.isdisjoint(_NEGATIVE_WORDS)
