"""What the speed benchmarks share: a stopwatch on a build's stages, and a watch on memory."""

import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress

import psutil

from cotgraph import server


class Stages:
    """A progress reporter that adds up the seconds of each stage."""

    def __init__(self):
        self.seconds = Counter()

    def note(self, text):
        print(" ", text, flush=True)

    @contextmanager
    def stage(self, title, total):
        began = time.perf_counter()
        yield lambda units: None
        self.seconds[title] += time.perf_counter() - began

    def report(self, total):
        for title, seconds in [*self.seconds.items(), ("all told", total)]:
            print(f"  {title:32} {seconds:8.1f} s", flush=True)


@contextmanager
def peak_memory():
    """Yields the highest resident gigabytes so far: of this process, and with the database's."""
    peak, done = Counter(), threading.Event()

    def watch():
        while not done.wait(0.5):
            own = both = psutil.Process().memory_info().rss / 1e9
            with suppress(psutil.Error):
                both += (
                    psutil.Process(pid).memory_info().rss / 1e9
                    if (pid := server.status().pid)
                    else 0
                )
            peak.update(Counter(python=own, with_database=both) - peak)

    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    yield peak
    done.set()


def timed(function, *arguments, **named):
    began = time.perf_counter()
    result = function(*arguments, **named)
    return time.perf_counter() - began, result
