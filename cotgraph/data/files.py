"""Writing a user's file: whole or not at all, and over another only when told to."""

import shutil
import uuid
from pathlib import Path

from cotgraph.errors import InputError
from cotgraph.interface import option


def check_writable(path: Path, *, replace: bool = False) -> None:
    """Refuse what `write_file` would refuse. Call it before slow or paid work."""
    if not path.resolve().parent.is_dir():
        raise InputError(f"The folder {path.resolve().parent} does not exist.")
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a file. Choose another name.")
    if path.exists() and not replace:
        raise InputError(f"{path} exists. Choose another name, or use {option('replace', True)}.")


def write_file(path: Path, content: bytes | str, *, replace: bool = False) -> None:
    """Write bytes, or text as UTF-8. A replaced file keeps its mode, and a link stays a link."""
    check_writable(path, replace=replace)
    target = path.resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(content.encode() if isinstance(content, str) else content)
        if not replace:
            target.touch(exist_ok=False)  # Another program may have taken the name meanwhile.
        draft.replace(target)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from error
    finally:
        draft.unlink(missing_ok=True)
