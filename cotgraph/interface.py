"""How a message names an option or a command: as Python, the terminal or the dashboard spells it.

A process serves one interface, and its worker threads raise errors too, so the choice is global.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, TypeAlias

Interface: TypeAlias = Literal["python", "terminal", "dashboard", "report"]

_FLAGS = {"n": "-n", "methods": "--method", "columns": "--column", "part": "--in"}
"""The options whose flag is not their name."""

_current: Interface = "python"


def use(interface: Interface) -> None:
    global _current
    _current = interface


@contextmanager
def using(interface: Interface) -> Iterator[None]:
    before = _current
    use(interface)
    try:
        yield
    finally:
        use(before)


def spelled(*, python: str, terminal: str, dashboard: str | None = None) -> str:
    """The wording for the interface in use. The dashboard's is by default Python's."""
    return {"terminal": terminal, "dashboard": dashboard or python}.get(_current, python)


def advice(text: str) -> str:
    """A sentence on what to try, after a space. A report's reader can try nothing, and gets none."""
    return "" if _current == "report" else f" {text}"


def option(name: str, value: object = None) -> str:
    """An option by its Python name: `option("pool", True)` is `pool=True`, `--pool` or "Pool"."""
    dashes = "--no-" if value is False else "--"
    flag = _FLAGS.get(name) or dashes + name.replace("_", "-")
    label = f'"{name.replace("_", " ").capitalize()}"'
    if value is None:
        return spelled(python=name, terminal=flag, dashboard=label)
    if isinstance(value, bool):
        return spelled(
            python=f"{name}={value}", terminal=flag, dashboard=label if value else f"{label} off"
        )
    typed = " ".join(f"{k}={v}" for k, v in value.items()) if isinstance(value, dict) else value
    return spelled(
        python=f"{name}={value!r}", terminal=f"{flag} {typed}", dashboard=f"{label} set to {typed}"
    )
