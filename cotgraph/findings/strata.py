"""Groups, and the strata within which they are compared.

Models differ in style as well as in accuracy, so across models any turn of phrase predicts the
outcome. Every test is therefore taken among rollouts of one problem, model, checkpoint and prompt.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cotgraph.data.arrays import Bools, Floats, Ints, Traces
from cotgraph.errors import InputError
from cotgraph.findings.finding import Group
from cotgraph.findings.wording import notes
from cotgraph.interface import option, spelled
from cotgraph.notes import Note
from cotgraph.progress import note
from cotgraph.stats.strata import crossed, determines
from cotgraph.text import listed, natural_order, some

OUTCOMES = ("correct", "answer", "truncated", "finish_reason")
MOST_VALUES = 200
SMALLEST_GROUP = 10
_HELD = ("model", "checkpoint", "prompt")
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
        texts = traces.values(name)
        values = sorted(texts.dropna().unique(), key=natural_order)
        if len(values) > MOST_VALUES and name != "answer":
            raise InputError(
                f"{name} has {len(values):,} values; a property that defines groups has at most "
                f"{MOST_VALUES}.{_instead_of_groups(traces, name)}"
            )
        return cls(name, values, pd.Categorical(texts, values).codes.astype(np.int64))

    @classmethod
    def of_all(cls, name: str, known: Bools) -> "Grouping":
        """One group of the rollouts with a value, for an outcome that is compared by its mean."""
        return cls(name, [""], np.where(known, 0, -1))

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.values))

    @property
    def present(self) -> list[int]:
        """The groups that have rollouts."""
        return [int(group) for group in np.flatnonzero(self.sizes)]

    def only(self, chosen: Bools) -> "Grouping":
        return replace(self, codes=np.where(chosen, self.codes, -1))

    def large_enough(self) -> "Grouping":
        """Without the groups that are too small to test."""
        return self.only(np.isin(self.codes, np.flatnonzero(self.sizes >= SMALLEST_GROUP)))

    def against_the_rest(self, group: int) -> tuple[Bools, Bools]:
        side = self.codes == group
        return side, ~side & (self.codes >= 0)

    def named(self, group: int, strata: Ints | None = None) -> tuple[Group, Group]:
        """A group and the rest. With `strata`, the rest are only those that share one with it."""
        own = Group(self.name, self.values[group])
        side, other = self.against_the_rest(group)
        if strata is not None and (sharing := other & np.isin(strata, strata[side])).any():
            other = sharing
        others = tuple(self.values[each] for each in np.unique(self.codes[other]))
        if len(others) == 1 and len(self.present) == 2:
            return own, Group(self.name, others[0])
        return own, replace(own, rest=others or ("(none)",))


def tested_groups(traces: Traces, by: str) -> tuple[Grouping, Grouping]:
    """All groups, and those that can be tested. Notes say who is left out."""
    groups = Grouping.by(traces, by)
    if len(groups.values) < 2:
        raise InputError(f"Every rollout with a {by} has {groups.values[0]}: there is one group.")
    tested = groups.large_enough()
    if len(tested.present) < 2 and len(groups.values) > SMALLEST_GROUP:
        raise InputError(
            f"{by} has {len(groups.values):,} values, and no two have {SMALLEST_GROUP} rollouts "
            f"each.{_instead_of_groups(traces, by)}"
        )
    if missing := int((groups.codes < 0).sum()):
        note(notes.without_value(missing, by))
    if small := [groups.values[each] for each in groups.present if each not in tested.present]:
        note(notes.small_groups(small, SMALLEST_GROUP))
    if is_checkpoint(traces, by):
        note(notes.try_trend())
    return groups, tested


def quantity(traces: Traces, name: str) -> Floats | None:
    """A property's values, if it is a number with more than two. Such a one is compared by its mean."""
    if name in OUTCOMES or name not in traces.properties:
        return None
    column = traces.column(name)
    kind = pd.api.types.infer_dtype(column, skipna=True)
    if kind not in ("integer", "floating", "mixed-integer-float") or column.nunique() <= 2:
        return None
    return column.to_numpy(float, na_value=np.nan)


def is_checkpoint(traces: Traces, name: str) -> bool:
    """Whether a property is the checkpoint, under that name or under the input's own."""
    if name == "checkpoint":
        return True
    if "checkpoint" not in traces.properties or traces.column("checkpoint").nunique() < 2:
        return False
    own = _codes(traces.column(name))
    checkpoints = _codes(traces.column("checkpoint"))
    return name not in OUTCOMES and np.array_equal(own, checkpoints)


def _instead_of_groups(traces: Traces, name: str) -> str:
    if is_checkpoint(traces, name):
        return (
            f" Use {spelled(python='trend', terminal='cotgraph trend')} for what changed over them."
        )
    if quantity(traces, name) is not None:
        return f" For what goes with its mean, use why with {option('target', name)}."
    return ""


@dataclass(frozen=True)
class Strata:
    codes: Ints
    problems: Ints
    held: dict[str, Ints]
    """The properties that the strata hold fixed, with each rollout's value as a number."""
    confounded: list[str]
    """Those that alone tell which group a rollout is in."""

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
        asked = [within] if isinstance(within, str) else list(within or ())
        if groups.name in asked:
            raise InputError(
                f"{option('within')} cannot hold {groups.name} fixed, as that is tested."
            )
        problems = problem_codes(traces, groups)
        candidates = {"problem": problems}
        candidates |= {name: _codes(traces.column(name)) for name in asked if name != "problem"}
        for name in () if pool else _HELD:
            if name in traces.rollouts:
                candidates.setdefault(name, _codes(traces.rollouts[name]))
        if is_checkpoint(traces, groups.name):
            candidates.pop("checkpoint", None)
        candidates.pop(groups.name, None)

        is_outcome = outcome or groups.name in OUTCOMES or len(groups.values) < 2
        grouped = groups.codes >= 0
        codes = np.zeros(len(problems), np.int64)
        held: dict[str, Ints] = {}
        confounded = []
        for name, own in candidates.items():
            finer = crossed(codes, own)
            is_required = name == "problem" or name in asked
            if len(np.unique(finer[grouped])) == len(np.unique(codes[grouped])):
                continue
            if name == "prompt" and not is_required and _mostly_alone(finer):
                continue  # As when a simulated user words each trial anew.
            # If each condition has its own prompt, holding the prompt fixed leaves nothing to compare.
            if not is_outcome and determines(finer, groups.codes):
                if not determines(codes, groups.codes):
                    confounded.append(name)
                if not is_required:
                    continue
            held[name] = own
            codes = finer
        return cls(codes, problems, held, confounded)

    @property
    def within(self) -> str:
        """What is held fixed, in words."""
        return listed(list(self.held))

    def notes(self, by: str) -> list[Note]:
        found = [notes.held_fixed(list(self.held))] if self.held else []
        for name in self.confounded:
            kind = notes.nothing_to_compare_within if name in self.held else notes.not_held_fixed
            found.append(kind(name, by))
        return found

    def describe(self, traces: Traces, chosen: Bools) -> str:
        """The strata of some rollouts, each with its number of them."""
        names = []
        for stratum in pd.unique(self.codes[chosen]):
            rows = np.flatnonzero(chosen & (self.codes == stratum))
            values = []
            for name, own in self.held.items():
                if name == "prompt" or name not in traces.properties:
                    values.append(f"{name} {own[rows[0]] + 1}")
                else:
                    values.append(str(traces.rollouts[name].iloc[rows[0]]))
            names.append(f"{', '.join(values)} ({len(rows):,})")
        return some(names, 8)


def problem_codes(traces: Traces, groups: Grouping | None = None) -> Ints:
    """A number for each rollout's problem. Where rollouts name none, their prompts tell."""
    rollouts = traces.rollouts
    if groups is not None and groups.name in ("problem", "prompt"):
        return np.zeros(len(rollouts), np.int64)
    if "graph" in rollouts:  # A merged graph can hold several problems.
        return crossed(_codes(rollouts["graph"]), _codes(rollouts["problem"]))
    if "problem" in traces.properties and rollouts["problem"].notna().all():
        return _codes(rollouts["problem"])

    from cotgraph.ingest.language import poses_problem, same_problem

    codes, prompts = pd.factorize(rollouts["prompt"].fillna(""))
    is_one_a_group = groups is not None and len(prompts) <= len(groups.values)
    if is_one_a_group and not any(map(poses_problem, prompts)):
        return np.zeros_like(codes)
    problem = np.arange(len(prompts))
    order = sorted(range(len(prompts)), key=lambda at: len(prompts[at]))[:_MOST_PROMPTS]
    for place, at in enumerate(order):
        alike = (each for each in order[:place] if same_problem(prompts[each], prompts[at]))
        problem[at] = problem[next(alike, at)]
    return pd.factorize(problem[codes])[0]


def _codes(column: pd.Series) -> Ints:
    return pd.factorize(column, use_na_sentinel=False)[0]


def _mostly_alone(strata: Ints) -> bool:
    return bool((np.bincount(strata)[strata] == 1).mean() > 0.5)
