"""The findings of a stored study: searched with its texts, quoted, and kept on disk."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import zip_longest

from cotgraph.data.arrays import Traces
from cotgraph.data.filter import Filter, Where
from cotgraph.findings.evidence import passages_at, spread_evenly
from cotgraph.findings.finding import Finding, Question
from cotgraph.findings.groups import groupings
from cotgraph.findings.phrases.index import index_of
from cotgraph.findings.phrases.tokens import tokens
from cotgraph.findings.strata import (
    OUTCOMES,
    Grouping,
    is_checkpoint,
    problem_codes,
    quantity,
)
from cotgraph.findings.study import why as of_outcomes
from cotgraph.findings.study.compare import compare_study, comparison_table
from cotgraph.findings.study.phrases import Texts
from cotgraph.findings.table import FindingTable, finding_table
from cotgraph.levels import ACCURACY
from cotgraph.progress import quietly
from cotgraph.snapshot import StudySnapshot
from cotgraph.stats.strata import determines

_VERSION = 5
_QUOTED = 12
_SLIGHT = 0.1
_MOST_PROPERTIES = 3
_MOST_GROUPS = 8
_BEST_COLUMNS = [
    *(
        "property",
        "level",
        "item",
        "text",
        "part",
        "group",
        "outcome",
        "effect",
        "low",
        "high",
        "q",
    ),
    *("problems", "problems_agreeing", "finding", "example", "examples"),
]


def compare(
    study: StudySnapshot,
    by: str,
    where: Where = None,
    within: str | Sequence[str] | None = None,
    *,
    pool: bool = False,
    unpaired: bool = False,
) -> FindingTable:
    findings = _compared(study, by, where, within, pool, unpaired)
    return comparison_table(findings, by, study.traces.only(where), study.traces)


def why(
    study: StudySnapshot,
    target: str,
    where: Where = None,
    within: str | Sequence[str] | None = None,
    *,
    pool: bool = False,
) -> FindingTable:
    findings = _explained(study, target, where, within, pool)
    return finding_table(findings, of_outcomes.COLUMNS, study.traces)


def best_findings(study: StudySnapshot, where: Where = None, limit: int = 5) -> FindingTable:
    """The leading findings for each property that varies within problems, and for the outcome, in turns."""
    traces = study.traces.only(where)
    with quietly():
        lists = [
            _compared(study, by, where, None, False, False) for by in varied_properties(traces)
        ]
        if "correct" in traces.properties and traces.rollouts["correct"].nunique() > 1:
            lists.append(_explained(study, "correct", where, None, False))
    leading = [[each for each in findings if each.leads] for findings in lists]
    best: dict[object, Finding] = {}
    # Two at a time, as a property's first finding is mostly its accuracy.
    for turn in zip_longest(
        *(zip_longest(each[::2], each[1::2]) for each in leading), fillvalue=()
    ):
        for finding in (each for pair in turn for each in pair if each is not None):
            about = finding.outcome if finding.question is Question.WHY else finding.side.group
            assert about
            columns = {**finding.columns, "property": about.property}
            best.setdefault((finding.feature, about.property), replace(finding, columns=columns))
    ordered = sorted(best.values(), key=_is_slight)
    return finding_table(ordered[:limit], _BEST_COLUMNS, study.traces)


def _is_slight(finding: Finding) -> bool:
    return finding.feature.level is not ACCURACY and finding.strength < _SLIGHT


def varied_properties(traces: Traces) -> list[str]:
    """The first few properties that set groups apart within problems, each in a way of its own.

    Numbers with many values are mostly seeds and measurements, and checkpoints have their own search.
    """
    problems = problem_codes(traces)
    taken = [Grouping.by(traces, "correct").codes] if "correct" in traces.properties else []
    names = []
    for name in groupings(traces):
        if name in (*OUTCOMES, "prompt", "reasoning_kind", *traces.tag_names):
            continue
        if quantity(traces, name) is not None or is_checkpoint(traces, name):
            continue
        if name != "model" and traces.column(name).nunique() > _MOST_GROUPS:
            continue
        groups = Grouping.by(traces, name).large_enough()
        repeats = any(
            determines(groups.codes + 1, each) and determines(each + 1, groups.codes)
            for each in taken
        )
        if len(groups.present) > 1 and not repeats and not determines(problems, groups.codes):
            names.append(name)
            taken.append(groups.codes)
        if len(names) == _MOST_PROPERTIES:
            break
    return names


def _compared(
    study: StudySnapshot,
    by: str,
    where: Where,
    within: str | Sequence[str] | None,
    pool: bool,
    unpaired: bool,
) -> list[Finding]:
    def search(traces: Traces, texts: Texts) -> list[Finding]:
        return compare_study(traces, by, pool=pool, within=within, unpaired=unpaired, texts=texts)

    Grouping.by(study.traces, by)  # A slip is named before any slow work.
    return _saved(study, "compare", where, (by, repr(within or None), pool, unpaired), search)


def _explained(
    study: StudySnapshot, target: str, where: Where, within: str | Sequence[str] | None, pool: bool
) -> list[Finding]:
    def search(traces: Traces, texts: Texts) -> list[Finding]:
        return of_outcomes.why_study(traces, target, pool=pool, within=within, texts=texts)

    return _saved(study, "why", where, (target, repr(within or None), pool), search)


def _saved(
    study: StudySnapshot,
    name: str,
    where: Where,
    key: tuple[object, ...],
    search: Callable[[Traces, Texts], list[Finding]],
) -> list[Finding]:
    traces = study.traces.only(where)

    def make() -> list[Finding]:
        findings = search(traces, Texts(index_of(study), study.traces))
        return [_quoted(study, each) for each in findings[:_QUOTED]] + findings[_QUOTED:]

    chosen = None if len(traces.rows) == len(study.traces.rows) else Filter.of(where)
    return study.saved(name, _VERSION, (chosen, *key), make)


def _quoted(study: StudySnapshot, finding: Finding) -> Finding:
    """A leading finding about steps gets a typical one as its example: that most like the others."""
    if not finding.leads or finding.example is not None or finding.places is None:
        return finding
    having = finding.side.rollouts if finding.question is Question.WHY else finding.favoured.hits
    places = spread_evenly(finding.places.among(having), 25)
    texts = passages_at(study, places, finding.feature.part)["text"].tolist()
    words = {text: set(tokens(text)) for text in texts}

    def likeness(text: str) -> float:
        return sum(
            len(words[text] & words[each]) / len(words[text] | words[each] | {""}) for each in texts
        )

    return replace(finding, example=max(texts, key=likeness, default=None))
