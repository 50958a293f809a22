"""Groups, and the strata within which they are compared.

Models differ in style as well as in accuracy, so across models any turn of phrase predicts the
outcome. Every test is therefore taken among rollouts of one model and one prompt.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from cotgraph.data.arrays import Ints, Traces
from cotgraph.errors import InputError
from cotgraph.interface import option

OUTCOMES = ("correct", "answer", "truncated", "finish_reason")
MOST_VALUES = 200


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
    within: list[str]
    """The properties that the strata hold fixed."""
    confounded: list[str]
    """Those that were left out because they alone settle which group a rollout is in."""

    @classmethod
    def around(
        cls, traces: Traces, groups: Grouping, *, pool: bool, outcome: bool = False
    ) -> "Strata":
        """`outcome` says that the groups are what is to be explained, whatever their name."""
        codes = np.zeros(len(traces.rollouts), np.int64)
        within, confounded = [], []
        for name in () if pool else ("model", "prompt"):
            own, values = pd.factorize(traces.rollouts[name], use_na_sentinel=False)
            if name == groups.name or len(np.unique(own[groups.codes >= 0])) < 2:
                continue
            # A condition with a prompt of its own is that prompt. An outcome never is.
            if not (outcome or groups.name in OUTCOMES) and _settles(own, groups.codes):
                confounded.append(name)
            else:
                within.append(name)
                codes = pd.factorize(codes * len(values) + own)[0]
        return cls(codes, within, confounded)

    def notes(self, name: str) -> list[str]:
        held = " and ".join(self.within)
        return [
            *(
                [f"Taken within each {held}; {option('pool', True)} turns that off."]
                if held
                else []
            ),
            *(
                f"The {each} settles {name}, so the two cannot be told apart."
                for each in self.confounded
            ),
        ]


def _settles(cause: Ints, groups: Ints) -> bool:
    pairs = np.unique(np.stack([cause, groups])[:, groups >= 0], axis=1)
    return len(np.unique(pairs[0])) == len(pairs[0])


def tally(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Ints:
    """How often each (row, column) occurs."""
    return sparse.coo_array((np.ones(len(rows), np.int64), (rows, columns)), shape).toarray()
