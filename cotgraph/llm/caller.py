"""Many calls to one server: a few at a time, retried, counted, and never dropped once paid for."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, TypeVar

import tenacity

from cotgraph.errors import ModelError
from cotgraph.interface import option
from cotgraph.llm import providers
from cotgraph.llm.endpoint import CallLimitReached, Endpoint
from cotgraph.llm.http import CallFailed, HttpClient, Rejected, Transient
from cotgraph.llm.keys import locate
from cotgraph.progress import note

J = TypeVar("J")
T = TypeVar("T")

FIRST_PAUSE = 1.0
LONGEST_PAUSE = 600.0
FAILURES_IN_A_ROW = 5


class Caller:
    """Runs jobs against an endpoint. `calls` counts its requests, retries included."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.address = locate(endpoint)
        self.calls = 0
        self._seed_field = providers.seed_field(self.address.host)
        self._stop: ModelError | None = None
        self._http: HttpClient | None = None
        self._lock = threading.Lock()
        self._halt = threading.Event()

    def post(self, path: str, body: dict[str, Any], read: Callable[[dict[str, Any]], T]) -> T:
        """What `read` makes of the reply. It raises `Transient` to have the request repeated."""
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(
                lambda error: isinstance(error, Transient) and error.pause <= LONGEST_PAUSE
            ),
            stop=tenacity.stop_after_attempt(self.endpoint.retries + 1),
            wait=_pause,
            sleep=self._sleep,
            reraise=True,
        )

        def send(request: dict[str, Any]) -> dict[str, Any]:
            return self._admit().post(path, request)

        def attempt() -> T:
            reply = send(body)
            providers.check_reply(self.address, body, reply, send)
            return read(reply)

        return retrying(attempt)

    def post_seeded(
        self, path: str, body: dict[str, Any], seed: int, read: Callable[[dict[str, Any]], T]
    ) -> tuple[T, bool]:
        """As `post`, with a seed if the server takes one. Also says whether it was sent."""
        if field := self._seed_field:
            try:
                return self.post(path, {**body, field: seed}, read), True
            except Rejected as error:
                if "seed" not in str(error).lower():
                    raise
                self._seed_field = None
        return self.post(path, body, read), False

    def stop(self, error: ModelError) -> None:
        """End the run that is under way with this error, once the calls in flight are yielded."""
        self._stop = self._stop or error

    def run(
        self, jobs: Sequence[J], work: Callable[[J], T], *, done: int = 0, later: int = 0
    ) -> Iterator[tuple[J, T]]:
        """Yield each job with its result as it arrives, for the caller to save at once.

        `work` runs in other threads, and uses `post`. Whatever ends the run early, the calls under
        way are awaited and yielded first. It ends without an error only if every job was yielded.
        For its messages, `done` and `later` count the task's jobs before and after these.
        """
        progress = _Progress(done + len(jobs) + later, done)
        waiting = iter(jobs)
        running: dict[Future[T], J] = {}
        self._halt.clear()
        pool = ThreadPoolExecutor(self.endpoint.concurrency)
        try:
            while True:
                room = 0 if progress.ended else self.endpoint.concurrency - len(running)
                running |= {pool.submit(work, job): job for job in islice(waiting, room)}
                if not running:
                    break
                for future in _finished(list(running), progress):
                    job = running.pop(future)
                    if progress.count(future.exception()):
                        yield job, future.result()
                progress.stop = progress.stop or self._stop
                if progress.ended:
                    self._halt.set()
        finally:
            if running:
                self._halt.set()
            pool.shutdown(wait=False)
        progress.raise_if_unfinished()

    def _sleep(self, seconds: float) -> None:
        self._halt.wait(seconds)

    def _admit(self) -> HttpClient:
        """Count one more request, unless the run has ended or reached its limit."""
        with self._lock:
            if self._halt.is_set():
                raise _Abandoned
            if self.endpoint.max_calls is not None and self.calls >= self.endpoint.max_calls:
                raise CallLimitReached(f"Stopped at {option('max_calls', self.calls)}")
            self._http = self._http or HttpClient(self.address, self.endpoint.timeout)
            self.calls += 1
            return self._http


class _Abandoned(Exception):
    """The run ended before this job's next request."""


@dataclass
class _Progress:
    total: int
    done: int = 0
    in_a_row: int = 0
    gave_up: bool = False
    failures: list[CallFailed] = field(default_factory=list)
    stop: BaseException | None = None

    @property
    def ended(self) -> bool:
        return self.gave_up or self.stop is not None

    @property
    def broken(self) -> bool:
        """Whether something worse than the limit on calls ended the run."""
        return self.stop is not None and not isinstance(self.stop, CallLimitReached)

    def count(self, error: BaseException | None) -> bool:
        """Record how a job ended, and say whether it has a result."""
        if error is None:
            self.done += 1
            self.in_a_row = 0
        elif isinstance(error, CallFailed):
            self.failures.append(error)
            self.in_a_row += 1
            self.gave_up |= self.in_a_row >= FAILURES_IN_A_ROW
        elif not (isinstance(error, _Abandoned) or self.broken):
            self.stop = error
        return error is None

    def raise_if_unfinished(self) -> None:
        """Raise the error that ended the run early, or that left jobs undone."""
        state = (
            f"{self.done:,} of {self.total:,} replies arrived and are kept. Run again for the rest."
        )
        if self.stop is not None and self.broken:
            raise self.stop
        if self.failures:
            raise ModelError(f"{self.failures[-1]}\n{len(self.failures):,} failed; {state}")
        if self.stop is not None:
            raise CallLimitReached(f"{self.stop}: {state}")


def _finished(running: list[Future[T]], progress: _Progress) -> set[Future[T]]:
    try:
        return wait(running, return_when=FIRST_COMPLETED).done
    except KeyboardInterrupt as interrupt:
        if isinstance(progress.stop, KeyboardInterrupt):
            raise
        note(f"Stopping once the {len(running)} calls under way are saved.")
        progress.stop = interrupt
        return set()


def _pause(state: tenacity.RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    asked = error.pause if isinstance(error, Transient) else 0.0
    growing = tenacity.wait_exponential(multiplier=FIRST_PAUSE, max=60)
    return max(asked, growing(state)) + tenacity.wait_random(0, FIRST_PAUSE)(state)
