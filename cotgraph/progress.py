"""Notes and progress bars. They go to standard error unless a caller listens with `reporting`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Protocol, TypeAlias

from cotgraph.notes import Note
from cotgraph.text import printable

Advance: TypeAlias = Callable[[int], object]


class Reporter(Protocol):
    def note(self, text: str) -> None:
        """Tell the user something."""

    def stage(self, title: str, total: int | None) -> AbstractContextManager[Advance]:
        """Show a piece of work with `total` units, if that is known, while it runs."""


class Terminal:
    """Reports on standard error."""

    def note(self, text: str) -> None:
        print(printable(text), file=sys.stderr)

    @contextmanager
    def stage(self, title: str, total: int | None) -> Iterator[Advance]:
        from tqdm.auto import tqdm

        # A log file gets a line now and then, and only for work that takes a while.
        pause = 0.2 if sys.stderr.isatty() else 15
        shape = "{l_bar}{bar}| {n_fmt}/{total_fmt}, {remaining} left" if total else "{desc}..."
        with tqdm(
            desc=title,
            total=total,
            bar_format=shape,
            mininterval=pause,
            maxinterval=60,
            delay=0 if sys.stderr.isatty() else pause,
            leave=False,
            position=None if sys.stderr.isatty() else 0,
        ) as bar:
            yield bar.update


_reporter: ContextVar[Reporter | None] = ContextVar("reporter", default=None)
_collectors: ContextVar[tuple[list[Note | str], ...]] = ContextVar("collectors", default=())
_quiet = ContextVar("quiet", default=False)


@contextmanager
def reporting(reporter: Reporter) -> Iterator[None]:
    """Send the notes and progress of this thread to `reporter`."""
    token = _reporter.set(reporter)
    try:
        yield
    finally:
        _reporter.reset(token)


@contextmanager
def collecting() -> Iterator[list[Note | str]]:
    """Also gather the notes of this thread in a list."""
    notes: list[Note | str] = []
    token = _collectors.set((*_collectors.get(), notes))
    try:
        yield notes
    finally:
        _collectors.reset(token)


@contextmanager
def quietly() -> Iterator[None]:
    """Keep this thread's notes from the user, and from those who collect them already."""
    tokens = _collectors.set(()), _quiet.set(True)
    try:
        yield
    finally:
        _collectors.reset(tokens[0])
        _quiet.reset(tokens[1])


def note(remark: Note | str) -> None:
    """Tell the user something. Plain text is for what is shown at once, and never kept."""
    for notes in _collectors.get():
        notes.append(remark)
    if not _quiet.get():
        (_reporter.get() or Terminal()).note(str(remark))


def stage(title: str, total: int | None = None) -> AbstractContextManager[Advance]:
    return (_reporter.get() or Terminal()).stage(title, total)
