"""A small local model that says whether one text entails or contradicts another."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from cotgraph.data.cache import Cache, digest
from cotgraph.data.settings import LOCAL_JUDGE_MODEL
from cotgraph.embeddings import local
from cotgraph.embeddings.parallel_batches import map_batches
from cotgraph.progress import stage

if TYPE_CHECKING:
    from sentence_transformers import CrossEncoder

_BATCH = 32
_SURE = 0.9


def entails(pairs: Sequence[tuple[str, str]]) -> list[bool]:
    """For each (premise, hypothesis), whether entailment is the likeliest relation. Cached."""
    return _judged(pairs, _ask, "Judging cluster pairs")


def contradicts(pairs: Sequence[tuple[str, str]]) -> list[bool]:
    """For each (premise, hypothesis), whether the model is sure of a contradiction. Cached."""
    return _judged(pairs, _ask_contradiction, "Looking for opposites", "contradicts", _SURE)


def _judged(
    pairs: Sequence[tuple[str, str]],
    ask: Callable[["CrossEncoder", list[tuple[str, str]]], list[bool]],
    title: str,
    *question: object,
) -> list[bool]:
    """`question` keeps the verdicts of one `ask` apart from another's in the cache."""
    revision = local.revision(LOCAL_JUDGE_MODEL, _model)
    store = Cache("verdicts", LOCAL_JUDGE_MODEL, local.best_precision(), revision, *question)
    keys = [digest(*pair) for pair in pairs]
    verdicts = list(store.get_many(keys))
    missing = [at for at, verdict in enumerate(verdicts) if verdict is None]
    missing.sort(key=lambda at: sum(map(len, pairs[at])))
    batches = [missing[first : first + _BATCH] for first in range(0, len(missing), _BATCH)]
    with stage(title, len(missing)) as advance:
        questions = [[pairs[at] for at in batch] for batch in batches]
        answers = map_batches(_model(), ask, questions) if missing else []
        for batch, found in zip(batches, answers, strict=True):
            fresh = [b"1" if yes else b"0" for yes in found]
            store.put_many(zip([keys[at] for at in batch], fresh, strict=True))
            for at, verdict in zip(batch, fresh, strict=True):
                verdicts[at] = verdict
            advance(len(batch))
    return [verdict == b"1" for verdict in verdicts]


def _ask(model: "CrossEncoder", pairs: list[tuple[str, str]]) -> list[bool]:
    scores = model.predict(pairs, batch_size=_BATCH, show_progress_bar=False)
    names: dict[int, str] = getattr(model.config, "id2label", {})
    return [names[int(row.argmax())] == "entailment" for row in scores]


def _ask_contradiction(model: "CrossEncoder", pairs: list[tuple[str, str]]) -> list[bool]:
    chances = model.predict(pairs, batch_size=_BATCH, apply_softmax=True, show_progress_bar=False)
    columns: dict[str, int] = getattr(model.config, "label2id", {})
    return [bool(row[columns["contradiction"]] >= _SURE) for row in chances]


def _model() -> "CrossEncoder":
    from sentence_transformers import CrossEncoder

    model: CrossEncoder = local.load(CrossEncoder, LOCAL_JUDGE_MODEL)
    return model
