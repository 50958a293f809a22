"""`trend`: a study's changes, best first, with the series behind them."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from cotgraph import levels
from cotgraph.data.arrays import Traces
from cotgraph.data.filter import Filter, Where
from cotgraph.errors import InputError
from cotgraph.findings.behaviours import Behaviour
from cotgraph.findings.counts import parts_to_search
from cotgraph.findings.finding import Finding, is_outcome
from cotgraph.findings.phrases.corpus import corpus_of
from cotgraph.findings.phrases.index import PhraseIndex, index_of
from cotgraph.findings.ranking import merit
from cotgraph.findings.table import FindingTable, finding_table
from cotgraph.findings.trend import phrases
from cotgraph.findings.trend.changes import changes_of
from cotgraph.findings.trend.measures import measures
from cotgraph.findings.trend.moves import Search
from cotgraph.findings.trend.runs import Run, runs_of, timeline_of
from cotgraph.findings.trend.series import series_table
from cotgraph.findings.trend.topics import with_topics_held
from cotgraph.findings.wording import changes as wording
from cotgraph.progress import note, quietly, stage
from cotgraph.snapshot import BaseSnapshot, StudySnapshot

_VERSION = 3
_COLUMNS = [
    *("model", "before", "after", "shape", "level", "item", "text", "part", "example"),
    *("rate_before", "rate_after", "effect", "low", "high", "p", "significant", "along", "finding"),
]


@dataclass(frozen=True)
class Trend:
    over: str
    changes: list[Finding]
    series: pd.DataFrame
    """Of accuracy and the rewards, and of all that the changes name."""


def trend(snapshot: BaseSnapshot, over: str = "checkpoint", where: Where = None) -> Trend:
    """Of a stored study or graph."""
    with quietly():
        timeline_of(snapshot.labels, over, where)  # A slip is named before any slow work.

    def find() -> Trend:
        return find_trend(snapshot.labels, _index(snapshot), over, where)

    return snapshot.saved("trend", _VERSION, (over, Filter.of(where)), find)


def phrase_series(
    snapshot: StudySnapshot, phrase: str, part: str | None, over: str, where: Where = None
) -> pd.DataFrame:
    """The series of any phrase. It is a plain count, of every rollout that has the part."""
    with quietly():
        runs = snapshot.cached(
            ("runs", over, Filter.of(where)),
            lambda: runs_of(snapshot.labels, timeline_of(snapshot.labels, over, where)),
        )
    corpus = corpus_of(snapshot)
    parts = parts_to_search(corpus, part)
    return series_table(runs, [phrases.counted(corpus, phrase, each) for each in parts])


def _index(snapshot: BaseSnapshot) -> PhraseIndex:
    if isinstance(snapshot, StudySnapshot):
        return index_of(snapshot)
    return snapshot.cached("phrases", lambda: PhraseIndex.of(snapshot.records))


def find_trend(traces: Traces, index: PhraseIndex, over: str, where: Where = None) -> Trend:
    timeline = timeline_of(traces, over, where)
    runs = runs_of(traces, timeline)
    if not runs:
        raise InputError(f"No model has rollouts at two values of {over}. Use compare for models.")
    measured = measures(traces, timeline, index.corpus)
    changes: list[Finding] = []
    with stage("Looking for changes", len(runs)) as advance:
        for run in runs:
            if not run.is_paired:
                note(wording.other_problems(run.model, over))
            held = run if run.is_paired else with_topics_held(run, index)
            own = changes_of(Search(held, measured, index, len(runs)), traces, index)
            if not own:
                note(wording.no_change(run.model, len(run.values), int((run.unit_of >= 0).sum())))
            changes += own
            advance(1)
    changes.sort(key=merit, reverse=True)
    return Trend(over, changes, series_table(runs, _followed(changes, measured, index, runs)))


def _followed(
    changes: Sequence[Finding], measured: Sequence[Behaviour], index: PhraseIndex, runs: list[Run]
) -> list[Behaviour]:
    by_feature = {behaviour.feature: behaviour for behaviour in measured}
    outcomes = [each.feature for each in measured if is_outcome(each.feature)]
    leads = [change.feature for change in changes]
    along = [each.feature for change in changes for each in change.along]
    lengths = [each.feature for each in measured if each.feature.level is levels.LENGTH]
    own_words_only = not all(run.is_paired for run in runs)
    followed = {}
    for feature in (*outcomes, *leads, *along, *lengths):
        followed[feature.level, feature.item, feature.part] = by_feature.get(
            feature
        ) or phrases.counted(
            index.corpus, feature.item, feature.part or "", own_words_only=own_words_only
        )
    return list(followed.values())


def changes_table(changes: Sequence[Finding], traces: Traces) -> FindingTable:
    table = finding_table(changes, _COLUMNS, traces)
    periods = [change.period for change in changes if change.period]
    for name in ("model", "before", "after", "shape"):
        table[name] = [getattr(period, name) for period in periods]
    table["rate_before"] = [change.sides[1].mean for change in changes]
    table["rate_after"] = [change.side.mean for change in changes]
    table["along"] = [
        [f"{each.feature.level_name} {each.feature.item}" for each in change.along]
        for change in changes
    ]
    return table
