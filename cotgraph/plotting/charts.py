"""The scenes of answers, of an estimate, of a curve, of effects, and of a query's result."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise, product
from typing import Any

import numpy as np
import pandas as pd

from cotgraph.data.arrays import GraphTraces
from cotgraph.data.records import NO_ANSWER
from cotgraph.data.tables import plain
from cotgraph.findings.sentences import group
from cotgraph.plotting import colours, layout
from cotgraph.plotting.flow_tables import answer_nodes
from cotgraph.plotting.scene import CHARACTER, Axis, Bar, Dot, Key, Link, Scene
from cotgraph.text import percent, printable, shorten

_MOST_ANSWERS, _MOST_NODES, _MOST_PROBLEMS = 6, 300, 24
_LINE_KEYS = [Key(colours.RIGHT, "estimate", 2), Key("#93bde0", "95% interval", 1)]
_OUTCOMES: dict[object, str] = {True: "right", False: "wrong", None: "not graded"}


def answers_scene(traces: GraphTraces, by: str | None) -> Scene:
    """A row for each group, divided by the answers of its rollouts."""
    answers, ends = answer_nodes(traces, traces.members(None), _MOST_ANSWERS)
    groups = traces.values(by).fillna(NO_ANSWER).to_numpy() if by else np.full(len(ends), "all")
    marks = np.array([_OUTCOMES[plain(each)] for each in traces.rollouts["correct"]])
    names, bars, ordinals = sorted(set(groups)), [], traces.rollouts["ordinal"].to_numpy()
    for row, name in enumerate(names):
        own, start = groups == name, 0.0
        # Where the input gives the grades, rollouts with one answer can differ in them.
        for (at, answer), (correct, mark) in product(enumerate(answers["text"]), _OUTCOMES.items()):
            if share := (chosen := own & (ends == at) & (marks == mark)).sum() / own.sum():
                text = printable(shorten(answer, 90)) + " ✓" * (correct is True)
                tip = [f"Answer: {text}", f"{chosen.sum():,} of {own.sum():,} rollouts"]
                label = text if CHARACTER * len(text) < 700 * share else ""
                about = {
                    "ordinals": ordinals[chosen].tolist(),
                    "title": f"{tip[0]}{f', among {group(by, name)}' if by else ''}",
                }
                ends_at = (start + max(share - 0.002, share / 2), row)
                colour = colours.outcome(correct)
                bars.append(Bar((start, row), ends_at, 26, colour, tip, label, about))
                start += share
    rows = [
        printable(shorten(group(by, name) if by and name in ("true", "false") else name, 50))
        for name in names
    ]
    return Scene(
        title=f"Answers by {by}" if by else "Answers",
        height=55 + 36 * len(rows),
        bars=bars,
        axes=(Axis("share of the rollouts", percent=True), Axis("", rows=rows)),
        margins=(25 + CHARACTER * max(map(len, rows)), 5, 25, 50),
        legend=[Key(colours.outcome(mark), text) for mark, text in _OUTCOMES.items()],
    )


def effects_scene(finding: Mapping[str, Any], by: str) -> Scene:
    """Each problem's own effect for a row of `Study.compare`, under the interval over all of them."""
    scale = 100 if finding["measure"] == "presence" else 1
    every = sorted(finding["by_problem"].items(), key=lambda each: -each[1])
    shown = [
        every[at]
        for at in np.linspace(0, len(every) - 1, min(len(every), _MOST_PROBLEMS)).astype(int)
    ]
    low, effect, high = (scale * finding[name] for name in ("low", "effect", "high"))
    dots = [
        Dot(
            scale * own,
            row,
            10,
            colours.RIGHT if own * effect > 0 else colours.WRONG if own else colours.NEUTRAL,
            [name, f"{scale * own:+.3g}"],
            about={"problem": name},
        )
        for row, (name, own) in enumerate(shown, 1)
    ]
    rows = ["all problems", *(printable(shorten(name, 40)) for name, _ in shown)]
    reach = float(f"{1.15 * max(abs(low), abs(high), *(abs(dot.x) for dot in dots)):.2g}")
    unit = {"presence": "points", "rate": "times in 100 steps", "mean": "the mean"}[
        finding["measure"]
    ]
    return Scene(
        title=f"{finding['text']}: {group(by, finding['group'])}, less the others",
        height=60 + 19 * len(rows),
        dots=[
            Dot(
                effect,
                0,
                12,
                colours.EDGE,
                [f"{effect:+.3g}", f"{low:+.3g} to {high:+.3g}"],
                square=True,
            ),
            *dots,
        ],
        bars=[
            Bar((0, 0), (0, len(shown)), 1, colours.NEUTRAL, ["no difference"]),
            Bar((low, 0), (high, 0), 3, colours.EDGE, ["95% interval"]),
        ],
        axes=(Axis(f"difference, in {unit}", reach, low=-reach), Axis("", rows=rows)),
        margins=(25 + CHARACTER * max(map(len, rows)), 5, 25, 50),
        legend=[
            Key(colours.EDGE, "95% interval", 3),
            Key(colours.RIGHT, "agrees"),
            Key(colours.WRONG, "goes the other way"),
            Key(colours.NEUTRAL, "no difference"),
        ],
        notes=[f"These are {len(shown)} of {len(every):,} problems, evenly spaced."]
        * (len(shown) < len(every)),
    )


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
    return Scene(
        title=f"Continuations of rollout {ordinal} that {outcome}",
        height=300,
        width=520,
        dots=dots,
        bars=_line_with_interval(curve["steps"], curve["rate"], curve),
        axes=(Axis("steps kept", len(curve) - 1), Axis("", percent=True)),
        legend=[
            Key(colours.RIGHT, "measured"),
            *[Key(colours.WRONG, "just after a pivot")] * bool(pivots),
            *_LINE_KEYS,
        ],
    )


def _line_with_interval(
    x: "pd.Series[Any]", y: "pd.Series[Any]", bounds: pd.DataFrame
) -> list[Bar]:
    lines = [(y, 2, _LINE_KEYS[0]), *((bounds[end], 1, _LINE_KEYS[1]) for end in ("low", "high"))]
    return [
        Bar(a, b, width, key.colour, [f"{key.text}: {percent(b[1])}"])
        for values, width, key in lines
        if values.notna().all()
        for a, b in pairwise(zip(x.tolist(), values.tolist(), strict=True))
    ]


def estimate_scene(steps: pd.DataFrame, outcome: str, base: float) -> Scene:
    """The estimate after each step of `Graph.explain`, against the base rate."""
    dots = [
        Dot(at, value, 7, colours.RIGHT, [f"{percent(value)} after", shorten(text, 300)])
        for at, value, text in steps[["index", "estimate", "text"]].to_numpy().tolist()
    ]
    last, rate = max(dots[-1].x, 1), f"base rate, {percent(base)}"
    line = _line_with_interval(steps["index"], steps["estimate"], steps)
    return Scene(
        title=f"The chance that {outcome}, step by step",
        height=280,
        dots=dots,
        bars=[Bar((0, base), (last, base), 1, colours.NEUTRAL, [rate]), *line],
        axes=(Axis("step", last), Axis("", percent=True)),
        legend=[*_LINE_KEYS, Key(colours.NEUTRAL, rate, 1)],
    )


def result_scene(elements: Sequence[Mapping[str, Any]]) -> Scene:
    """The nodes and relationships that a query returned, coloured by their labels."""
    every = list({item["_node"]: item for item in elements if "_node" in item}.values())
    kinds, row = sorted({"".join(node["_labels"]) for node in every}), {}
    dots: list[Dot] = []
    for node in every[:_MOST_NODES]:
        kind, row[node["_node"]] = "".join(node["_labels"]), len(dots)
        named = (
            node[name]
            for name in ("text", "label", "description", "value", "name", "id")
            if node.get(name) not in (None, "")
        )
        text, colour = shorten(str(next(named, kind)), 400), colours.category(kinds.index(kind))
        dots.append(Dot(0, 0, 22, colour, [kind or "Node", text], printable(text), about=node))
    edges = {
        (row[item["_source"]], row[item["_target"]], (item["_type"],))
        for item in elements
        if item.get("_source") in row and item["_target"] in row
    }
    return replace(
        layout.network("The query's result", dots, [Link(*edge) for edge in sorted(edges)], 960),
        legend=[Key(colours.category(at), kind) for at, kind in enumerate(kinds)],
        notes=[f"These are the first {len(dots)} of {len(every):,} nodes."]
        * (len(dots) < len(every)),
    )
