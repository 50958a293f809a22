"""Which differences are of substance, which say the same, and which come first."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from cotgraph.data.arrays import Bools, Floats, GraphTraces, Ints
from cotgraph.findings.idea_inputs import IdeaInputs
from cotgraph.findings.ideas import RADII
from cotgraph.findings.items import Items
from cotgraph.ingest.language.content import has_content, has_formula
from cotgraph.ingest.language.expressions import expressions

_MOST_LEADERS, _MOST_FOLDED = 40, 600
_SHARED_STEPS, _SAME_ROLLOUTS = 0.3, 0.9
_WEIGHTS = {"theme": 0.4, "strategy": 0.6, "role": 0.5, "leaning": 1.2, "tag": 1.5, "length": 0.6}
_TRANSITION, _NO_RESULT = 0.4, 0.7


def ranked(
    table: pd.DataFrame, items: Items, traces: GraphTraces, material: IdeaInputs | None
) -> pd.DataFrame:
    """The rows with their `kind` and `same_as`, in order. The first ones are those of `items`."""
    table = table.assign(same_as=None)
    table["kind"] = _kinds(table, traces, material)
    table["size"] = _sizes(table, material)
    order = ["significant", "substance", "size"]
    table["substance"] = (table["kind"] == "substance") & ~table["length_explains"]
    table = table.sort_values(order, ascending=False, kind="stable")
    leading = table["significant"] & table["substance"]
    _fold(table, table.index[leading][:_MOST_FOLDED].tolist(), items, traces, material)
    leading &= table["same_as"].isna()
    # The groups take turns, so that the first rows show what each does in place of the other's way.
    favours = table["group"].where(table["effect"] > 0, "")[leading]
    turn = (table["size"][leading] * 0.85 ** favours.groupby(favours).cumcount()).reindex(
        table.index
    )
    table = table.assign(turn=turn.fillna(-1)).sort_values("turn", ascending=False, kind="stable")
    if material:
        for at in table.index[(table["level"] == "idea") & (table["turn"] >= 0)][:_MOST_LEADERS]:
            table.loc[at, "text"] = material.name(material.ideas.row(int(table["item"][at])))
    return table


def _kinds(table: pd.DataFrame, traces: GraphTraces, material: IdeaInputs | None) -> list[str]:
    judge = _Judge(table, traces, material)
    kinds = []
    for row in table.to_dict("records"):
        level = row["level"].removesuffix("_transition")
        if isinstance(row.get("kind"), str):
            kinds.append(row["kind"])
        else:
            ends = {judge.kind(level, end, row["effect"]) for end in row["item"].split(" > ")}
            kinds.append(next(each for each in ("answer", "wording", "substance") if each in ends))
    return kinds


class _Judge:
    """Tells whether a node or an idea states an answer, is wording, or is of substance."""

    def __init__(
        self, table: pd.DataFrame, traces: GraphTraces, material: IdeaInputs | None
    ) -> None:
        self.material, self.roles = material, traces.clusters["role"].tolist()
        self.texts = traces.clusters["text"].tolist()
        answers = (traces.clusters["role"] == "answer").to_numpy()[traces.paths.items]
        self.of_theme = pd.Series(answers).groupby(traces.labels("theme").items).mean()
        ideas = table[table["level"] == "idea"]
        self.effects = dict(zip(ideas["item"].astype(int), ideas["effect"], strict=True))
        if material:
            self.number = {text: at for at, text in enumerate(material.steps.texts)}
            self.widest = _widest(material, list(self.effects))
            written = ideas[ideas["item"].astype(int) % 10 >= len(RADII)]
            self.of_expression = dict(zip(written["text"], written["effect"], strict=True))

    def kind(self, level: str, item: str, effect: float) -> str:
        if level in ("role", "strategy", "theme"):
            theme = level == "theme" and self.of_theme.get(int(item), 0) > 0.8
            return "answer" if theme or (level, item) == ("role", "answer") else "substance"
        if level == "cluster" and self.roles[int(item)] in ("answer", "restatement"):
            return "answer" if self.roles[int(item)] == "answer" else "wording"
        if not self.material:
            return "substance" if has_content(self.texts[int(item)]) else "wording"
        ideas = self.material.ideas
        if level == "idea" and int(item) % 10 >= len(RADII):
            return "substance"
        own = (
            ideas.names[ideas.row(int(item))]
            if level == "idea"
            else self.number[self.texts[int(item)]]
        )
        if ideas.states_answer[own] or not ideas.has_content[own]:
            return "answer" if ideas.states_answer[own] else "wording"
        # The other group says the same in other words if it writes the same expressions, or if the
        # widest idea around the text hardly differs.
        written = [
            self.of_expression.get(each, np.nan)
            for each in expressions(self.material.steps.texts[own])
        ]
        wider = [each for each in written if not np.isnan(each)] or [
            self.effects.get(self.widest[own], effect)
        ]
        return (
            "substance"
            if np.min(np.sign(effect) * np.array(wider[-2:])) >= abs(effect) / 2
            else "wording"
        )


def _widest(material: IdeaInputs, tested: list[int]) -> Ints:
    """For each text, the tested idea with the most texts that holds it, or -1."""
    ideas, widest = material.ideas, np.full(len(material.steps.texts), -1)
    rows = np.flatnonzero(np.isin(ideas.ids, tested) & ~ideas.is_expression)
    for row in rows[np.argsort(ideas.members.lengths[rows], kind="stable")]:
        widest[ideas.members[row]] = ideas.ids[row]
    return widest


def _sizes(table: pd.DataFrame, material: IdeaInputs | None) -> Floats:
    """The least that each difference is likely to be, on one scale, times how much its kind tells."""
    surely = np.where(
        table["significant"],
        np.minimum(table["low"].abs(), table["high"].abs()),
        table["effect"].abs() / 100,
    )
    spread = table.get("spread", np.nan)
    surely = np.where(table["measure"] == "presence", surely, 0.5 * np.tanh(surely / spread))
    weights = table["level"].map(_WEIGHTS).fillna(1).to_numpy(copy=True)
    weights[table["level"].str.endswith("_transition") & (table["level"] != "tool_transition")] = (
        _TRANSITION
    )
    said = table["level"].isin(["cluster", "idea"]).to_numpy() & bool(material)
    weights[said] = [1 if has_formula(text) else _NO_RESULT for text in table["text"][said]]
    # An expression is exact, where a cluster of formulas may be a way of setting them out.
    weights[said] *= np.where(
        (table["level"][said] == "idea") & (table["item"][said].astype(int) % 10 >= len(RADII)),
        1.3,
        1,
    )
    return np.asarray(np.nan_to_num(surely * weights).round(9))


def _fold(
    table: pd.DataFrame,
    rows: list[int],
    items: Items,
    traces: GraphTraces,
    material: IdeaInputs | None,
) -> None:
    """Mark each row that marks the same steps, or nearly the same rollouts, as an earlier one."""
    through = pd.Series(items.rollouts).groupby(items.rows).indices
    wordings = material.wordings if material else traces.paths
    leaders: list[tuple[dict[Any, Any], Bools, Bools | None]] = []
    for at in rows:
        row = table.loc[at].to_dict()
        passes = np.zeros(len(traces.paths), bool)
        passes[items.rollouts[through.get(at, [])]] = True
        steps = None
        if row["level"] == "cluster":
            steps = traces.paths.items == int(row["item"])
        elif row["level"] == "idea" and material:
            steps = np.isin(
                wordings.items,
                material.ideas.members[material.ideas.row(int(row["item"]))],
                kind="table",
            )
        whole_group = (
            max(value for name, value in row.items() if str(name).startswith("rate_")) > 0.85
        )
        for first, its_rollouts, its_steps in leaders:
            same = row["level"].removesuffix("_transition") == first["level"] and first[
                "item"
            ] in row["item"].split(" > ")
            if (row["group"], row["effect"] > 0) != (first["group"], first["effect"] > 0):
                continue
            if steps is not None and its_steps is not None and not _both_written(row, first):
                same |= np.count_nonzero(steps & its_steps) >= _SHARED_STEPS * min(
                    np.count_nonzero(steps), np.count_nonzero(its_steps)
                )
            if passes.any() and not whole_group:
                same |= (passes & its_rollouts).sum() >= _SAME_ROLLOUTS * (
                    passes | its_rollouts
                ).sum()
            if same:
                table.loc[at, "same_as"] = f"{first['level']} {first['item']}"
                break
        else:
            if len(leaders) < _MOST_LEADERS:
                leaders.append((row, passes, steps))


def _both_written(first: Mapping[Any, Any], second: Mapping[Any, Any]) -> bool:
    """Two expressions often stand in one step, and still are two things unless one holds the other."""
    written = all(
        row["level"] == "idea" and int(row["item"]) % 10 >= len(RADII) for row in (first, second)
    )
    return written and first["text"] not in second["text"] and second["text"] not in first["text"]
