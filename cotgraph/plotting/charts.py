"""The scenes of answers, of shares, of effects, of an estimate, of a curve, and of a query's result."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise, product
from typing import Any

import numpy as np
import pandas as pd

from cotgraph.data.arrays import GraphTraces
from cotgraph.data.records import NO_ANSWER
from cotgraph.data.tables import plain
from cotgraph.findings.finding import Finding, Group, Measure
from cotgraph.findings.wording import terms
from cotgraph.plotting import colours, layout
from cotgraph.plotting.flow_tables import answer_nodes
from cotgraph.plotting.scene import CHARACTER, Axis, Bar, Dot, Key, Link, Scene, link_width
from cotgraph.text import counted, natural_order, percent, printable, shorten

_MOST_ANSWERS = 6
_MOST_NODES = 300
_MOST_PROBLEMS = 24
_ESTIMATE = Key(colours.RIGHT, "estimate", 2)
_INTERVAL = Key("#93bde0", "95% interval", 1)
_SHARE = f"{colours.RIGHT}66"
_OUTCOMES: dict[object, str] = {True: "right", False: "wrong", None: "not graded"}
_NAMING_FIELDS = ("text", "label", "description", "value", "name", "id")


def group_label(by: str | None, value: str) -> str:
    """A group as the name of a row, where "true" alone would say nothing."""
    if by and value in ("true", "false"):
        value = terms.group(Group(by, value))
    return printable(shorten(value, 50))


def row_margins(rows: Sequence[str]) -> tuple[float, float, float, float]:
    return 25 + CHARACTER * max(map(len, rows)), 5, 25, 50


def answers_scene(traces: GraphTraces, by: str | None) -> Scene:
    """A row for each group, divided by the answers of its rollouts."""
    answers, ends = answer_nodes(traces, traces.members(None), _MOST_ANSWERS)
    groups = traces.values(by).fillna(NO_ANSWER).to_numpy() if by else np.full(len(ends), "all")
    marks = np.array([_OUTCOMES[plain(each)] for each in traces.rollouts["correct"]])
    ordinals = traces.rollouts["ordinal"].to_numpy()
    names = sorted(set(groups), key=natural_order)
    bars = []
    for row, name in enumerate(names):
        own = groups == name
        among = f", among {terms.group(Group(by, name))}" if by else ""
        start = 0.0
        # Where the input gives the grades, rollouts with one answer can differ in them.
        for (at, answer), (correct, mark) in product(enumerate(answers["text"]), _OUTCOMES.items()):
            chosen = own & (ends == at) & (marks == mark)
            if not chosen.any():
                continue
            share = chosen.sum() / own.sum()
            text = printable(shorten(answer, 90)) + (" ✓" if correct else "")
            bar = Bar(
                start=(start, row),
                end=(start + max(share - 0.002, share / 2), row),
                width=26,
                colour=colours.outcome(correct),
                tip=[f"Answer: {text}", f"{chosen.sum():,} of {counted(own.sum(), 'rollout')}"],
                label=text if CHARACTER * len(text) < 700 * share else "",
                about={"ordinals": ordinals[chosen].tolist(), "title": f"Answer: {text}{among}"},
            )
            bars.append(bar)
            start += share
    rows = [group_label(by, name) for name in names]
    return Scene(
        title=f"Answers by {by}" if by else "Answers",
        height=55 + 36 * len(rows),
        bars=bars,
        axes=(Axis("share of the rollouts", percent=True), Axis("", rows=rows)),
        margins=row_margins(rows),
        legend=[Key(colours.outcome(mark), text) for mark, text in _OUTCOMES.items()],
    )


def shares_scene(title: str, table: pd.DataFrame, by: str | None) -> Scene:
    """A bar for each `group`: its `hits` among its `rollouts`, with the interval from `low` to `high`."""
    rows = []
    bars = []
    dots = []
    for at, row in enumerate(table.to_dict("records")):
        name = group_label(by, row["group"])
        counts = terms.counts(row["hits"], row["rollouts"])
        share = row["hits"] / row["rollouts"]
        bounds = f"95% interval {percent(row['low'])} to {percent(row['high'])}"
        tip = [name, f"{counts}, or {percent(share)}", bounds]
        about = {"group": row["group"]} if row["hits"] else None
        rows.append(f"{shorten(name, 28)}: {counts}")
        bars.append(Bar((0, at), (share, at), 18, _SHARE, tip, about=about))
        bars.append(Bar((row["low"], at), (row["high"], at), 1, colours.EDGE, tip, about=about))
        dots.append(Dot(share, at, 8, colours.RIGHT, tip, about=about))
    highest = min(float(f"{1.15 * table['high'].max():.1g}"), 1)
    left, top, right, _ = row_margins(rows)
    return Scene(
        title=title,
        height=35 + 28 * len(rows),
        width=560,
        dots=dots,
        bars=bars,
        axes=(Axis("", highest if highest < 0.5 else 1, percent=True), Axis("", rows=rows)),
        margins=(left, top, right, 30),
        notes=["Thin lines are 95% intervals."],
    )


def effects_scene(finding: Finding) -> Scene:
    """Each problem's own effect, under the interval over all of them. It is turned as the claim is."""
    effect = finding.effect
    assert effect
    in_points = _is_of_shares(finding)
    scale = 100 if in_points else 1
    first, second = _side_names(finding)
    if finding.is_turned:
        first, second = second, first
        scale = -scale
    whole = scale * effect.value
    low, high = sorted([scale * effect.low, scale * effect.high])
    every = sorted(finding.by_problem.items(), key=lambda each: -scale * each[1])
    picks = np.linspace(0, len(every) - 1, min(len(every), _MOST_PROBLEMS)).astype(int)
    shown = [(every[at][0], scale * every[at][1]) for at in picks]
    dots = [
        Dot(
            own,
            row,
            10,
            colours.agreement(own, whole),
            [name, terms.signed(own)],
            about={"problem": name},
        )
        for row, (name, own) in enumerate(shown, 1)
    ]
    bounds = f"95% interval {terms.signed(low)} to {terms.signed(high)}"
    rows = ["all problems", *(printable(shorten(name, 40)) for name, _ in shown)]
    reach = float(f"{1.15 * max(abs(low), abs(high), *(abs(dot.x) for dot in dots)):.2g}") or 1
    notes = []
    if len(shown) < len(every):
        notes.append(f"These are {len(shown)} of {len(every):,} problems, evenly spaced.")
    return Scene(
        title=printable(f"Each problem's own effect: {first}, less {second}"),
        height=60 + 19 * len(rows),
        dots=[Dot(whole, 0, 12, colours.EDGE, [terms.signed(whole), bounds], square=True), *dots],
        bars=[
            Bar((0, 0), (0, len(shown)), 1, colours.NEUTRAL, ["no difference"]),
            Bar((low, 0), (high, 0), 3, colours.EDGE, [bounds]),
        ],
        axes=(
            Axis("difference, in points" if in_points else "difference", reach, low=-reach),
            Axis("", rows=rows),
        ),
        margins=row_margins(rows),
        legend=[
            Key(colours.EDGE, "95% interval", 3),
            Key(colours.RIGHT, "agrees"),
            Key(colours.WRONG, "goes the other way"),
            Key(colours.NEUTRAL, "no difference"),
        ],
        notes=notes,
    )


def _is_of_shares(finding: Finding) -> bool:
    if finding.outcome:
        return finding.outcome.value is not None
    return finding.feature.measure is Measure.PRESENCE


def _side_names(finding: Finding) -> tuple[str, str]:
    side, other = finding.sides
    if finding.period:
        return "after the change", "before it"
    if side.group and other.group:
        return terms.group(side.group), terms.group(other.group)
    return f"rollouts that {terms.predicate(finding.feature)}", "the others"


def curve_scene(curve: pd.DataFrame, outcome: str, ordinal: int, pivots: Sequence[int]) -> Scene:
    """The rows of `Graph.curve`: what was measured, and the smoothed rate with its interval."""
    dots = [
        Dot(
            row["steps"],
            row["hits"] / row["continuations"],
            min(4 + row["continuations"] ** 0.5, 16),
            colours.WRONG if row["steps"] - 1 in pivots else colours.RIGHT,
            [
                f"{row['hits']:,} of {row['continuations']:,} {outcome}",
                f"after: {shorten(row['text'], 300)}",
            ],
            about={"ordinal": ordinal, "index": max(row["steps"] - 1, 0)},
        )
        for row in curve[curve["continuations"] > 0].to_dict("records")
    ]
    legend = [Key(colours.RIGHT, "measured")]
    if pivots:
        legend.append(Key(colours.WRONG, "just after a pivot"))
    return Scene(
        title=f"Continuations of rollout {ordinal} that {outcome}",
        height=300,
        width=520,
        dots=dots,
        bars=_line_with_interval(curve["steps"], curve["rate"], curve),
        axes=(Axis("steps kept", len(curve) - 1), Axis("", percent=True)),
        legend=[*legend, _ESTIMATE, _INTERVAL],
    )


def _line_with_interval(
    x: "pd.Series[Any]", y: "pd.Series[Any]", bounds: pd.DataFrame
) -> list[Bar]:
    lines = [(y, _ESTIMATE), (bounds["low"], _INTERVAL), (bounds["high"], _INTERVAL)]
    return [
        Bar(start, end, key.width, key.colour, [f"{key.text}: {percent(end[1])}"])
        for values, key in lines
        if values.notna().all()
        for start, end in pairwise(zip(x.tolist(), values.tolist(), strict=True))
    ]


def estimate_scene(steps: pd.DataFrame, outcome: str, base: float) -> Scene:
    """The estimate after each step of `Graph.explain`, against the base rate."""
    dots = [
        Dot(at, value, 7, colours.RIGHT, [f"{percent(value)} after", shorten(text, 300)])
        for at, value, text in steps[["index", "estimate", "text"]].to_numpy().tolist()
    ]
    last = max(dots[-1].x, 1)
    rate = f"base rate, {percent(base)}"
    line = _line_with_interval(steps["index"], steps["estimate"], steps)
    return Scene(
        title=f"The chance that {outcome}, step by step",
        height=280,
        dots=dots,
        bars=[Bar((0, base), (last, base), 1, colours.NEUTRAL, [rate]), *line],
        axes=(Axis("step", last), Axis("", percent=True)),
        legend=[_ESTIMATE, _INTERVAL, Key(colours.NEUTRAL, rate, 1)],
    )


def result_scene(elements: Sequence[Mapping[str, Any]]) -> Scene:
    """The nodes and relationships that a query returned, coloured by their labels."""
    nodes = list({item["_node"]: item for item in elements if "_node" in item}.values())
    kinds = sorted({"".join(node["_labels"]) for node in nodes})
    shown = nodes[:_MOST_NODES]
    dots = []
    for node in shown:
        kind = "".join(node["_labels"])
        names = [node[field] for field in _NAMING_FIELDS if node.get(field) not in (None, "")]
        text = shorten(str(names[0] if names else kind), 400)
        colour = colours.category(kinds.index(kind))
        dots.append(Dot(0, 0, 22, colour, [kind or "Node", text], printable(text), about=node))
    rows = {node["_node"]: at for at, node in enumerate(shown)}
    edges = {
        (rows[item["_source"]], rows[item["_target"]], item["_type"]): item
        for item in elements
        if item.get("_source") in rows and item["_target"] in rows
    }
    links, keys = _result_links(edges)
    notes = []
    if len(shown) < len(nodes):
        notes.append(f"These are the first {len(shown)} of {len(nodes):,} nodes.")
    return replace(
        layout.network("The query's result", dots, links, 960),
        legend=[*(Key(colours.category(at), kind) for at, kind in enumerate(kinds)), *keys],
        notes=notes,
    )


def _result_links(
    edges: Mapping[tuple[int, int, str], Mapping[str, Any]],
) -> tuple[list[Link], list[Key]]:
    """An edge is as wide as its `count`, and dashed if it is a back edge."""
    counts = {
        ends: edge["count"] for ends, edge in edges.items() if isinstance(edge.get("count"), int)
    }
    heaviest = max([1, *counts.values()])
    links = []
    for ends in sorted(edges):
        source, target, kind = ends
        link = Link(source, target, [kind])
        if ends in counts:
            tip = [kind, counted(counts[ends], "time")]
            link = link._replace(tip=tip, width=link_width(max(counts[ends], 0) / heaviest))
        if edges[ends].get("back") is True:
            link = link._replace(colour=colours.BACK_EDGE, dashed=True)
        links.append(link)
    keys = []
    if counts:
        keys.append(Key(colours.EDGE, f"taken {counted(heaviest, 'time')}", link_width(1)))
    if any(link.dashed for link in links):
        keys.append(Key(colours.BACK_EDGE, "back edge: against the usual order", 2, dashed=True))
    return links, keys
