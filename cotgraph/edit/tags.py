"""Tagging the steps of stored graphs. All marks are found before any is written."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from cotgraph.data.arrays import Floats, Mark, RaggedArray
from cotgraph.edit.properties import check_new_name
from cotgraph.errors import InputError
from cotgraph.ingest.read.entries import BadRecordError
from cotgraph.ingest.read.scalars import as_truth, field_text
from cotgraph.ingest.read.side_tables import Table, match_rows
from cotgraph.ingest.tags import Rule
from cotgraph.interface import option
from cotgraph.progress import note
from cotgraph.snapshot import Snapshot
from cotgraph.store import change
from cotgraph.text import shorten, some

COLUMNS = ["text", "tagged", "doubtful", "score", "steps", "rollouts"]
_DOUBTFUL = 5


def tag(
    graphs: Sequence[Snapshot],
    name: str,
    *,
    regex: str | None,
    like: str | Sequence[str] | None,
    unlike: str | Sequence[str] | None,
    threshold: float,
    function: Callable[[str], object] | None,
    table: Table | None,
    remove: bool,
) -> pd.DataFrame:
    ways = {
        "regex": regex,
        "like": like or None,
        "function": function,
        "table": table,
        "remove": remove or None,
    }
    if sum(each is not None for each in ways.values()) != 1 or (unlike and not like):
        raise InputError(
            f"Give one of {option('regex')}, {option('like')} (with any {option('unlike')}), "
            f"{option('table')}, {option('remove')} or, in Python, function."
        )
    if remove:
        return _remove(graphs, name)
    for graph in graphs:
        check_new_name(graph, name, replace=False, tag=True)
    source = (
        "a table"
        if table is not None
        else function and f"the function {getattr(function, '__name__', function)}"
    )
    like, unlike = (
        [each] if isinstance(each, str) else list(each or ()) for each in (like, unlike)
    )
    rule = Rule(regex=regex, like=like, unlike=unlike, threshold=threshold, source=source)
    if table is not None:
        scores = _from_table(graphs, table, name)
    else:
        scores = [_of_texts(graph, rule, function)[graph.steps.wordings.items] for graph in graphs]
    for graph, own in zip(graphs, scores, strict=True):
        steps = RaggedArray.where(own >= threshold, graph.traces.paths)
        mark = Mark({"name": name, "rule": rule.written()}, steps)
        change.write_tag(graph.database, graph.stored, graph.traces.paths, name, mark)
    return _matches(graphs, scores, rule, name)


def _remove(graphs: Sequence[Snapshot], name: str) -> pd.DataFrame:
    if not (having := [graph for graph in graphs if name in graph.traces.tags]):
        names = some(sorted({each for graph in graphs for each in graph.traces.tags})) or "none"
        raise InputError(f"There is no tag named {name}. The tags are: {names}.")
    for graph in having:
        change.write_tag(graph.database, graph.stored, graph.traces.paths, name, None)
    note(f"Removed the tag {name}.")
    return pd.DataFrame(columns=COLUMNS)


def _of_texts(graph: Snapshot, rule: Rule, function: Callable[[str], object] | None) -> Floats:
    if function is None:
        return rule.scores(graph.steps.texts, lambda: graph.vectors, graph.embed)
    scores = np.zeros(len(graph.steps.texts))
    for at, text in enumerate(graph.steps.texts):
        try:
            scores[at] = bool(function(text))
        except Exception as error:  # It is the user's code.
            raise InputError(
                f"The function failed on {shorten(text, 80)!r}, and nothing was changed: {error!r}"
            ) from error
    return scores


def _from_table(graphs: Sequence[Snapshot], table: Table, name: str) -> list[Floats]:
    """A row marks the step `index` of its rollout, unless its column `value`, or the tag's, is false."""
    by_name = {graph.stored.name: graph for graph in graphs}
    scores = {each: np.zeros(len(graph.traces.paths.items)) for each, graph in by_name.items()}
    for place, own, ordinal, given in match_rows(
        table, {each: g.records for each, g in by_name.items()}
    ):
        cells, paths = (
            {key.casefold(): cell for key, cell in given.items()},
            by_name[own].traces.paths,
        )
        try:
            index = field_text("index", cells.get("index", cells.get("step"))) or ""
            value = as_truth("value", cells.get(name.casefold(), cells.get("value", True)))
        except BadRecordError:
            raise InputError(
                f"{place} needs a step's number as its index, and true or false as its value."
            ) from None
        if not (index.isdecimal() and int(index) < paths.lengths[ordinal]):
            raise InputError(
                f"{place} needs a column index with a step of its rollout, "
                f"from 0 to {paths.lengths[ordinal] - 1}."
            )
        scores[own][paths.bounds[ordinal] + int(index)] = bool(value)
    return list(scores.values())


def _matches(
    graphs: Sequence[Snapshot], scores: Sequence[Floats], rule: Rule, name: str
) -> pd.DataFrame:
    """The texts that were tagged, commonest first, and then those on either side of the threshold."""
    parts, first = [], 0
    for graph, own in zip(graphs, scores, strict=True):
        near, wordings = np.flatnonzero(own >= 0.6 * rule.threshold), graph.steps.wordings
        texts = [graph.steps.texts[at] for at in wordings.items[near]]
        parts.append(
            pd.DataFrame(
                {"text": texts, "score": own[near], "rollout": first + wordings.owners[near]}
            )
        )
        first += len(wordings)
    steps = pd.concat(parts)
    tagged = steps[steps["score"] >= rule.threshold]
    note(
        f"The tag {name} marks {len(tagged):,} steps, "
        f"in {tagged['rollout'].nunique():,} of {first:,} rollouts."
    )
    table = steps.groupby("text", as_index=False).agg(
        score=("score", "max"), steps=("score", "size"), rollouts=("rollout", "nunique")
    )
    table["tagged"] = table["score"] >= rule.threshold
    nearness = (table["score"] - rule.threshold).abs().groupby(table["tagged"]).rank(method="first")
    table["doubtful"] = bool(rule.like) & (nearness <= _DOUBTFUL)
    table["order"] = np.where(table["doubtful"], -table["score"], -table["steps"])
    shown = table[table["tagged"] | table["doubtful"]].sort_values(
        ["doubtful", "order"], kind="stable"
    )
    return shown[COLUMNS].reset_index(drop=True)
