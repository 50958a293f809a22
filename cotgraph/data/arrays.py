"""A graph in memory. Steps are many, so they are held as arrays rather than as objects."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cotgraph.data.filter import Filter, Where
from cotgraph.data.records import STORED_NAMES, Rollout
from cotgraph.data.tables import plain
from cotgraph.errors import InputError
from cotgraph.levels import CLUSTER, ROLE
from cotgraph.text import as_text, caption, some

if TYPE_CHECKING:
    from scipy import sparse

Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Bools: TypeAlias = NDArray[np.bool_]
Matrix: TypeAlias = "sparse.csr_array[np.float32]"


@dataclass(frozen=True)
class RaggedArray:
    """A sequence of numbers for each rollout. Rollout `i` has `items[bounds[i]:bounds[i + 1]]`."""

    items: Ints
    bounds: Ints

    @classmethod
    def of(cls, rows: Iterable[Sequence[int] | Ints]) -> "RaggedArray":
        arrays = [np.asarray(row, np.int64) for row in rows]
        bounds = np.cumsum([0, *map(len, arrays)], dtype=np.int64)
        return cls(np.concatenate([np.zeros(0, np.int64), *arrays]), bounds)

    @classmethod
    def counting(cls, lengths: Ints) -> "RaggedArray":
        """For each rollout, the numbers from 0 up to its length."""
        bounds = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)
        return cls(np.arange(bounds[-1]) - np.repeat(bounds[:-1], lengths), bounds)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, rollout: int) -> Ints:
        return self.items[self.bounds[rollout] : self.bounds[rollout + 1]]

    def __iter__(self) -> Iterator[Ints]:
        return (self.items[start:end] for start, end in pairwise(self.bounds))

    @classmethod
    def where(cls, chosen: Bools, like: "RaggedArray") -> "RaggedArray":
        """For each rollout, the places of the chosen items of `like`."""
        return cls(like.places[chosen], np.concatenate([[0], np.cumsum(chosen)])[like.bounds])

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.bounds)

    @cached_property
    def owners(self) -> Ints:
        """The rollout of each item."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @cached_property
    def places(self) -> Ints:
        """The index of each item within its rollout."""
        return np.arange(len(self.items)) - self.bounds[self.owners]

    def map(self, table: Ints) -> "RaggedArray":
        return RaggedArray(table[self.items], self.bounds)

    def take(self, rollouts: Iterable[int]) -> "RaggedArray":
        rows = np.fromiter(rollouts, np.int64)
        lengths = self.lengths[rows]
        bounds = np.concatenate([[0], np.cumsum(lengths)])
        shifts = np.repeat(self.bounds[rows] - bounds[:-1], lengths)
        return RaggedArray(self.items[np.arange(bounds[-1]) + shifts], bounds)

    def __add__(self, other: "RaggedArray") -> "RaggedArray":
        bounds = np.concatenate([self.bounds, other.bounds[1:] + self.bounds[-1]])
        return RaggedArray(np.concatenate([self.items, other.items]), bounds)

    def pairs(self, gap: int = 1) -> tuple[Ints, Ints, Ints]:
        """(rollout, item, the item `gap` places later) for every such pair within a rollout."""
        later = np.flatnonzero(self.places >= gap)
        return self.owners[later], self.items[later - gap], self.items[later]

    def visits(self) -> tuple[Ints, Ints]:
        """(rollout, item) for each distinct item of each rollout."""
        width = int(self.items.max(initial=0)) + 1
        return np.divmod(np.unique(self.owners * width + self.items), width)


@dataclass(frozen=True)
class Steps:
    """Every step of a graph, with each distinct text held once."""

    texts: list[str]
    wordings: RaggedArray
    """For each step, the index of its text."""
    starts: RaggedArray
    ends: RaggedArray

    def of_texts(self, labels: RaggedArray) -> Ints:
        """For each distinct text, the label of its last step."""
        found = np.empty(len(self.texts), np.int64)
        found[self.wordings.items] = labels.items
        return found


class Spans(NamedTuple):
    """For each rollout, the stretches that share a label: each one's label and first step."""

    labels: RaggedArray
    starts: RaggedArray

    def take(self, rollouts: Ints) -> "Spans":
        return Spans(self.labels.take(rollouts), self.starts.take(rollouts))

    def of_steps(self, paths: RaggedArray) -> RaggedArray:
        """The label of each step: its span's, or -1 before the first span."""
        begins = paths.bounds[self.starts.owners] + self.starts.items
        span = np.searchsorted(begins, np.arange(len(paths.items)), side="right") - 1
        owners = np.append(self.starts.owners, -1)
        labels = np.append(self.labels.items, -1)
        return RaggedArray(np.where(owners[span] == paths.owners, labels[span], -1), paths.bounds)


class Leanings(NamedTuple):
    """The stretches over which each rollout favours one answer. A label is an index in `values`."""

    values: list[str]
    spans: Spans


class Offsets(NamedTuple):
    """For each rollout, where some pieces of a text start and end, in code points."""

    starts: RaggedArray
    ends: RaggedArray

    @classmethod
    def of(cls, rows: Sequence[Sequence[Sequence[int]]]) -> "Offsets":
        """From a list of (start, end) for each rollout."""
        return cls(
            RaggedArray.of([start for start, _ in row] for row in rows),
            RaggedArray.of([end for _, end in row] for row in rows),
        )

    def pairs(self, rollout: int) -> list[tuple[int, int]]:
        return list(zip(self.starts[rollout].tolist(), self.ends[rollout].tolist(), strict=True))

    def take(self, rollouts: Sequence[int] | Ints) -> "Offsets":
        return Offsets(self.starts.take(rollouts), self.ends.take(rollouts))


class Mark(NamedTuple):
    """An idea or a tag, and for each rollout the indices of the steps that have it."""

    fields: Mapping[str, Any]
    steps: RaggedArray
    offsets: Offsets | None = None
    """What a tag on the response marks there. Such a tag has no steps."""

    @property
    def counts(self) -> Ints:
        """For each rollout, how many steps or pieces of its response are marked."""
        return self.steps.lengths if self.offsets is None else self.offsets.starts.lengths

    def take(self, rollouts: Sequence[int] | Ints) -> "Mark":
        offsets = None if self.offsets is None else self.offsets.take(rollouts)
        return Mark(self.fields, self.steps.take(rollouts), offsets)


@dataclass(frozen=True)
class Labelling:
    """The themes, strategies or roles of a graph. A label is a row number in `nodes`."""

    name: str
    nodes: pd.DataFrame
    spans: Spans
    switches: pd.DataFrame
    of_cluster: Ints | None = None

    @cached_property
    def ids(self) -> NDArray[Any]:
        return self.nodes["id"].to_numpy()


@dataclass(frozen=True)
class BuiltGraph:
    """All that a build hands to the store. A cluster's id is its row number in `clusters`."""

    rollouts: Sequence[Rollout]
    steps: Steps
    paths: RaggedArray
    clusters: pd.DataFrame
    answers: pd.DataFrame
    transitions: pd.DataFrame
    """`NEXT` edges. Source -1 is the start, and target `len(clusters) + k` is answer `k`."""
    verdicts: pd.DataFrame
    levels: Sequence[Labelling]
    leanings: Leanings
    tags: Sequence[Mark] = ()
    basis: str | None = None
    """What names the vectors, if most were inferred."""


@dataclass(frozen=True, kw_only=True)
class Traces:
    """Rollouts with the labels that mean the same in every problem. A study is read as this."""

    rollouts: pd.DataFrame
    rows: Ints
    """Each rollout's row among all of the graph's or the study's, whatever filter chose it."""
    nodes: dict[str, pd.DataFrame]
    spans: dict[str, Spans]
    leanings: Leanings
    tags: dict[str, RaggedArray] = field(default_factory=dict)
    """For each tag on the reasoning and each rollout, the indices of the tagged steps."""
    response_tags: dict[str, Offsets] = field(default_factory=dict)
    """For each tag on the response, what it marks there."""
    calls: Sequence[Sequence[str]] = ()
    """For each rollout, the tools that it calls in turn; empty if no rollout calls any."""

    @cached_property
    def lengths(self) -> Ints:
        """Each rollout's number of steps."""
        return self.rollouts["steps"].to_numpy(np.int64)

    @cached_property
    def indices(self) -> RaggedArray:
        """The indices of each rollout's steps."""
        return RaggedArray.counting(self.lengths)

    @property
    def properties(self) -> list[str]:
        """The columns that can split rollouts into groups."""
        columns = self.rollouts.dropna(axis=1, how="all").columns
        return [str(name) for name in columns if name not in {"id", "expected", *STORED_NAMES}]

    @property
    def tag_names(self) -> list[str]:
        """The tags on the reasoning and on the response. Each is also a column of `rollouts`."""
        return sorted([*self.tags, *self.response_tags])

    def tag_counts(self, name: str) -> Floats:
        """How many steps or pieces of the response a tag marks; NaN where it has no value."""
        marked = self.tags[name] if name in self.tags else self.response_tags[name].starts
        return np.where(self.rollouts[name].notna(), marked.lengths, np.nan)

    @property
    def unanswered(self) -> Bools:
        return unanswered_among(self.rollouts)

    def column(self, name: str) -> "pd.Series[Any]":
        if name not in self.properties:
            raise InputError(
                f"No rollout has a value for {name}. The properties are: {some(self.properties, 30)}."
            )
        return self.rollouts[name]

    def values(self, name: str) -> "pd.Series[Any]":
        """Each rollout's value of a property as text, as a group is named; None for a gap."""
        cells = [plain(cell) for cell in self.column(name)]
        return pd.Series([None if cell is None else as_text(cell) for cell in cells], dtype=object)

    def members(self, where: Where) -> Bools:
        """Which rollouts pass a filter."""
        return Filter.of(where).mask(self.rollouts)

    def only(self, where: Where) -> Self:
        """The rollouts that pass a filter, of which there must be some."""
        if not (wanted := Filter.of(where)):
            return self
        if not len(chosen := np.flatnonzero(self.members(wanted))):
            raise InputError(f"No rollout has {wanted}.")
        return self.take(chosen)

    def take(self, chosen: Ints) -> Self:
        """Some rollouts, numbered anew. `nodes` stay whole, with the figures of all rollouts."""
        return replace(
            self,
            rollouts=self.rollouts.iloc[chosen].reset_index(drop=True),
            rows=self.rows[chosen],
            spans={level: spans.take(chosen) for level, spans in self.spans.items()},
            leanings=self.leanings._replace(spans=self.leanings.spans.take(chosen)),
            tags={name: steps.take(chosen) for name, steps in self.tags.items()},
            response_tags={name: each.take(chosen) for name, each in self.response_tags.items()},
            calls=self.calls and [self.calls[row] for row in chosen.tolist()],
        )

    def labels(self, level: str) -> RaggedArray:
        """The label of each step: its span's, or -1 before the first span."""
        return self.spans[level].of_steps(self.indices)

    def ids(self, level: str) -> list[str]:
        return self.nodes[level]["id"].astype(str).tolist()

    def names(self, level: str) -> list[str]:
        """Readable text for each node of a level."""
        nodes = self.nodes[level]
        texts = nodes["label"] if "label" in nodes else nodes["description"]
        return [text or name for name, text in zip(self.ids(level), texts, strict=True)]

    def captions(self, level: str) -> list[str]:
        if level == ROLE.name:
            return self.names(level)
        return list(map(caption, self.ids(level), self.names(level)))


@dataclass(frozen=True, kw_only=True)
class GraphTraces(Traces):
    """A graph, which has clusters and themes too. Row `i` of `rollouts` has the path `paths[i]`."""

    paths: RaggedArray
    clusters: pd.DataFrame

    def take(self, chosen: Ints) -> Self:
        return replace(super().take(chosen), paths=self.paths.take(chosen))

    def ids(self, level: str) -> list[str]:
        if level == CLUSTER.name:
            return self.clusters["id"].astype(str).tolist()
        return super().ids(level)

    def names(self, level: str) -> list[str]:
        if level == CLUSTER.name:
            return self.clusters["text"].tolist()
        return super().names(level)


def unanswered_among(rollouts: pd.DataFrame) -> Bools:
    """`Rollout.unanswered` of each row."""
    return np.asarray(rollouts[["answer", "correct"]].isna().all(axis=1))
