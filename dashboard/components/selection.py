"""What an address selects: some rollouts, and the place in each that they were counted for."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import streamlit as st

from cotgraph import levels
from cotgraph.dashboard import session
from cotgraph.dashboard.components import address, asking, links
from cotgraph.dashboard.session import Opened
from cotgraph.data.arrays import GraphTraces, Ints, Spans, Traces
from cotgraph.data.records import Rollout
from cotgraph.findings import reading
from cotgraph.findings.behaviours import tag_places
from cotgraph.findings.finding import Feature, Finding, Group, Places
from cotgraph.findings.phrases.corpus import REASONING, RESPONSE, text_of
from cotgraph.findings.phrases.tokens import find
from cotgraph.findings.reading import Pile
from cotgraph.findings.wording import terms, words
from cotgraph.study import Study
from cotgraph.text import counted

_NAMES = (
    *("asked", "about", "groups", "pooled", "apart", "feature", "finding", "without"),
    *("words", "part", "split", "only", "run", "kind", "item", "then", "picked", "title"),
)
"""Those of an address that make a selection."""


class Marks(NamedTuple):
    """What stands out in one rollout: a step, or pieces of the text of a part."""

    step: int | None = None
    part: str = REASONING
    spans: tuple[tuple[int, int], ...] = ()


@dataclass(frozen=True)
class Selection:
    title: str
    piles: list[Pile] = field(default_factory=list)
    places: Places | None = None
    part: str | None = None
    phrase: str | None = None
    """Each of its uses is marked."""
    finding: Finding | None = None

    @classmethod
    def of(cls, finding: Finding) -> "Selection":
        feature = finding.feature
        phrase = feature.item if feature.level is levels.PHRASE else None
        piles = reading.piles(finding)
        return cls(words(finding).claim, piles, finding.places, feature.part, phrase, finding)

    @property
    def rows(self) -> Ints:
        return np.unique(np.concatenate([pile.rows for pile in self.piles])).astype(np.int64)

    def marks(self, row: int, rollout: Rollout) -> Marks:
        part = self.part or REASONING
        if self.phrase is not None:
            return Marks(None, part, tuple(find(self.phrase, text_of(rollout, part))))
        own = self.places and self.places.among(np.array([row]))
        if own is None or not len(own.rollouts):
            return Marks()
        if own.offsets is not None:
            start, end = own.offsets[0].tolist()
            return Marks(None, part, ((start, end),))
        assert own.steps is not None
        return Marks(int(own.steps[0]))


def state() -> dict[str, Any]:
    """The part of the address that makes the selection, to hand on to another view."""
    return {name: st.query_params.get_all(name) for name in _NAMES}


def in_address(opened: Opened) -> Selection:
    """A finding's rollouts, a phrase's, a tag's, a node's or those of a click; by default all."""
    if address.get("finding"):
        finding = asking.finding_in_address(opened)
        if address.get("without"):
            return Selection(words(finding).claim, reading.misses(finding), finding=finding)
        return Selection.of(finding)
    if address.get("words") and isinstance(opened, Study):
        return _of_phrase(opened)
    traces = session.labels(opened)
    kind = address.get("kind")
    item = address.get("item")
    part = None
    if kind == levels.TAG.name and item in traces.tag_names:
        places: Places | None = tag_places(traces, item)
        part = RESPONSE if item in traces.response_tags else None
    else:
        places = _first_visits(traces, kind, item, address.get("then"))
    if places is None or address.get("picked"):
        rows = np.flatnonzero(links.picked(len(traces.rows)))
    else:
        rows = places.rollouts
    return Selection(
        address.get("title"), [Pile(counted(len(rows), "rollout"), rows)], places, part
    )


def _of_phrase(study: Study) -> Selection:
    phrase = address.get("words")
    part = address.get("part", REASONING)
    by = address.get("split") or None
    where = {}
    if by and address.get("only"):
        where[by] = address.get("only")
    if address.get("run"):
        where["model"] = address.get("run")
    table = session.quietly_kept(study, "count", phrase=phrase, by=by, part=part, where=where)
    saying = terms.predicate(Feature(level=levels.PHRASE, item=phrase, text=phrase, part=part))
    if by and 0 < len(table) <= 2:
        piles = [
            Pile(
                f"{terms.counts(row['hits'], row['rollouts'])} {terms.group(Group(by, row['group']))}",
                np.array(row["rows"], np.int64),
            )
            for row in table.sort_values("value", ascending=False).to_dict("records")
        ]
    else:
        rows = np.array(sorted(row for own in table["rows"] for row in own), np.int64)
        piles = [Pile(f"{terms.counts(len(rows), table['rollouts'].sum())} rollouts", rows)]
    return Selection(f"Rollouts that {saying}", piles, part=part, phrase=phrase)


def _first_visits(traces: Traces, level: str, item: str, then: str) -> Places | None:
    """Where each rollout first meets a node, or goes from it straight on to `then`.

    An edge of a picture may bridge hidden nodes. Its other rollouts are marked where they meet `then`.
    """
    if level == levels.CLUSTER.name and isinstance(traces, GraphTraces):
        spans = Spans(traces.paths, traces.indices)
    elif level in traces.spans:
        spans = traces.spans[level]
    else:
        return None
    ids = traces.ids(level)
    if item not in ids or (then and then not in ids):
        return None
    nodes, starts = spans
    is_met = nodes.items == ids.index(then or item)
    found = np.flatnonzero(is_met)
    if then:
        follows = (nodes.places > 0) & (np.roll(nodes.items, 1) == ids.index(item))
        direct = np.flatnonzero(is_met & follows)
        found = np.append(direct, found) if address.get("picked") else direct
    owners, first = np.unique(nodes.owners[found], return_index=True)
    return Places(traces.rows[owners], starts.items[found[first]])
