"""Equality beyond plain numbers, asked of math-verify in a worker process.

Its own time-out is a signal, which works only on the main thread, and `9^{9^{9^9}}` never ends.
The pool is loky's, which unlike multiprocessing's does not run the user's script again.
"""

import threading
from functools import cache, lru_cache

import loky

from cotgraph.progress import note

SECONDS = 5.0

_one_at_a_time = threading.Lock()


def fingerprint(latex: str) -> str | None:
    """Text that equal expressions share, or None for one that cannot be read."""
    result = _ask(latex)
    return result if isinstance(result, str) else None


def equal(gold: str, answer: str) -> bool:
    return _ask(gold, answer) is True


@lru_cache(maxsize=100_000)
def _ask(*expressions: str) -> object:
    with _one_at_a_time:
        pool = _pool()
        try:
            return pool.submit(_in_worker, *expressions).result(SECONDS)
        except BaseException as error:
            pool.shutdown(kill_workers=True)
            _pool.cache_clear()
            if not isinstance(error, TimeoutError | loky.BrokenProcessPool):
                raise
    note(f"The answer {expressions[-1][:60]} is too hard to evaluate; it is compared as text.")
    return None


@cache
def _pool() -> loky.ProcessPoolExecutor:
    pool = loky.ProcessPoolExecutor(1)
    # The first parse loads the grammar, which must not count against an answer's time.
    pool.submit(_in_worker, r"\sqrt{8}", r"2\sqrt{2}").result()
    return pool


def _in_worker(*expressions: str) -> object:
    from cotgraph.ingest.grading.symbolic_worker import evaluate

    return evaluate(expressions)
