"""A graph in a few figures."""

import json
from dataclasses import asdict

import numpy as np
import pandas as pd

from cotgraph.data.arrays import GraphTraces
from cotgraph.data.filter import Where
from cotgraph.data.settings import COUNTS
from cotgraph.findings.groups import group_figures, sequences
from cotgraph.snapshot import Snapshot

SIZE_METHOD = (
    "Sizes are UTF-8 bytes. text: all reasoning. paths: each rollout's cluster ids and answer, as "
    "compact JSON. graph: the paths, and one text for each cluster."
)


def summarise(graph: Snapshot, where: Where) -> pd.DataFrame:
    fields = dict(graph.stored.fields)
    traces = graph.traces.only(where)
    if where:
        texts = [graph.records[ordinal].reasoning for ordinal in traces.rollouts["ordinal"]]
        fields |= _counts(traces) | {"text_bytes": sum(len(text.encode()) for text in texts)}
    counts = {name: fields.get(name) for name in ["name", "expected", *COUNTS]}
    figures = summary_figures(traces, fields["text_bytes"])
    return pd.DataFrame([counts | figures | {"settings": asdict(graph.stored.settings)}])


def summary_figures(traces: GraphTraces, text_bytes: int) -> dict[str, object]:
    whole = group_figures(traces, None).iloc[0]
    answers = (
        traces.values("answer") if "answer" in traces.properties else [None] * len(traces.paths)
    )
    paths = _size(
        [[path.tolist(), answer] for path, answer in zip(traces.paths, answers, strict=True)]
    )
    graph = paths + _size(traces.clusters["text"][np.unique(traces.paths.items)].tolist())
    return {
        **whole[["graded", "accuracy", "low", "high"]].rename(
            {"low": "accuracy_low", "high": "accuracy_high"}
        ),
        "steps_per_rollout": float(np.mean(traces.paths.lengths)),
        "clusters_per_rollout": len(traces.paths.visits()[0]) / len(traces.paths),
        "text_bytes": text_bytes,
        "graph_bytes": graph,
        "paths_bytes": paths,
        "text_to_graph": text_bytes / graph,
        "text_to_paths": text_bytes / paths,
        "properties": traces.properties,
    }


def _counts(traces: GraphTraces) -> dict[str, int]:
    """What the store counts for all rollouts, counted for some of them."""
    met = {level: len(np.unique(paths.items)) for level, paths in sequences(traces).items()}
    return {
        "rollouts": len(traces.paths),
        "unanswered": int(traces.unanswered.sum()),
        "truncated": int(traces.rollouts["truncated"].sum()),
        "steps": len(traces.paths.items),
        "clusters": met["cluster"],
        "themes": met["theme"],
        "strategies": met.get("strategy", 0),
    }


def _size(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode())
