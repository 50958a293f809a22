"""Choices that several views offer: a property, a group, a level."""

from collections.abc import Mapping, Sequence

import pandas as pd
import streamlit as st

from cotgraph import levels
from cotgraph.dashboard import controls
from cotgraph.dashboard.components import address, page
from cotgraph.data import tables
from cotgraph.data.arrays import Bools, Traces
from cotgraph.data.records import NO_ANSWER
from cotgraph.errors import InputError
from cotgraph.findings.finding import Group
from cotgraph.findings.groups import groupings
from cotgraph.findings.strata import quantity
from cotgraph.findings.wording import terms
from cotgraph.plotting.flow_tables import Flow
from cotgraph.text import as_text, shorten

_NAMING = ("graph", "ordinal", "model", "checkpoint", "answer", "correct")


def values(traces: Traces, name: str, members: Bools | None = None) -> dict[str, str]:
    """A property's values, commonest first, each with a label that gives its size among `members`."""
    every = traces.values(name).fillna(NO_ANSWER)
    sizes = (every if members is None else every[members]).value_counts()
    return {
        str(value): f"{value_name(name, str(value))} ({size:,})" for value, size in sizes.items()
    }


def value_name(name: str, value: str) -> str:
    return terms.group(Group(name, value)) if value in ("true", "false") else shorten(value, 70)


def group(traces: Traces) -> dict[str, list[str]]:
    """Some groups of rollouts, or all, chosen in two boxes side by side."""
    left, right = st.columns(2)
    with left:
        name = address.select(
            "Rollouts", "by", {"": "all", **{each: f"by {each}" for each in groupings(traces)}}
        )
    if not name:
        return {}
    with right:
        chosen = address.select_many("With the value", "value", values(traces, name))
    return {name: chosen} if chosen else {}


def subject(where: Mapping[str, Sequence[str]], everything: str) -> str:
    return (
        " or ".join(terms.group(Group(name, each)) for name in where for each in where[name])
        or everything
    )


def groups(traces: Traces, count: int, members: Bools | None = None) -> tuple[str, list[str]]:
    """A property, and one or two of its values. They are never the same."""
    boxes = st.columns(3)
    with boxes[0]:
        name = address.select("Groups by", "by", groupings(traces))
    options = values(traces, name, members)
    chosen = []
    if len(options) < count:
        raise InputError(
            f"Too few values of {name} are left among the rollouts that pass the filter."
        )
    for at, (label, key) in enumerate([("Group", "value"), ("Other group", "other")][:count]):
        with boxes[at + 1]:
            chosen.append(address.select(label, key, options))
        del options[chosen[-1]]
    return name, chosen


def parts_of(flow: Flow, traces: Traces, by: str, names: Sequence[str]) -> dict[str, Flow]:
    """Each group's part of a flow, under the group's name in words."""
    return {terms.group(Group(by, name)): flow.of(traces.members({by: name})) for name in names}


def pool() -> bool:
    meaning = "Mix all models and prompts, in place of testing within each."
    return address.toggle(controls.LABELS["pool"], "pool", meaning)


def outcomes(traces: Traces) -> list[str]:
    """The properties that `why` can explain, the likeliest first."""
    numbers = [name for name in traces.properties if quantity(traces, name) is not None]
    names = [
        name
        for name in dict.fromkeys([*groupings(traces), *numbers])
        if name not in ("prompt", "checkpoint")
    ]
    return sorted(names, key=lambda name: (name != "correct", name != "reward", name == "model"))


def own_groupings(traces: Traces) -> list[str]:
    """The properties that set groups apart, and that a rollout's name does not give."""
    return [name for name in groupings(traces) if name not in (*_NAMING, "prompt", "truncated")]


def span_levels(traces: Traces) -> dict[str, str]:
    """The user's own strategies come first."""
    ordered = sorted(levels.SPAN_LEVELS, key=lambda level: level is not levels.STRATEGY)
    return {level.name: level.plural for level in ordered if level.name in traces.spans}


def drawn_levels(traces: Traces) -> dict[str, str]:
    return span_levels(traces) | {levels.CLUSTER.name: levels.CLUSTER.plural}


def coarse_level(traces: Traces, label: str, name: str) -> str:
    return address.select(label, name, span_levels(traces))


def rollout_names(rollouts: pd.DataFrame) -> dict[str, str]:
    """A readable name for each row."""
    rows = tables.to_rows(rollouts[[name for name in _NAMING if name in rollouts]])
    return dict(zip(map(str, rollouts.index), map(rollout_name, rows), strict=True))


def rollout_name(row: page.Row) -> str:
    """`row` holds plain values."""
    parts = [f"Rollout {row['ordinal']}"]
    if "graph" in row:
        parts = [f"{row['graph']}, rollout {row['ordinal']}"]
    if row["model"]:
        parts.append(row["model"])
    if row.get("checkpoint") is not None:
        parts.append(f"checkpoint {plain_number(row['checkpoint'])}")
    mark = {True: "✓", False: "✗"}.get(row["correct"], "")
    if row["answer"] is not None:
        parts.append(f"answer {shorten(str(row['answer']), 30)} {mark}".rstrip())
    else:
        parts.append(f"graded {mark}" if mark else "no short answer found")
    return " · ".join(parts)


def plain_number(value: object) -> str:
    """A column with gaps holds its whole numbers as floats."""
    return as_text(int(value) if isinstance(value, float) and value.is_integer() else value)
