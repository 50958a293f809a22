"""Changing a stored graph's themes and strategies, which needs no embedding."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import regex

from cotgraph.build.inherit import joined_names
from cotgraph.data.arrays import Labelling
from cotgraph.errors import InputError
from cotgraph.ingest.strategies import CueCheck, label_strategies
from cotgraph.ingest.strategies.cues import Cues, as_dictionary, load_cues
from cotgraph.interface import option, spelled
from cotgraph.levels import THEME
from cotgraph.progress import note
from cotgraph.snapshot import Snapshot
from cotgraph.store import change, read
from cotgraph.store.leiden import leiden

_NOT_IN_A_LINE = regex.compile(r"[\p{Cc}\p{Cs}\p{Zl}\p{Zp}]")


def change_themes(
    graph: Snapshot, count: int | None, names: Mapping[int, str], join: Sequence[Any]
) -> None:
    if count is None:
        is_one_join = bool(join) and not isinstance(join[0], Sequence)
        _edit_themes(graph, names, [join] if is_one_join else join)
    elif names or join:
        raise InputError(f"{option('count')} makes new themes. Rename or join them afterwards.")
    else:
        _redo_themes(graph, count)


def _redo_themes(graph: Snapshot, count: int) -> None:
    from cotgraph.ingest.themes import find_themes

    traces = graph.traces
    settings = replace(graph.stored.settings, themes=count)
    communities = partial(leiden, graph.database)
    level = find_themes(traces.paths, traces.clusters, count, settings.min_span, communities)
    change.write_level(graph.database, graph.stored, traces.paths, level, settings, themes=False)
    if graph.stored.edits.get("themes"):
        note("The themes are new, so the names and joins of the old ones are gone.")
    if len(level.nodes) != count:
        note(f"The clusters divide into {len(level.nodes)} themes at most.")


def _edit_themes(graph: Snapshot, names: Mapping[int, str], joins: Sequence[Sequence[int]]) -> None:
    """Ids are those before the edit. A join keeps the lowest, and later themes move up to leave no gap.

    A join that is given no new name keeps the names that its themes were given.
    """
    from cotgraph.ingest.themes import given_names, theme_level

    traces = graph.traces
    nodes = traces.nodes[THEME.name]
    for theme in [*names, *(each for group in joins for each in group)]:
        if theme not in nodes.index:
            raise InputError(
                f"The themes of {graph.stored.name} run from 0 to {len(nodes) - 1}, not to {theme!r}."
            )
    target = np.arange(len(nodes))
    for group in joins:
        if len(set(group)) < 2:
            raise InputError("A join takes two themes or more.")
        target[np.isin(target, target[list(group)])] = target[list(group)].min()
    alone = np.bincount(target)[target] == 1
    new_names = {theme: _theme_name(name) for theme, name in names.items()}
    kept = joined_names(given_names(nodes), target) | joined_names(new_names, target)
    settings = graph.stored.settings
    labels = target[traces.clusters["theme"]]
    level = theme_level(traces.paths, traces.clusters, labels, settings.min_span, kept)
    # A theme that is not edited keeps its name, whatever rule gave that.
    untouched = [theme for theme in np.flatnonzero(alone).tolist() if theme not in kept]
    rows = np.searchsorted(np.unique(target), untouched).tolist()
    level.nodes.loc[rows, "label"] = nodes["label"][untouched].to_numpy()
    change.write_level(graph.database, graph.stored, traces.paths, level, settings, themes=True)


def _theme_name(name: object) -> str:
    """Pasted text brings non-breaking spaces, and some scripts need joiners that do not print."""
    if not isinstance(name, str) or not name.strip() or _NOT_IN_A_LINE.search(name.strip()):
        raise InputError("A theme's name is a line of text.")
    return " ".join(name.split())


def redo_strategies(graph: Snapshot, cues: Cues | None, min_span: int | None) -> None:
    """Label the graph again. With nothing to change, only check that it has been labelled."""
    if cues is None and min_span is None:
        _required_cues(graph)
        return
    settings = graph.stored.settings
    if min_span is not None:
        settings = replace(settings, min_span=min_span)
    level, _ = _label(graph, cues, settings.min_span)
    change.write_level(graph.database, graph.stored, graph.traces.paths, level, settings)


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


def _label(graph: Snapshot, cues: Cues | None, min_span: int) -> tuple[Labelling, CueCheck]:
    strategies = load_cues(_required_cues(graph) if cues is None else cues)
    prompts = set(graph.traces.rollouts["prompt"].dropna())
    return label_strategies(graph.steps, prompts, strategies, min_span)
