"""Choices that several views offer: a property, a group, a level."""

from collections.abc import Mapping, Sequence

import pandas as pd
import streamlit as st

from cotgraph.dashboard.components import address, page
from cotgraph.data import tables
from cotgraph.data.arrays import Bools, GraphTraces
from cotgraph.data.records import NO_ANSWER
from cotgraph.errors import InputError
from cotgraph.findings import sentences
from cotgraph.findings.groups import groupings
from cotgraph.text import shorten

_LEVELS = {"strategy": "strategies", "theme": "themes", "role": "roles", "cluster": "clusters"}


def values(traces: GraphTraces, name: str, members: Bools | None = None) -> dict[str, str]:
    """A property's values, commonest first, each with a label that gives its size among `members`."""
    every = traces.values(name).fillna(NO_ANSWER)
    sizes = (every if members is None else every[members]).value_counts()
    return {
        str(value): f"{value_name(name, str(value))} ({size:,})" for value, size in sizes.items()
    }


def value_name(name: str, value: str) -> str:
    return sentences.group(name, value) if value in ("true", "false") else shorten(value, 70)


def group(traces: GraphTraces) -> dict[str, list[str]]:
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
        " or ".join(sentences.group(name, each) for name in where for each in where[name])
        or everything
    )


def groups(traces: GraphTraces, count: int, members: Bools | None = None) -> tuple[str, list[str]]:
    """A property, and one or two of its values. They are never the same."""
    boxes = st.columns(3)
    with boxes[0]:
        name = address.select("Groups by", "by", groupings(traces))
    options, chosen = values(traces, name, members), []
    if len(options) < count:
        raise InputError(
            f"Too few values of {name} are left among the rollouts that pass the filter."
        )
    for at, (label, key) in enumerate([("Group", "value"), ("Other group", "other")][:count]):
        with boxes[at + 1]:
            chosen.append(address.select(label, key, options))
        del options[chosen[-1]]
    return name, chosen


def levels(traces: GraphTraces) -> dict[str, str]:
    return {level: name for level, name in _LEVELS.items() if level in ("cluster", *traces.spans)}


def coarse_level(traces: GraphTraces, label: str, name: str) -> str:
    options = {level: text for level, text in levels(traces).items() if level != "cluster"}
    return address.select(label, name, options)


def rollout_names(rollouts: pd.DataFrame) -> dict[str, str]:
    """A readable name for each ordinal."""
    return {
        str(row["ordinal"]): rollout_name(row)
        for row in rollouts[["ordinal", "model", "answer", "correct"]].to_dict("records")
    }


def rollout_name(row: page.Row) -> str:
    plain = {name: tables.plain(value) for name, value in row.items()}
    mark = " ✓" if plain["correct"] else "" if plain["correct"] is None else " ✗"
    if plain["answer"] is not None:
        outcome = f"answer {shorten(str(plain['answer']), 30)}{mark}"
    else:
        outcome = f"graded{mark}" if mark else "no answer"
    return " · ".join(
        str(part) for part in (f"Rollout {plain['ordinal']}", plain["model"], outcome) if part
    )
