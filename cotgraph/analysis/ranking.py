"""Which differences are of substance, which say the same, and which come first."""

import numpy as np
import pandas as pd

from cotgraph.analysis.items import Items
from cotgraph.analysis.why import Material
from cotgraph.data.arrays import Bools, Floats, Traces
from cotgraph.ingest.language.content import has_content, has_formula

_MOST_LEADERS, _MOST_FOLDED = 40, 600
_SHARED_STEPS, _SAME_ROLLOUTS = 0.3, 0.9
_WEIGHTS = {"theme": 0.5, "role": 0.6, "leaning": 1.2, "tag": 1.5, "length": 0.6}
_TRANSITION, _NO_RESULT = 0.4, 0.7


def ranked(
    table: pd.DataFrame, items: Items, traces: Traces, material: Material | None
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


def _kinds(table: pd.DataFrame, traces: Traces, material: Material | None) -> list[str]:
    answers = (traces.clusters["role"] == "answer").to_numpy()
    empty = (traces.clusters["role"] == "restatement").to_numpy()
    rows = {(row["level"], row["item"]): row for row in table[::-1].to_dict("records")}
    of_theme = pd.Series(answers[traces.paths.items]).groupby(traces.labels("theme").items).mean()
    if material:
        text_of = dict(zip(material.steps.texts, range(len(material.steps.texts)), strict=True))
        widest = _widest(material, table)

    def kind(level: str, item: str, text: str, effect: float) -> str:
        if level in ("role", "strategy", "theme"):
            states = (
                item == "answer"
                if level == "role"
                else level == "theme" and of_theme.get(int(item), 0) > 0.8
            )
            return "answer" if states else "substance"
        own = text_of[text] if material else 0
        if (level == "cluster" and answers[int(item)]) or (
            material and material.ideas.states_answer[own]
        ):
            return "answer"
        if (level == "cluster" and empty[int(item)]) or not (
            material.ideas.has_content[own] if material else has_content(text)
        ):
            return "wording"
        # The other group says the same in other words, if the widest idea around it hardly differs.
        wide = rows.get(("idea", widest.get(own, ""))) if material else None
        return (
            "wording"
            if wide and not wide["effect"] * np.sign(effect) >= abs(effect) / 2
            else "substance"
        )

    kinds = []
    for row in table.to_dict("records"):
        level = row["level"].removesuffix("_transition")
        if isinstance(row.get("kind"), str):
            kinds.append(row["kind"])
        elif level == row["level"]:
            kinds.append(kind(level, row["item"], row["text"], row["effect"]))
        else:
            ends = [rows.get((level, end)) for end in row["item"].split(" > ")]
            both = {
                kind(level, end["item"], end["text"], row["effect"]) if end else "wording"
                for end in ends
            }
            kinds.append(next(each for each in ("answer", "wording", "substance") if each in both))
    return kinds


def _widest(material: Material, table: pd.DataFrame) -> dict[int, str]:
    """For each text, the tested idea with the most texts that holds it."""
    ideas, widest = material.ideas, np.full(len(material.steps.texts), -1)
    tested = np.flatnonzero(np.isin(ideas.ids, table["item"][table["level"] == "idea"].astype(int)))
    for row in tested[np.argsort(ideas.members.lengths[tested], kind="stable")]:
        widest[ideas.members[row]] = ideas.ids[row]
    return {text: str(idea) for text, idea in enumerate(widest.tolist()) if idea >= 0}


def _sizes(table: pd.DataFrame, material: Material | None) -> Floats:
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
    return np.nan_to_num(surely * weights).round(9)


def _fold(
    table: pd.DataFrame, rows: list[int], items: Items, traces: Traces, material: Material | None
) -> None:
    """Mark each row that marks the same steps, or nearly the same rollouts, as an earlier one."""
    through = pd.Series(items.rollouts).groupby(items.rows).indices
    wordings = material.wordings if material else traces.paths
    leaders: list[tuple[dict[str, object], Bools, Bools | None]] = []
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
        whole_group = max(value for name, value in row.items() if name.startswith("rate_")) > 0.85
        for first, its_rollouts, its_steps in leaders:
            same = row["level"].removesuffix("_transition") == first["level"] and first[
                "item"
            ] in row["item"].split(" > ")
            if (row["group"], row["effect"] > 0) != (first["group"], first["effect"] > 0):  # type: ignore[operator]
                continue
            if steps is not None and its_steps is not None:
                same |= (steps & its_steps).sum() >= _SHARED_STEPS * min(
                    steps.sum(), its_steps.sum()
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
