"""Tagging a graph, or all graphs of a study at once. All marks are found before any is written."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from cotgraph.build.marking import like_scores, mark_literally, mark_steps
from cotgraph.data.arrays import Bools, Floats, Mark, Offsets, Steps
from cotgraph.data.settings import BuildSettings
from cotgraph.data.tables import from_rows
from cotgraph.edit.properties import Opened, check_tag_name, rows_of_table, rules_of
from cotgraph.errors import InputError
from cotgraph.findings.phrases.corpus import text_of
from cotgraph.findings.phrases.tokens import NUMBER, parse
from cotgraph.ingest.read.entries import BadRecordError
from cotgraph.ingest.read.scalars import as_truth, field_text
from cotgraph.ingest.read.side_tables import Table
from cotgraph.ingest.tags import Rule, TagPart
from cotgraph.interface import advice, option
from cotgraph.notes import wording
from cotgraph.progress import note
from cotgraph.snapshot import Snapshot
from cotgraph.store import change, tags
from cotgraph.text import counted, shorten, some

COLUMNS = ["text", "tagged", "doubtful", "score", "steps", "rollouts"]
_DOUBTFUL = 5
_CONTEXT = 80
"""The most characters of its line that are shown on either side of a match in a response."""


def tag(
    opened: Opened,
    name: str,
    *,
    regex: str | None,
    phrase: str | Sequence[str] | None,
    part: TagPart | None,
    like: str | Sequence[str] | None,
    unlike: str | Sequence[str] | None,
    threshold: float,
    function: Callable[[str], object] | None,
    table: Table | None,
    remove: bool,
    dry_run: bool,
) -> pd.DataFrame:
    ways = [regex, _listed(phrase) or None, _listed(like) or None, function, table, remove or None]
    if sum(each is not None for each in ways) != 1 or (unlike and not like):
        raise InputError(
            f"Give one of {option('phrase')}, {option('regex')}, {option('like')} (with any "
            f"{option('unlike')}), {option('table')}, {option('remove')} or, in Python, function."
        )
    if remove:
        return _remove(opened, name, dry_run)
    rule = Rule(
        regex=regex,
        phrases=_listed(phrase),
        part=part,
        like=_listed(like),
        unlike=_listed(unlike),
        threshold=threshold,
        source=_source(function, table),
    )
    check_tag_name(opened, name)
    steps = opened.steps
    if rule.is_literal:
        mark = mark_literally(name, rule, opened.records, steps)
        scores = np.zeros(len(steps.wordings.items))
        scores[steps.wordings.bounds[mark.steps.owners] + mark.steps.items] = 1
    else:
        if table is not None:
            scores = _from_table(opened, table, name)
        elif function is not None:
            scores = _from_function(steps, function)
        else:
            scores = _from_examples(opened, rule)
        mark = mark_steps(name, rule, scores >= threshold, steps)
    if not dry_run:
        change.write_tag(opened.database, opened.stored, mark)
    return _report(opened, rule, mark, scores, dry_run)


def list_tags(opened: Opened) -> pd.DataFrame:
    """A row for each tag, and for each rule where the graphs of a study differ in it."""
    having = defaultdict(list)
    rules = rules_of(opened)
    for graph in change.graphs_of(opened.stored):
        for name, written in rules[graph.build].items():
            having[name, written].append(graph)
    marks: dict[tuple[str, ...], dict[str, Mark]] = {}
    rows = []
    for (name, written), graphs in sorted(having.items(), key=lambda each: each[0]):
        builds = tuple(graph.build for graph in graphs)
        if builds not in marks:
            loaded = tags.load_tags(opened.database, graphs)
            marks[builds] = {mark.fields["name"]: mark for mark in loaded}
        mark = marks[builds][name]
        rows.append(
            {
                "tag": name,
                "part": mark.fields["part"],
                "rule": Rule.read(written).in_words(),
                "steps": len(mark.steps.items),
                "rollouts": int(np.count_nonzero(mark.counts)),
            }
        )
    return from_rows(rows, ["tag", "part", "rule", "steps", "rollouts"])


def _listed(texts: str | Sequence[str] | None) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts or ())


def _source(function: Callable[[str], object] | None, table: Table | None) -> str | None:
    if function is not None:
        return f"the function {getattr(function, '__name__', function)}"
    return None if table is None else "a table"


def _remove(opened: Opened, name: str, dry_run: bool) -> pd.DataFrame:
    if dry_run:
        raise InputError(f"{option('dry_run')} goes with a rule, not with {option('remove')}.")
    rules = rules_of(opened)
    having = [graph for graph in change.graphs_of(opened.stored) if name in rules[graph.build]]
    if not having:
        names = some(sorted({each for own in rules.values() for each in own})) or "none"
        raise InputError(f"There is no tag named {name}. The tags are: {names}.")
    change.remove_tag(opened.database, opened.stored, name, having)
    note(f"Removed the tag {name}.")
    return pd.DataFrame(columns=COLUMNS)


def _from_examples(opened: Opened, rule: Rule) -> Floats:
    """Graphs that get their vectors in the same way are embedded together."""
    count = len(opened.records)
    groups: dict[tuple[BuildSettings, str | None], Bools] = defaultdict(
        lambda: np.zeros(count, bool)
    )
    for graph, rows in change.by_graph(opened.stored, range(count)):
        groups[graph.settings, graph.fields.get("basis")][rows] = True
    endpoint = opened.endpoint if isinstance(opened, Snapshot) else None
    scores = np.zeros(len(opened.steps.wordings.items))
    for (settings, basis), wanted in groups.items():
        scores += like_scores(rule, opened.steps, wanted, settings, endpoint, basis)
    return scores


def _from_function(steps: Steps, function: Callable[[str], object]) -> Floats:
    scores = np.zeros(len(steps.texts))
    for at, text in enumerate(steps.texts):
        try:
            scores[at] = bool(function(text))
        except Exception as error:  # It is the user's code.
            raise InputError(
                f"The function failed on {shorten(text, 80)!r}, and nothing was changed: {error!r}"
            ) from error
    return scores[steps.wordings.items]


def _from_table(opened: Opened, table: Table, name: str) -> Floats:
    """A row marks the step `index` of its rollout, unless its column `value`, or the tag's, is false."""
    steps = opened.steps.wordings
    scores = np.zeros(len(steps.items))
    for place, row, given in rows_of_table(opened, table):
        cells = {key.casefold(): cell for key, cell in given.items()}
        try:
            index = field_text("index", cells.get("index", cells.get("step"))) or ""
            value = as_truth("value", cells.get(name.casefold(), cells.get("value", True)))
        except BadRecordError:
            raise InputError(
                f"{place} needs a step's number as its index, and true or false as its value."
            ) from None
        if not (index.isdecimal() and int(index) < steps.lengths[row]):
            raise InputError(
                f"{place} needs a column index with a step of its rollout, "
                f"from 0 to {steps.lengths[row] - 1}."
            )
        scores[steps.bounds[row] + int(index)] = bool(value)
    return scores


@wording
def tag_marks(name: str, part: str, marks: int, tagged: int, rollouts: int, stored: bool) -> str:
    verb = "marks" if stored else "would mark"
    if part == "response":
        return (
            f"The tag {name} {verb} the responses of {tagged:,} of {counted(rollouts, 'rollout')}."
        )
    return (
        f"The tag {name} {verb} {counted(marks, 'step')}, "
        f"in {tagged:,} of {counted(rollouts, 'rollout')}."
    )


@wording
def only_in_responses(count: int) -> str:
    return f"It stands in {counted(count, 'response')}." + advice(
        f"{option('part', 'response')} marks those."
    )


@wording
def any_number() -> str:
    return "A number in a phrase stands for any number." + advice(
        f"For that very number, use {option('regex')}."
    )


@wording
def without_the_part(count: int, part: str) -> str:
    what = {"reasoning": "reasoning apart from the response", "response": "response"}
    return f"Untagged for having no {what.get(part, f'tool {part}')}: {counted(count, 'rollout')}."


def _report(opened: Opened, rule: Rule, mark: Mark, scores: Floats, dry_run: bool) -> pd.DataFrame:
    name = mark.fields["name"]
    tagged = int(np.count_nonzero(mark.counts))
    marks = int(mark.counts.sum())
    note(tag_marks(name, mark.fields["part"], marks, tagged, len(mark.counts), not dry_run))
    if any(NUMBER in parse(phrase) for phrase in rule.phrases):
        note(any_number())
    if rule.part and (lacking := sum(not text_of(r, rule.part).strip() for r in opened.records)):
        note(without_the_part(lacking, rule.part))
    if not tagged and rule.is_literal and rule.part is None:
        in_responses = Rule(regex=rule.regex, phrases=rule.phrases, part="response")
        found = mark_literally(name, in_responses, opened.records, opened.steps)
        if count := int(np.count_nonzero(found.counts)):
            note(only_in_responses(count))
    if mark.offsets is None:
        return _by_text(_steps_near(opened.steps, scores, rule), rule)
    return _by_text(_matches_in_responses(opened, mark.offsets), rule)


def _steps_near(steps: Steps, scores: Floats, rule: Rule) -> pd.DataFrame:
    near = np.flatnonzero(scores >= 0.6 * rule.threshold)
    texts = [steps.texts[at] for at in steps.wordings.items[near]]
    return pd.DataFrame(
        {"text": texts, "score": scores[near], "rollout": steps.wordings.owners[near]}
    )


def _matches_in_responses(opened: Opened, offsets: Offsets) -> pd.DataFrame:
    texts = []
    for row, rollout in enumerate(opened.records):
        for start, end in offsets.pairs(row):
            before = rollout.response[max(start - _CONTEXT, 0) : start].rpartition("\n")[2]
            after = rollout.response[end : end + _CONTEXT].partition("\n")[0]
            texts.append((before + rollout.response[start:end] + after).strip())
    return pd.DataFrame({"text": texts, "score": 1.0, "rollout": offsets.starts.owners})


def _by_text(matches: pd.DataFrame, rule: Rule) -> pd.DataFrame:
    """The texts that were tagged, commonest first, and then those on either side of the threshold."""
    table = matches.groupby("text", as_index=False).agg(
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
