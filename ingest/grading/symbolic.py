"""Equality beyond plain numbers, asked of math-verify in a process of its own.

Its time-out is a signal, which works only on the main thread, and `9^{9^{9^9}}` never ends.
A process can be stopped from any thread.
"""

import atexit
import json
import subprocess
import sys
import threading
from functools import lru_cache
from pathlib import Path

from cotgraph.errors import CotgraphError
from cotgraph.progress import note

SECONDS = 5.0

_lock = threading.Lock()
_workers: list[subprocess.Popen[str]] = []


def fingerprint(latex: str) -> str | None:
    """Text that equal expressions share, or None for one that cannot be read."""
    result = _ask(latex)
    return result if isinstance(result, str) else None


def equal(gold: str, answer: str) -> bool:
    return _ask(gold, answer) is True


@lru_cache(maxsize=100_000)
def _ask(*expressions: str) -> object:
    with _lock:
        worker = _workers.pop() if _workers else _start()
        assert worker.stdin
        assert worker.stdout
        timer = threading.Timer(SECONDS, worker.kill)
        timer.start()
        line = ""
        try:
            print(json.dumps(expressions), file=worker.stdin, flush=True)
            line = worker.stdout.readline()
        finally:
            timer.cancel()
            _workers.append(worker)
            if not line:
                _stop()
    if not line:
        note(f"The answer {expressions[-1][:60]} is too hard to evaluate; it is compared as text.")
    return json.loads(line or "null")


def _start() -> subprocess.Popen[str]:
    worker = subprocess.Popen(
        [sys.executable, "-P", str(Path(__file__).with_name("symbolic_worker.py"))],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    )
    assert worker.stdout
    if not worker.stdout.readline():
        worker.communicate()
        raise CotgraphError("math-verify does not start. Install it again: pip install math-verify")
    return worker


@atexit.register
def _stop() -> None:
    while _workers:
        worker = _workers.pop()
        worker.kill()
        worker.communicate()
