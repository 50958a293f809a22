"""What every public call does: it refuses a misspelt option, and its table carries its notes."""

import difflib
import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

from cotgraph.errors import InputError
from cotgraph.notes import worded
from cotgraph.progress import collecting

Public = TypeVar("Public", bound=Callable[..., Any])


def public(target: Public) -> Public:
    """Mark a function, or every public method of a class."""
    if isinstance(target, type):
        for name, member in list(vars(target).items()):
            if inspect.isfunction(member) and (name == "__init__" or not name.startswith("_")):
                setattr(target, name, public(member))
        return cast(Public, target)

    spec = inspect.getfullargspec(target)
    known = [name for name in [*spec.args, *spec.kwonlyargs] if name != "self"]

    @functools.wraps(target)
    def call(*arguments: Any, **options: Any) -> Any:
        if not spec.varkw and (
            unknown := [name for name in options if name not in ("self", *known)]
        ):
            near = difflib.get_close_matches(unknown[0], known, 1)
            mend = (
                f"Did you mean {near[0]}?" if near else f"It takes: {', '.join(known) or 'none'}."
            )
            title = target.__qualname__.removesuffix(".__init__")
            raise InputError(f"{title} has no option {unknown[0]}. {mend}")
        with collecting() as notes:
            result = target(*arguments, **options)
        if isinstance(attrs := getattr(result, "attrs", None), dict):
            attrs["notes"] = worded([*notes, *attrs.get("notes", ())])
        return result

    return cast(Public, call)


def given(**options: Any) -> dict[str, Any]:
    """The options that are not None, so that the others take their defaults."""
    return {name: value for name, value in options.items() if value is not None}
