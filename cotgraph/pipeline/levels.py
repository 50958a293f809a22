"""Changing a stored graph's themes and strategies, which needs no embedding."""

from dataclasses import replace
from functools import partial
from typing import Any

from cotgraph.analysis.snapshot import Snapshot
from cotgraph.data.arrays import Level
from cotgraph.errors import InputError
from cotgraph.ingest.strategies import CueCheck, label_strategies
from cotgraph.ingest.strategies.cues import Cues, as_dictionary, load_cues
from cotgraph.interface import spelled
from cotgraph.progress import note
from cotgraph.store import read, write
from cotgraph.store.leiden import leiden


def redo_themes(graph: Snapshot, count: int) -> None:
    from cotgraph.ingest.themes import find_themes

    traces, settings = graph.traces, replace(graph.stored.settings, themes=count)
    communities = partial(leiden, graph.database)
    level = find_themes(traces.paths, traces.clusters, count, settings.min_span, communities)
    write.write_level(graph.database, graph.stored, level, settings)
    if len(level.nodes) != count:
        note(f"The clusters divide into {len(level.nodes)} themes at most.")


def redo_strategies(graph: Snapshot, cues: Cues | None, min_span: int | None) -> None:
    """Label the graph again. With nothing to change, only check that it has been labelled."""
    if cues is None and min_span is None:
        _required_cues(graph)
        return
    settings = graph.stored.settings
    if min_span is not None:
        settings = replace(settings, min_span=min_span)
    level, _ = _label(graph, cues, settings.min_span)
    write.write_level(graph.database, graph.stored, level, settings)


def stored_cues(graph: Snapshot) -> dict[str, dict[str, Any]]:
    return as_dictionary(read.load_strategies(graph.database, graph.stored))


def check_cues(graph: Snapshot, cues: Cues | None) -> CueCheck:
    return _label(graph, cues, graph.stored.settings.min_span)[1]


def _required_cues(graph: Snapshot) -> Cues:
    if not (cues := stored_cues(graph)):
        mend = spelled(
            python="Give cues, or have discover propose them.",
            terminal="Give --cues FILE, or --discover with a --model.",
            dashboard="Give it a cue dictionary.",
        )
        raise InputError(f"{graph.stored.name} has no strategies yet. {mend}")
    return cues


def _label(graph: Snapshot, cues: Cues | None, min_span: int) -> tuple[Level, CueCheck]:
    strategies = load_cues(_required_cues(graph) if cues is None else cues)
    prompts = set(graph.traces.rollouts["prompt"].dropna())
    return label_strategies(graph.steps, prompts, strategies, min_span)
