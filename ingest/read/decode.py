"""Bytes into lines of text, within the limit on a file's size."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from cotgraph.data import settings
from cotgraph.errors import InputError

LONGEST_LINE = 200_000_000
"""Far more than a line of rollouts needs, and little enough to hold in memory."""

_BLOCK = 1 << 22
_PACKERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}


def check_size(size: int, name: str) -> None:
    if size > settings.MAX_FILE_BYTES:
        raise InputError(
            f"{name} holds more than {settings.MAX_FILE_BYTES / 1e9:g} GB once unpacked, "
            "which is the limit for one file. Split it."
        )


def first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(8)


@contextmanager
def text_lines(path: Path, name: str, encoding: str | None) -> Iterator[Iterator[str]]:
    """The lines of a file, unpacked if need be, with every kind of line ending as a newline."""
    try:
        with (
            _unpacked(path, name) as stream,
            io.TextIOWrapper(stream, encoding=encoding or "utf-8") as text,
        ):
            yield _lines(text, name)
    except UnicodeError:
        raise _unreadable(name, encoding) from None
    except (EOFError, zlib.error, lzma.LZMAError, OSError) as error:
        raise InputError(f"{name} is damaged or cut short ({error}). Copy it again.") from None


def _unpacked(path: Path, name: str) -> BinaryIO:
    magic = first_bytes(path)
    opener = next((opener for mark, opener in _PACKERS.items() if magic.startswith(mark)), None)
    if opener is None:
        return path.open("rb")
    # Measuring first takes a moment, and a bomb is refused before any of it is kept.
    with opener(path, "rb") as stream:
        size = line = 0
        while block := stream.read(_BLOCK):
            size += len(block)
            line = 0 if b"\n" in block or b"\r" in block else line + len(block)
            check_size(size, name)
            if line > LONGEST_LINE:
                raise _endless_line(name)
    unpacked: BinaryIO = opener(path, "rb")
    return unpacked


def _lines(text: io.TextIOWrapper, name: str) -> Iterator[str]:
    longest = settings.MAX_FILE_BYTES if name.lower().endswith(".json") else LONGEST_LINE
    line = text.readline(longest).removeprefix("\ufeff")
    if "\0" in line[:4]:
        raise UnicodeError  # UTF-16 and UTF-32 can pass for UTF-8 that is full of nulls.
    while line:
        if len(line) >= longest - 1:
            raise _endless_line(name)
        yield line
        line = text.readline(longest)


def _endless_line(name: str) -> InputError:
    return InputError(
        f"{name} has a line of more than {LONGEST_LINE:,} characters. The limits are "
        f"{settings.MAX_ROLLOUT_CHARACTERS:,} characters in a rollout and "
        f"{settings.MAX_FILE_BYTES / 1e9:g} GB in a file once unpacked. Write one rollout a line."
    )


def _unreadable(name: str, encoding: str | None) -> InputError:
    return InputError(
        f"{name} is not {encoding or 'UTF-8'} text. Save it as UTF-8, or name its encoding: "
        "--encoding cp1252 for CSV from Excel, --encoding utf-16 for Unicode text from Windows."
    )
