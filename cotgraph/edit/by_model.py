"""What a language model adds to stored rollouts. A reply is paid for once, and all or none is stored."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cotgraph.data.arrays import RaggedArray
from cotgraph.data.files import check_writable, write_file
from cotgraph.data.records import REASONING_ROLES, ROLES
from cotgraph.edit.properties import Opened, check_property_names
from cotgraph.errors import InputError
from cotgraph.ingest.roles import llm_roles, role_level
from cotgraph.ingest.strategies import discovery
from cotgraph.ingest.strategies.cues import as_dictionary
from cotgraph.ingest.themes import llm_names
from cotgraph.interface import option
from cotgraph.levels import ROLE, THEME
from cotgraph.llm.client import ChatClient
from cotgraph.llm.endpoint import Endpoint
from cotgraph.llm.labels import label_rollouts, problem_of
from cotgraph.snapshot import Snapshot
from cotgraph.store import change


def label(
    opened: Opened,
    name: str,
    question: str,
    model: str,
    values: Sequence[str] | None,
    replace: bool,
    endpoint: Endpoint | None,
) -> pd.DataFrame:
    check_property_names(opened, [name], replace=replace)
    if not question.strip():
        raise InputError(f"{option('question')} is empty.")
    distinct = {value.strip().casefold() for value in values or ()} - {""}
    if values is not None and len(distinct) < max(len(values), 2):
        raise InputError("Give two or more different values, or none for yes and no.")
    client = ChatClient(model, endpoint)
    labels = label_rollouts(client, opened.records, question, values or ("yes", "no"))
    answers: list[str | bool | None] = [each.value if each else None for each in labels]
    if values is None:
        answers = [None if each is None else each == "yes" for each in answers]
    change.set_properties(opened.database, opened.stored, [{name: each} for each in answers])
    rollouts = [
        {"graph": graph.name, "ordinal": ordinal, "rollout": rollout.id}
        for graph, own in change.by_graph(opened.stored, opened.records)
        for ordinal, rollout in enumerate(own)
    ]
    table = pd.DataFrame(rollouts).assign(
        value=pd.Series(answers),
        evidence=pd.Series([each.evidence if each else None for each in labels]),
    )
    return table.drop(columns="graph") if isinstance(opened, Snapshot) else table


def discover(
    graph: Snapshot,
    model: str,
    out: Path | None,
    sample: int,
    replace: bool,
    endpoint: Endpoint | None,
) -> dict[str, dict[str, Any]]:
    if out is not None:
        check_writable(out, replace=replace)
    if sample < 1:
        raise InputError(f"{option('sample')} must be at least 1, not {sample}.")
    client = ChatClient(model, endpoint)
    cues = as_dictionary(discovery.discover(client, graph.records, graph.steps, sample))
    if out is not None:
        write_file(out, json.dumps(cues, ensure_ascii=False, indent=2) + "\n", replace=replace)
    return cues


def name_themes(graph: Snapshot, model: str, endpoint: Endpoint | None) -> None:
    themes = graph.traces.nodes[THEME.name]
    names = llm_names.name_themes(ChatClient(model, endpoint), problem_of(graph.records), themes)
    rows = [{"label": name, "named": True} for name in names]
    change.update_nodes(graph.database, graph.stored, "themes", rows, themes=True)


def judge_roles(
    graph: Snapshot, model: str, min_rollouts: int, endpoint: Endpoint | None
) -> pd.DataFrame:
    """The steps of each cluster that is judged take its role."""
    traces = graph.traces
    clusters = traces.clusters.copy()
    asked = (clusters["rollouts"] >= min_rollouts) & clusters["role"].isin(REASONING_ROLES)
    clusters.loc[asked, "role"] = llm_roles.judge_roles(
        ChatClient(model, endpoint), problem_of(graph.records), clusters["text"][asked].tolist()
    )
    given = traces.paths.map(np.where(asked, clusters["role"].map(ROLES.index), -1)).items
    before = traces.labels(ROLE.name)
    roles = role_level(RaggedArray(np.where(given < 0, before.items, given), before.bounds))
    change.change_roles(
        graph.database, graph.stored, before, roles, clusters["role"].tolist(), roles=True
    )
    return clusters.groupby("role", as_index=False).agg(
        clusters=("id", "size"), steps=("steps", "sum")
    )
