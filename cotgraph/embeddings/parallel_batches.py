"""Running a local model on several batches at once.

A batch of short texts is too small to share well among cores, so each core gets batches of its own.
"""

import copy
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from torch.nn import Module

Model = TypeVar("Model", bound="Module")
Batch = TypeVar("Batch")
Result = TypeVar("Result")

_FEWEST_BATCHES_A_WORKER = 4
_MOST_WORKERS = 8  # Workers share the interpreter lock, so further cores become their threads.


def map_batches(
    model: Model, work: Callable[[Model, Batch], Result], batches: Sequence[Batch]
) -> Iterator[Result]:
    """The result of `work` for each batch, in order."""
    import torch

    threads = torch.get_num_threads()
    wanted = min(threads, len(batches) // _FEWEST_BATCHES_A_WORKER, _MOST_WORKERS)
    if wanted < 2 or not all(weights.is_cpu for weights in model.parameters()):
        yield from (work(model, batch) for batch in batches)
        return
    threads_each = threads // wanted
    workers, own = threads // threads_each, threading.local()

    def run(batch: Batch) -> Result:
        if not hasattr(own, "model"):
            torch.set_num_threads(threads_each)
            own.model = _copy_sharing_weights(model)
        return work(own.model, batch)

    # Few batches are handed out ahead, so that an interrupted run ends soon.
    ahead: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(workers)
    try:
        for batch in batches:
            ahead.append(pool.submit(run, batch))
            if len(ahead) > 2 * workers:
                yield ahead.popleft().result()
        yield from (each.result() for each in ahead)
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)


def _copy_sharing_weights(model: Model) -> Model:
    """A copy that shares only the weights' memory: a tokenizer cannot serve two threads."""
    from torch.nn import Parameter

    shared = {id(each): Parameter(each.detach(), False) for each in model.parameters()}
    return copy.deepcopy(model, shared)
