"""Reaching into a record that may have any shape."""

from collections.abc import Mapping
from typing import Any


def at(value: Any, *path: str | int) -> Any:
    """What lies at a path of names and indexes, or None."""
    for step in path:
        if isinstance(step, int):
            value = value[step] if isinstance(value, list) and step < len(value) else None
        else:
            value = value.get(step) if isinstance(value, Mapping) else None
    return value


def objects(value: object) -> list[Mapping[str, Any]]:
    """The objects of a list. Anything else has none."""
    return [each for each in value if isinstance(each, Mapping)] if isinstance(value, list) else []
