"""How groups differ across the problems of a study, and which problems are worth opening."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from cotgraph.data.arrays import Floats, Ints, Traces
from cotgraph.findings.behaviours import behaviours
from cotgraph.findings.compare import tested_groups
from cotgraph.findings.contrasts import ENOUGH_PROBLEMS, behaviour_rows
from cotgraph.findings.strata import OUTCOMES, Strata
from cotgraph.progress import note
from cotgraph.stats.exact import q_values, significant

COLUMNS = [
    *("group", "effect", "low", "high", "q", "significant", "problems", "problems_agreeing"),
    "problems_opposed",
    *("matters", "kind", "measure", "same_as", "finding", "by_problem", "examples"),
]
_ALIKE = 0.7


def compare_study(
    traces: Traces, by: str, *, pool: bool, within: str | Sequence[str] | None
) -> pd.DataFrame:
    groups, tested, notes = tested_groups(traces, by)
    strata = Strata.around(traces, groups, pool=pool, within=within)
    for text in [*strata.notes(by), *notes]:
        note(text)
    table = behaviour_rows(behaviours(traces, by), groups, tested, strata, general=True)
    rates = [f"rate_{name}" for name in groups.values]
    if table.empty or (table := table[table["p"].notna()].reset_index(drop=True)).empty:
        return pd.DataFrame(columns=["level", "item", "text", *rates, *COLUMNS]).astype(
            {"significant": bool}
        )
    table["q"] = q_values(np.minimum(table["p"].to_numpy() / _weights(table), 1))
    few, agreeing = table["problems"] < ENOUGH_PROBLEMS, table["problems_agreeing"]
    table["significant"] = significant(*table[["q", "low", "high"]].to_numpy().T)
    table["significant"] &= ~few | (agreeing >= np.ceil(0.8 * table["problems"]))
    counts = table[["problems", "problems_agreeing", "problems_opposed"]].to_numpy().tolist()
    table["finding"] += [_breadth(*each) for each in counts]
    names = traces.rollouts["problem"].groupby(strata.problems).first()
    table["by_problem"] = pd.Series(
        [pd.Series(own, names).dropna().to_dict() for own in table["of_problems"]]
    )
    places = traces.rollouts[["graph", "ordinal"]].to_numpy()
    table["examples"] = [places[rows].tolist() for rows in table["examples"]]
    excess = _excess(
        np.column_stack(table["values"].tolist()),
        strata.codes,
        tested if by not in OUTCOMES else 0 * tested,
    )
    table["matters"] = _matters(table, excess, traces, strata.codes, tested, by)
    table = _ranked(table, excess)
    return table[["level", "item", "text", *rates, *COLUMNS]].reset_index(drop=True)


def _breadth(problems: int, agreeing: int, opposed: int) -> str:
    text = f". It holds in {agreeing:,} of {problems:,} problem{'s' * (problems > 1)}"
    if agreeing < problems:
        text += f", and the reverse in {opposed or 'none'}"
    return text + (". That is too few for a general claim." if problems < ENOUGH_PROBLEMS else ".")


def _weights(table: pd.DataFrame) -> Floats:
    """Accuracy and the user's own tags are what a study is for, so half of the error rate is theirs."""
    asked = (table["level"].eq("tag") | table["item"].eq("correct")).to_numpy()
    sizes = np.where(asked, asked.sum(), (~asked).sum())
    return np.asarray(len(asked) / len(set(asked)) / sizes)


def _excess(values: Floats, strata: Ints, groups: Ints) -> Floats:
    """Each value less the mean of its stratum and group; or of its group, where those are single."""
    table = pd.DataFrame(values)
    cells = table.groupby([strata, groups])
    usual = cells if cells.ngroups < len(table) / 1.5 else table.groupby(groups)
    return np.asarray((table - usual.transform("mean")).fillna(0))


def _matters(
    table: pd.DataFrame, excess: Floats, traces: Traces, strata: Ints, groups: Ints, by: str
) -> Floats:
    """The points of accuracy that go with each difference, by how the two vary together within groups."""
    right = traces.rollouts["correct"].to_numpy(float, na_value=np.nan)
    if by in OUTCOMES or np.isnan(right).all():
        return np.full(len(table), np.nan)
    outcome = _excess(right[:, None], strata, groups)[:, 0]
    squares = (excess**2).sum(axis=0) + 1e-12
    slope = outcome @ excess / squares
    error = np.sqrt((outcome**2).mean() / squares)
    return np.asarray(np.where(np.abs(slope) > 2 * error, slope, 0) * table["effect"])


def _ranked(table: pd.DataFrame, excess: Floats) -> pd.DataFrame:
    """Accuracy first, then what matters most to it. A row that says what an earlier one does is folded."""
    surely = np.minimum(table["low"].abs(), table["high"].abs()) / table["spread"]
    # A transition is harder to picture than what it leads to, and mostly follows from that.
    weight = np.where(table["level"].isin(["role_transition", "strategy_transition"]), 0.4, 1)
    keys = {
        "significant": table["significant"],
        "accuracy": table["item"].eq("correct")
        & (table.groupby("item")["q"].rank(method="first") <= 2),
        "substance": table["kind"] == "substance",
        "matters": (weight * table["matters"].abs().fillna(0)).round(2),
        "size": weight * surely,
    }
    table = table.loc[
        pd.DataFrame(keys).sort_values(list(keys), ascending=False, kind="stable").index
    ]
    table["same_as"] = None
    leaders: list[int] = []
    lengths = np.linalg.norm(excess, axis=0) + 1e-12
    for at in table.index[table["significant"] & (table["level"] != "accuracy")]:
        own = table.loc[at]
        for leader in leaders:
            first = table.loc[leader]
            together = excess[:, at] @ excess[:, leader] / (lengths[at] * lengths[leader])
            same_item = (own["level"], own["item"]) == (first["level"], first["item"])
            part = (
                own["level"] == f"{first['level']}_transition"
                and own["level"] != "tool_transition"
                and first["item"] in own["item"].split(" > ")
            )
            alike = (
                own["group"] == first["group"]
                and together * np.sign(own["effect"] * first["effect"]) > _ALIKE
            )
            if same_item or part or alike:
                table.loc[at, "same_as"] = f"{first['level']} {first['item']}"
                break
        else:
            leaders.append(at)
    return table.sort_values(
        "same_as", key=lambda each: each.notna() | ~table["significant"], kind="stable"
    )


def rank_problems(traces: Traces, findings: Mapping[str, str | None]) -> pd.DataFrame:
    """A row for each graph. Mixed outcomes, models that disagree and changes of mind raise its interest."""
    rollouts = traces.rollouts.assign(
        right=traces.rollouts["correct"].astype(float), changed=traces.rollouts["changes"] > 0
    )
    table = rollouts.groupby("graph", sort=False).agg(
        rollouts=("ordinal", "size"),
        graded=("right", "count"),
        accuracy=("right", "mean"),
        answers=("answer", "nunique"),
        changed=("changed", "mean"),
    )
    of_models = rollouts.groupby(["graph", "model"])["right"].mean().groupby("graph")
    table["model_gap"] = (of_models.max() - of_models.min()).where(of_models.count() > 1)
    table["finding"] = pd.Series(findings, dtype=object)
    mixed = 4 * table["accuracy"] * (1 - table["accuracy"])
    parts = [mixed, table["model_gap"], table["changed"], table["finding"].notna()]
    table["interest"] = sum(part.astype(float).fillna(0) for part in parts) / len(parts)
    return table.sort_values("interest", ascending=False, kind="stable").reset_index()
