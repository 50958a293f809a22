"""Work that need not wait: embedding while the database starts, and many small graphs' texts at once."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from contextvars import copy_context

import numpy as np

from cotgraph import server
from cotgraph.data.records import Rollout
from cotgraph.data.settings import LOCAL_JUDGE_MODEL, BuildSettings, own_server
from cotgraph.embeddings import embed, local
from cotgraph.embeddings.backends import encoder_for
from cotgraph.embeddings.inferred import SMALL_EMBEDDER, basis_for, embed_steps
from cotgraph.ingest.steps import split_all
from cotgraph.llm.endpoint import Endpoint
from cotgraph.store.database import Database

_SMALL_CHARACTERS = 100_000


def open_while_embedding(
    open_database: Callable[[], Database],
    rollouts: Sequence[Rollout] | None,
    settings: BuildSettings,
) -> Database:
    """Open the database. If the managed one has to start, load the models meanwhile.

    A first start downloads too, and no name can be taken yet, so `rollouts` are embedded meanwhile.
    """
    if own_server() or server.running():
        return open_database()
    is_new = server.is_new()
    opened = Future[Database]()

    def start() -> None:
        try:
            opened.set_result(open_database())
        except BaseException as error:
            opened.set_exception(error)

    threading.Thread(target=copy_context().run, args=(start,), daemon=True).start()
    if settings.embeds_remotely:
        return opened.result()
    import sentence_transformers  # noqa: F401

    if is_new and rollouts and not opened.done():
        steps = split_all(rollouts, settings.split)
        basis = basis_for(steps.texts, settings)
        later = [settings.embedder] if basis else []
        if settings.judge == "local":
            later.append(LOCAL_JUDGE_MODEL)
        downloads = threading.Thread(target=_download, args=(later,), daemon=True)
        downloads.start()
        if basis:
            embed(steps.texts, local.local_encoder(SMALL_EMBEDDER))
            downloads.join()
        embed_steps(steps.texts, np.bincount(steps.wordings.items), encoder_for(settings), basis)
        downloads.join()
    return opened.result()


def embed_together(
    graphs: Sequence[Sequence[Rollout]], settings: BuildSettings, endpoint: Endpoint
) -> None:
    """Fill the cache for the small graphs in one pass, in which batches are full."""
    small = [each for each in graphs if sum(len(r.reasoning) for r in each) < _SMALL_CHARACTERS]
    if len(small) > 1 and not endpoint.dry_run:
        encoder = encoder_for(settings, endpoint, building=True)
        for first in range(0, len(small), 100):
            rollouts = [rollout for each in small[first : first + 100] for rollout in each]
            embed(split_all(rollouts, settings.split).texts, encoder)


def _download(models: Sequence[str]) -> None:
    for name in models:
        with suppress(Exception):  # Loading the model tries again, and explains a failure.
            local.download(name)
