"""How a message names an option or a command: as Python, the terminal or the dashboard spells it.

A process serves one interface, and its worker threads raise errors too, so the choice is global.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal, TypeAlias

Interface: TypeAlias = Literal["python", "terminal", "dashboard", "report"]

_FLAGS = {"n": "-n", "methods": "--method", "columns": "--column", "part": "--in"}
"""The options whose flag is not their name."""

_current: Interface = "python"
_control: Callable[[str, object], str | None] | None = None


def name_controls(control: Callable[[str, object], str | None]) -> None:
    """`control` words the dashboard's control for an option and its value; None if it has none."""
    global _control
    _control = control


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
    if isinstance(value, dict):
        flag += "".join(f" {key}={each}" for key, each in value.items())
    elif value is not None and not isinstance(value, bool):
        flag += f" {value}"
    control = _control and _control(name, value)
    return spelled(
        python=name if value is None else f"{name}={value!r}",
        terminal=flag,
        dashboard=control or f"the command line's {flag}",
    )
