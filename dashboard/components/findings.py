"""Findings as sentences, each one click from its passages."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from cotgraph.dashboard import session
from cotgraph.dashboard.components import links, page
from cotgraph.data.arrays import Ints
from cotgraph.data.tables import to_rows
from cotgraph.findings import sentences
from cotgraph.findings.places import first_steps
from cotgraph.graph import Graph


def steps_of(graph: Graph, level: str, item: str) -> Ints | None:
    """As `first_steps`, and for ideas too: `idea` as `why` counts one, `whole idea` as `compare` does."""
    if not (level.endswith("idea") and item.isdecimal()):
        return first_steps(graph.traces(), level, item)
    table = session.kept(graph, "passages", idea=int(item), closing=level != "idea")
    steps = np.full(len(graph.traces().paths), -1)
    steps[table["ordinal"]] = table["index"]
    return steps


def of_outcome(graph: Graph, table: pd.DataFrame) -> None:
    """Rows of `why`. Like its counts, the list leaves out the rollouts with no outcome."""
    for at, row in enumerate(to_rows(table)):
        level, item = ("tag", row["tag"]) if row["tag"] else ("idea", row["idea"])
        known = graph.traces().rollouts[row["outcome"].partition(" = ")[0]].notna().to_numpy()
        _finding(graph, row, level, str(item), known, f"why-{at}")


def of_groups(
    graph: Graph, table: pd.DataFrame, by: str, names: Sequence[str] | None, most: int
) -> None:
    """The leading rows of `compare`, made on the groups `names` or on all."""
    traces = graph.traces()
    members = traces.members({by: names}) if names else traces.rollouts[by].notna().to_numpy()
    for at, row in enumerate(to_rows(sentences.leading(table).head(most))):
        level = "whole idea" if row["level"] == "idea" else row["level"]
        _finding(graph, row, level, row["item"], members, f"differs-{at}")
    page.say(sentences.difference_counts(table))


def _finding(
    graph: Graph, row: Mapping[str, Any], level: str, item: str, members: Any, key: str
) -> None:
    text, action = st.columns([13, 2], vertical_alignment="center")
    with text:
        page.say(row["finding"], "finding")
    steps = steps_of(graph, level, item)
    if steps is None:
        ordinals, label, place = row["examples"], "Read {:,} examples", {}
    else:
        ordinals, label = np.flatnonzero(members & (steps >= 0)).tolist(), "Read the {:,} passages"
        place = {"kind": level, "item": item}
    if ordinals:
        action.button(
            label.format(len(ordinals)),
            key=key,
            on_click=links.to_rollouts,
            args=(ordinals, row["text"]),
            kwargs=place,
        )
