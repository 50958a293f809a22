"""Choosing among rollouts by `--where`."""

from collections.abc import Mapping, Sequence

from cotgraph.data.records import Rollout, Scalar
from cotgraph.errors import InputError
from cotgraph.ingest.read.rollouts import FIELDS
from cotgraph.ingest.read.scalars import field_text, typed
from cotgraph.text import some

GRADED = ("answer", "correct", "expected")

Where = Mapping[str, Scalar | Sequence[Scalar]]


def matches(rollout: Rollout, where: Where) -> bool:
    return all(
        _text(_value(rollout, name)) in map(_text, _listed(wanted))
        for name, wanted in where.items()
    )


def nothing_matches(rollouts: Sequence[Rollout], where: Where) -> InputError:
    """The complaint about a `--where` that leaves no rollout, with the values that there are."""
    for name, wanted in where.items():
        if any(matches(rollout, {name: wanted}) for rollout in rollouts):
            continue
        values = {_value(rollout, name) for rollout in rollouts} - {None}
        if not values:
            known = {known for rollout in rollouts for known in rollout.properties} | {"model"}
            return InputError(f"--where: no rollout has {name}. There is: {some(sorted(known))}.")
        asked = " or ".join(map(str, _listed(wanted)))
        shown = some(sorted(field_text(name, value) or "" for value in values))
        return InputError(f"--where: no rollout has {name}={asked}. Its values are: {shown}.")
    return InputError("--where: no rollout meets all the conditions at once.")


def _value(rollout: Rollout, name: str) -> object:
    return getattr(rollout, name) if name in FIELDS else rollout.properties.get(name)


def _listed(wanted: Scalar | Sequence[Scalar]) -> Sequence[Scalar]:
    return wanted if isinstance(wanted, Sequence) and not isinstance(wanted, str) else [wanted]


def _text(value: object) -> str:
    """One spelling for a value and for what a user types to mean it. A gap is the empty text."""
    return field_text("value", typed(value) if isinstance(value, str) else value) or ""
