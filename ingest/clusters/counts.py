"""The counts and rates on a graph's clusters and answers."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse, special

from cotgraph.data.arrays import Floats, Ints, RaggedArray, Steps
from cotgraph.data.records import NO_ANSWER, Rollout
from cotgraph.embeddings import Vectors
from cotgraph.ingest.clusters.similarity import by_centrality


def by_use(labels: Ints, wordings: RaggedArray) -> Ints:
    """Number the clusters anew, so that cluster 0 is the one that most rollouts pass through."""
    paths = wordings.map(labels)
    first_text = np.unique(labels, return_index=True)[1]
    order = np.lexsort((first_text, -np.bincount(paths.items), -np.bincount(paths.visits()[1])))
    return np.argsort(order)[labels]


def cluster_figures(
    rollouts: Sequence[Rollout], steps: Steps, vectors: Vectors, labels: Ints
) -> pd.DataFrame:
    """A row for each cluster. A rollout counts once, however often it passes through."""
    paths = steps.wordings.map(labels)
    uses = np.bincount(steps.wordings.items)
    rollout, cluster = paths.visits()
    through = sparse.csr_array(
        (np.ones(len(rollout)), (cluster, rollout)), (labels.max() + 1, len(paths))
    )
    graded = through @ np.array([r.correct is not None for r in rollouts], float)
    right = through @ np.array([r.correct is True for r in rollouts], float)
    with np.errstate(invalid="ignore"):
        p_correct = right / graded
    return pd.DataFrame(
        {
            "id": np.arange(through.shape[0]),
            "text": [steps.texts[m[uses[m].argmax()]] for m in by_centrality(vectors, labels)],
            "steps": np.bincount(paths.items),
            "rollouts": np.bincount(cluster),
            "graded": graded.astype(np.int64),
            "p_correct": p_correct,
            "entropy": binary_entropy(p_correct),
            "answer_entropy": _answer_entropy(through, rollouts),
        }
    )


def binary_entropy(p: Floats) -> Floats:
    return np.asarray((special.entr(p) + special.entr(1 - p)) / np.log(2))


def _answer_entropy(through: "sparse.csr_array[np.float64]", rollouts: Sequence[Rollout]) -> Floats:
    """In bits, over the rollouts that gave an answer."""
    codes, values = pd.factorize(pd.Series([r.answer for r in rollouts], dtype=object), sort=True)
    answered = np.flatnonzero(codes >= 0)
    gave = sparse.csr_array(
        (np.ones(len(answered)), (answered, codes[answered])), (len(rollouts), max(len(values), 1))
    )
    counts = (through @ gave).sorted_indices().tocoo()
    totals = np.bincount(counts.row, counts.data, minlength=counts.shape[0])
    terms = special.entr(counts.data / totals[counts.row]) / np.log(2)
    return np.where(totals > 0, np.bincount(counts.row, terms, minlength=len(totals)), np.nan)


def answer_figures(rollouts: Sequence[Rollout]) -> pd.DataFrame:
    """A row for each answer, commonest first. `correct` is null unless its rollouts agree on it."""
    groups: dict[str, list[bool | None]] = {}
    for rollout in rollouts:
        groups.setdefault(rollout.answer_node, []).append(rollout.correct)
    rows = [
        (value, _agreed(grades) if value != NO_ANSWER else None, len(grades))
        for value, grades in sorted(groups.items(), key=lambda item: (-len(item[1]), item[0]))
    ]
    return pd.DataFrame(rows, columns=["value", "correct", "rollouts"], dtype=object)


def _agreed(grades: list[bool | None]) -> bool | None:
    given = set(grades) - {None}
    return given.pop() if len(given) == 1 else None
