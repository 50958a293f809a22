"""What the speed benchmarks share: a stopwatch on a build's stages, and a watch on memory."""

import os
import shutil
import tempfile
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from unittest import mock

import psutil

from cotgraph import server
from cotgraph.data import settings
from cotgraph.embeddings import local


class Stages:
    """A progress reporter that adds up the seconds of each stage."""

    def __init__(self, quiet=False):
        self.seconds = Counter()
        self.quiet = quiet

    def note(self, text):
        if not self.quiet:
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
    peak = Counter()
    done = threading.Event()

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


@contextmanager
def empty_cache():
    """No embedding, verdict or idea is cached. The downloads stay."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(settings.cache_folder() / "server", f"{folder}/server", symlinks=True)
        with mock.patch.dict(os.environ, COTGRAPH_CACHE=folder):
            yield


def use_float32():
    """As on a processor with no bfloat16."""
    mock.patch.object(local, "best_precision", lambda: "float32").start()


def timed(function, *arguments, **named):
    began = time.perf_counter()
    result = function(*arguments, **named)
    return time.perf_counter() - began, result
