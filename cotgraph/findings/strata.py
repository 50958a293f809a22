"""Groups, and the strata within which they are compared.

Models differ in style as well as in accuracy, so across models any turn of phrase predicts the
outcome. Every test is therefore taken among rollouts of one problem, one model and one prompt.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from cotgraph.data.arrays import Bools, Ints, Traces
from cotgraph.errors import InputError
from cotgraph.ingest.language import poses_problem, same_problem
from cotgraph.interface import option
from cotgraph.text import some

OUTCOMES = ("correct", "answer", "truncated", "finish_reason")
MOST_VALUES = 200
_MOST_PROMPTS = 300


@dataclass(frozen=True)
class Grouping:
    """The values of one property, and each rollout's: its index, or -1 where it has none."""

    name: str
    values: list[str]
    codes: Ints

    @classmethod
    def by(cls, traces: Traces, name: str) -> "Grouping":
        if name == "correct" and name not in traces.properties:
            raise InputError(
                f"No rollout is graded. Ingest with {option('expected')}, or use the property answer."
            )
        codes, values = pd.factorize(traces.values(name), sort=True)
        if len(values) > MOST_VALUES and name != "answer":
            raise InputError(
                f"{name} has {len(values):,} values; a property that defines groups has at most "
                f"{MOST_VALUES}."
            )
        return cls(name, list(values), codes.astype(np.int64))

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.values))


@dataclass(frozen=True)
class Strata:
    codes: Ints
    problems: Ints
    held: dict[str, Ints]
    """The properties that the strata hold fixed, with each rollout's value as a number."""
    confounded: list[str]
    """Those that alone settle which group a rollout is in."""

    @classmethod
    def around(
        cls,
        traces: Traces,
        groups: Grouping,
        *,
        pool: bool,
        outcome: bool = False,
        within: str | Sequence[str] | None = None,
    ) -> "Strata":
        """`outcome` says that the groups are what is to be explained, whatever their name."""
        own_names = [within] if isinstance(within, str) else list(within or ())
        if groups.name in own_names:
            raise InputError(
                f"{option('within')} cannot hold {groups.name} fixed, as that is tested."
            )
        problems = _problems(traces, groups)
        codes, held, confounded = np.zeros(len(problems), np.int64), {}, []
        for name in dict.fromkeys(["problem", *own_names, *(() if pool else ("model", "prompt"))]):
            column = traces.column(name) if name in own_names else traces.rollouts.get(name)
            own = problems if name == "problem" else pd.factorize(column, use_na_sentinel=False)[0]  # type: ignore[arg-type]
            finer = pd.factorize(codes * (own.max() + 1) + own)[0]
            grouped = groups.codes >= 0
            if name == groups.name or len(np.unique(finer[grouped])) == len(
                np.unique(codes[grouped])
            ):
                continue
            if (
                name == "prompt"
                and name not in own_names
                and (np.bincount(finer)[finer] == 1).mean() > 0.5
            ):
                continue  # As when a simulated user words each trial anew.
            # A condition with a prompt of its own is that prompt. An outcome never is.
            if not (outcome or groups.name in OUTCOMES) and _settles(finer, groups.codes):
                confounded += [name] * (not _settles(codes, groups.codes))
                if name != "problem" and name not in own_names:
                    continue
            held[name], codes = own, finer
        return cls(codes, problems, held, confounded)

    @property
    def within(self) -> str:
        """What is held fixed, in words."""
        *first, last = [*self.held] or [""]
        return f"{', '.join(first)} and {last}" if first else last

    def notes(self, name: str) -> list[str]:
        notes = []
        if self.held:
            poolable = " and ".join(f"{each}s" for each in ("model", "prompt") if each in self.held)
            mixing = f"; {option('pool', True)} mixes the {poolable}" * bool(poolable)
            notes.append(f"Taken within each {self.within}{mixing}.")
        for each in self.confounded:
            untested = " Nothing is tested." * (each in self.held)
            notes.append(f"The {each} settles {name}, so the two cannot be told apart.{untested}")
        return notes

    def describe(self, traces: Traces, chosen: Bools) -> str:
        """The strata of some rollouts, each with its number of them."""
        names = []
        for stratum in pd.unique(self.codes[chosen]):
            rows = np.flatnonzero(chosen & (self.codes == stratum))
            cells = {
                name: f"{name} {own[rows[0]] + 1}"
                if name == "prompt" or name not in traces.properties
                else str(traces.rollouts[name].iloc[rows[0]])
                for name, own in self.held.items()
            }
            names.append(f"{', '.join(cells.values())} ({len(rows):,})")
        return some(names, 8)


def _problems(traces: Traces, groups: Grouping) -> Ints:
    """A number for each rollout's problem. Where rollouts name none, their prompts tell."""
    if groups.name in ("problem", "prompt"):
        return np.zeros(len(traces.rollouts), np.int64)
    if "problem" in traces.properties and traces.rollouts["problem"].notna().all():
        return pd.factorize(traces.rollouts["problem"])[0]
    codes, prompts = pd.factorize(traces.rollouts["prompt"].fillna(""))
    if len(prompts) <= len(groups.values) and not any(map(poses_problem, prompts)):
        return 0 * codes
    problem = np.arange(len(prompts))
    order = sorted(range(len(prompts)), key=lambda at: len(prompts[at]))[:_MOST_PROMPTS]
    for place, at in enumerate(order):
        alike = (each for each in order[:place] if same_problem(prompts[each], prompts[at]))
        problem[at] = problem[next(alike, at)]
    return pd.factorize(problem[codes])[0]


def _settles(cause: Ints, groups: Ints) -> bool:
    pairs = np.unique(np.stack([cause, groups])[:, groups >= 0], axis=1)
    return len(np.unique(pairs[0])) == len(pairs[0])


def tally(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Ints:
    """How often each (row, column) occurs."""
    return sparse.coo_array((np.ones(len(rows), np.int64), (rows, columns)), shape).toarray()
