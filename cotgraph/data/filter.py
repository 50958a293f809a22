"""Choosing rollouts by their properties. Reading, analysis, Cypher and the dashboard all use this."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cotgraph.data.records import NO_ANSWER
from cotgraph.data.tables import plain
from cotgraph.errors import InputError
from cotgraph.interface import option
from cotgraph.text import as_text, find_value, some

Where: TypeAlias = "Filter | Mapping[str, object] | Sequence[str] | None"
"""For each property a value or a list of alternatives, or texts of the form `name=value`.

None or "(none)" stands for no value.
"""


@dataclass(frozen=True)
class Filter:
    """Values of one name are alternatives, and different names must all hold."""

    conditions: tuple[tuple[str, tuple[str, ...]], ...] = ()

    @classmethod
    def of(cls, where: Where) -> "Filter":
        if isinstance(where, Filter):
            return where
        if isinstance(where, Sequence) and all(isinstance(pair, str) for pair in where):
            return cls.parse([where] if isinstance(where, str) else where)
        if not isinstance(where, Mapping | None):
            raise InputError(f'where takes a dictionary, such as {{"model": "a"}}, not {where!r}.')
        return cls(tuple((name, _texts(wanted)) for name, wanted in (where or {}).items()))

    @classmethod
    def parse(cls, pairs: Iterable[str] | None) -> "Filter":
        """The filter that `name=value` texts spell."""
        wanted: dict[str, list[str]] = {}
        for pair in pairs or ():
            name, equals, value = pair.partition("=")
            if not (name and equals):
                raise InputError(f"{option('where')} takes name=value, not {pair!r}.")
            wanted.setdefault(name, []).append(value)
        return cls.of(wanted)

    def __bool__(self) -> bool:
        return bool(self.conditions)

    def __str__(self) -> str:
        return " and ".join(f"{name} = {' or '.join(values)}" for name, values in self.conditions)

    def among(self, values_of: Callable[[str], Sequence[str]]) -> "Filter":
        """This filter in the spelling of the values that exist. A value that none has is an error."""
        spelled: dict[str, list[str]] = {}
        for name, wanted in self.conditions:
            known = values_of(name)
            found = {_whole(find_value(name, value, known)) for value in wanted}
            spelled[name] = [value for value in spelled.get(name, known) if _whole(value) in found]
        return Filter.of(spelled)

    def mask(self, rollouts: pd.DataFrame) -> NDArray[np.bool_]:
        """Which rows pass. A name or a value that no row has is an error, as it is often a slip."""
        cells = {name: _column(rollouts, name) for name, _ in self.conditions}
        chosen = np.ones(len(rollouts), bool)
        for name, values in self.among(lambda name: sorted(set(cells[name]))).conditions:
            chosen &= cells[name].isin(values).to_numpy()
        return chosen

    def parameters(self) -> dict[str, object]:
        """The Cypher parameter `$where`: each name with its alternatives as text."""
        return {"where": {name: list(values) for name, values in self.conditions}}


def _texts(wanted: object) -> tuple[str, ...]:
    if isinstance(wanted, Iterable) and not isinstance(wanted, str):
        return tuple(map(_text, wanted))
    return (_text(wanted),)


def _text(cell: object) -> str:
    cell = plain(cell)
    return NO_ANSWER if cell is None or cell == "" else as_text(cell)


def _whole(text: str) -> str:
    """A table cannot tell 1 from 1.0, so nothing does."""
    return re.sub(r"^(-?\d+)\.0$", r"\1", text)


def _column(rollouts: pd.DataFrame, name: str) -> "pd.Series[Any]":
    if name not in rollouts or rollouts[name].isna().all():
        names = list(rollouts.dropna(axis=1, how="all"))
        raise InputError(
            f"No rollout has a value for {name}. The properties are: {some(names, 30)}."
        )
    return pd.Series([_text(cell) for cell in rollouts[name]], dtype=object)
