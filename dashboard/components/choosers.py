"""Choices that several views offer: a property, a group, a level."""

import streamlit as st

from cotgraph.dashboard.components import address, page
from cotgraph.data import tables
from cotgraph.data.arrays import Traces
from cotgraph.data.records import NO_ANSWER
from cotgraph.text import shorten

_MOST_VALUES = 60


def groupings(traces: Traces) -> list[str]:
    """The properties that split the rollouts into a few groups, the likeliest choice first."""
    counts = traces.rollouts[traces.properties].nunique()
    most = min(_MOST_VALUES, max(len(traces.rollouts) // 5, 2))
    names = [
        name
        for name, count in counts.items()
        if count > 1 and (count <= most or name in ("answer", "model"))
    ]
    late = {"model": -1, "correct": 1, "answer": 2, "truncated": 3, "finish_reason": 3, "prompt": 4}
    return sorted(map(str, names), key=lambda name: late.get(name, 0))


def values(traces: Traces, name: str) -> dict[str, str]:
    """A property's values, commonest first, each with a label that gives its size."""
    sizes = traces.values(name).fillna(NO_ANSWER).value_counts()
    return {str(value): f"{shorten(str(value), 70)} ({size:,})" for value, size in sizes.items()}


def group(traces: Traces) -> dict[str, str]:
    """One group of rollouts, or all, chosen in two boxes side by side."""
    left, right = st.columns(2)
    with left:
        name = address.select(
            "Rollouts", "by", {"": "all", **{each: f"by {each}" for each in groupings(traces)}}
        )
    if not name:
        return {}
    with right:
        return {name: address.select("Value", "value", values(traces, name))}


def groups(traces: Traces, count: int) -> tuple[str, list[str]]:
    """A property, and one or two of its values."""
    boxes = st.columns(3)
    with boxes[0]:
        name = address.select("Groups by", "by", groupings(traces))
    options, chosen = values(traces, name), []
    for at, (label, key) in enumerate([("Group", "value"), ("Other group", "other")][:count]):
        with boxes[at + 1]:
            chosen.append(address.select(label, key, options, list(options)[at]))
    return name, chosen


def as_parameters(where: dict[str, str]) -> dict[str, object]:
    """A group as the named queries take it."""
    return next(({"property": name, "value": value} for name, value in where.items()), {})


def coarse_level(traces: Traces, label: str = "Level") -> str:
    return address.select(label, "level", sorted(traces.spans))


def rollout_names(traces: Traces) -> dict[str, str]:
    """A readable name for each ordinal."""
    return {
        str(row["ordinal"]): rollout_name(row)
        for row in traces.rollouts[["ordinal", "model", "answer", "correct"]].to_dict("records")
    }


def rollout_name(row: page.Row) -> str:
    plain = {name: tables.plain(value) for name, value in row.items()}
    mark = " ✓" if plain["correct"] else "" if plain["correct"] is None else " ✗"
    outcome = (
        "no answer"
        if plain["answer"] is None
        else f"answer {shorten(str(plain['answer']), 30)}{mark}"
    )
    return " · ".join(
        str(part) for part in (f"Rollout {plain['ordinal']}", plain["model"], outcome) if part
    )
