"""Running a local model on several batches at once.

A batch of short texts is too small to share well among cores, so each core gets batches of its own.
"""

import copy
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, TypeVar

from cotgraph.progress import note

if TYPE_CHECKING:
    from torch.nn import Module

Network = TypeVar("Network", bound="Module")
Batch = TypeVar("Batch")
Output = TypeVar("Output")

_FEWEST_BATCHES_A_WORKER = 4
_MOST_WORKERS = 8  # Workers share the interpreter lock, so further cores become their threads.


def map_batches(
    model: Network, work: Callable[[Network, Batch], Output], batches: Sequence[Batch]
) -> Iterator[Output]:
    """The result of `work` for each batch, in order."""
    import torch

    threads = torch.get_num_threads()
    wanted = min(threads, len(batches) // _FEWEST_BATCHES_A_WORKER, _MOST_WORKERS)
    if wanted < 2 or not all(weights.is_cpu for weights in model.parameters()):
        yield from (_on_any_device(model, work, batch) for batch in batches)
        return
    threads_each = threads // wanted
    workers = threads // threads_each
    own = threading.local()

    def run(batch: Batch) -> Output:
        if not hasattr(own, "model"):
            torch.set_num_threads(threads_each)
            own.model = _copy_sharing_weights(model)
        return work(own.model, batch)

    # Few batches are handed out ahead, so that an interrupted run ends soon.
    ahead: deque[Future[Output]] = deque()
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


def gpu_is_full(error: Exception) -> bool:
    """Torch has an error for its own allocations. CUDA's and Apple's failures have only words."""
    import torch

    if isinstance(error, torch.OutOfMemoryError):
        return True
    signs = ("out of memory", "CUBLAS_STATUS_ALLOC_FAILED")
    return isinstance(error, RuntimeError) and any(sign in str(error) for sign in signs)


def note_full_gpu() -> None:
    note("The GPU is out of memory, so the model goes on with the processor, which is slower.")


def _on_any_device(
    model: Network, work: Callable[[Network, Batch], Output], batch: Batch
) -> Output:
    try:
        return work(model, batch)
    except RuntimeError as error:
        if not gpu_is_full(error):
            raise
    note_full_gpu()
    return work(model.cpu(), batch)


def _copy_sharing_weights(model: Network) -> Network:
    """A copy that shares only the weights' memory: a tokenizer cannot serve two threads."""
    from torch.nn import Parameter

    shared = {id(each): Parameter(each.detach(), False) for each in model.parameters()}
    return copy.deepcopy(model, shared)
