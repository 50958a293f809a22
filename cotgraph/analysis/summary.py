"""A graph in a few figures."""

import json

import numpy as np

from cotgraph.analysis.groups import group_figures
from cotgraph.data.arrays import Traces


def summary_figures(traces: Traces, text_bytes: int) -> dict[str, object]:
    whole = group_figures(traces, None).iloc[0]
    answers = (
        traces.values("answer") if "answer" in traces.properties else [None] * len(traces.paths)
    )
    paths = _size(
        [[path.tolist(), answer] for path, answer in zip(traces.paths, answers, strict=True)]
    )
    graph = paths + _size(traces.clusters["text"].tolist())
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


def _size(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode())
