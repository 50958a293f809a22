"""Whether saying an idea changes the outcome, by continuations from just before and after it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from cotgraph.data.arrays import Floats, Steps
from cotgraph.findings import sentences
from cotgraph.findings.idea_inputs import IdeaInputs
from cotgraph.stats.intervals import ALPHA

FEWEST_ROLLOUTS = 3


class Effect(NamedTuple):
    before: float
    after: float
    effect: float
    low: float
    high: float
    rollouts: int
    said_anyway: float = 0
    """The share of the continuations from before the step that say the idea all the same."""


def around(steps: Steps, ordinal: int, index: int) -> tuple[int, int]:
    """Where the prefixes end that stop just before a step, and just after it."""
    ends = steps.ends[ordinal]
    return int(ends[index - 1]) if index else 0, int(ends[index])


def causal_effect(hits: Floats, sizes: Floats) -> Effect:
    """Each array has a row for each rollout, with its counts before and after. The rollout is the unit."""
    hits, sizes = (each[(sizes > 0).all(axis=1)] for each in (hits, sizes))
    if (count := len(hits)) < FEWEST_ROLLOUTS:
        return Effect(np.nan, np.nan, np.nan, np.nan, np.nan, count)
    rates = hits / sizes
    jumps = rates[:, 1] - rates[:, 0]
    # A few rollouts can agree by chance, so the error is at least that of the draws themselves.
    usual = (hits.sum(axis=0) + 1) / (sizes.sum(axis=0) + 2)
    smoothed = (hits + usual) / (sizes + 1)
    of_draws = (
        stats.norm.isf(ALPHA / 2) * np.sqrt((smoothed * (1 - smoothed) / sizes).sum()) / count
    )
    reach = max(of_draws, stats.t.isf(ALPHA / 2, count - 1) * jumps.std(ddof=1) / np.sqrt(count))
    effect = float(jumps.mean())
    before, after = rates.mean(axis=0).tolist()
    return Effect(before, after, effect, max(effect - reach, -1), min(effect + reach, 1), count)


def verdict(cause: Effect, association: float) -> str:
    """`confirmed` if surely of the association's sign, `refuted` if surely under a third of its size.

    The two sides differ only in the continuations that do not say the idea anyway.
    """
    low, high = sorted([np.sign(association) * cause.low, np.sign(association) * cause.high])
    least = abs(association) * (1 - cause.said_anyway) / 3
    return "confirmed" if low > 0 else "refuted" if high < least and least >= 0.02 else "open"


def verdict_sentence(cause: Effect, said: str) -> str:
    if np.isnan(cause.effect):
        return f"Fewer than {FEWEST_ROLLOUTS} rollouts have graded continuations on both sides."
    return (
        f"Resampled in {cause.rollouts} rollouts, {cause.after:.0%} of the continuations from just after "
        f"the step {said}, against {cause.before:.0%} from just before it: "
        f"a {'fall' if cause.effect < 0 else 'rise'} of "
        f"{sentences.interval(cause.effect, cause.low, cause.high)}. From before it, "
        f"{cause.said_anyway:.0%} say the like "
        f"anyway{', so the choice is made earlier' * (cause.said_anyway > 0.8)}."
    )


def measured(
    material: IdeaInputs, idea: int, outcome: str, prefixes: Sequence[Mapping[str, Any]]
) -> Effect:
    """An idea's effect on an outcome such as `correct = true`, from the prefixes that `confirm` stored."""
    name, _, value = outcome.partition(" = ")
    steps = material.ideas.steps(material.ideas.row(idea), material.steps.wordings, closing=False)
    drawn = {
        (row["ordinal"], row["model"], row["end"]): row
        for row in prefixes
        if row["drawn"] == "confirm"
    }
    counts, anyway = [], np.zeros(2)
    for ordinal, model in dict.fromkeys(key[:2] for key in drawn):
        ends = (
            around(material.steps, ordinal, steps[ordinal][0]) if len(steps[ordinal]) else (-1, -1)
        )
        if all(pair := [drawn.get((ordinal, model, end)) for end in ends]):
            counts.append([_counts(row, name, value) for row in pair if row])
            anyway += [(pair[0] or {}).get(each) or 0 for each in ("said_anyway", "continuations")]
    found = causal_effect(*np.array(counts, float).reshape(-1, 2, 2).transpose(2, 0, 1))
    return found._replace(said_anyway=float(anyway[0] / max(anyway[1], 1)))


def with_verdicts(
    findings: pd.DataFrame,
    prefixes: Sequence[Mapping[str, Any]],
    material: Callable[[], IdeaInputs],
) -> pd.DataFrame:
    """The rows of `why`, each marked as confirmed, refuted or open."""
    findings["cause"] = "open"
    if not any(row["drawn"] == "confirm" for row in prefixes):
        return findings
    for at, row in zip(findings.index, findings.to_dict("records"), strict=True):
        name, _, value = row["outcome"].partition(" = ")
        if pd.notna(row["idea"]) and name in ("correct", "answer"):
            cause = measured(material(), row["idea"], row["outcome"], prefixes)
            if cause.rollouts >= FEWEST_ROLLOUTS:
                findings.loc[at, "cause"] = found = verdict(cause, row["effect"])
                said = verdict_sentence(cause, sentences.outcome(name, value))
                findings.loc[at, "finding"] = f"{row['finding']} {said} As a cause, it is {found}."
    return findings


def _counts(prefix: Mapping[str, Any], name: str, value: str) -> tuple[float, int]:
    if name == "correct":
        return (prefix.get("p_correct") or 0) * prefix["graded"], prefix["graded"]
    answers = dict(zip(prefix["answers"], prefix["answer_counts"], strict=True))
    return answers.get(value, 0), sum(answers.values())
