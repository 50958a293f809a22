"""A logistic regression from a sentence, and the role before it, to its role.

It is fitted at first use on the model-labelled traces in `examples/`, and needs no other model.
"""

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import resources
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from cotgraph.data.arrays import Floats, Ints, RaggedArray, Steps
from cotgraph.data.cache import Cache, digest
from cotgraph.data.records import REASONING_ROLES
from cotgraph.ingest.roles.features import Matrix, Sentences, sentence_features, terms, tokens
from cotgraph.ingest.steps import gather
from cotgraph.ingest.steps.split import split_steps

_FOLDER = resources.files("cotgraph.ingest.roles")
_COUNT = len(REASONING_ROLES)
_WORD_SCALE, _BEFORE_SCALE = 1.5, 0.5
_INVERSE_PENALTY = 1.5


class Trace(NamedTuple):
    """Labelled reasoning, one sentence a line."""

    prompt: str | None
    lines: list[str]
    roles: list[str]

    @property
    def reasoning(self) -> str:
        return "\n".join(self.lines)

    def line_of(self, offsets: Ints) -> Ints:
        ends = np.cumsum([len(line) + 1 for line in self.lines])
        return np.searchsorted(ends, offsets, side="right")


@cache
def examples() -> list[Trace]:
    traces = []
    for file in sorted((_FOLDER / "examples").iterdir(), key=lambda file: file.name):
        for block in file.read_text("utf-8").strip().split("\n\n"):
            labels, texts = zip(*(line.split(": ", 1) for line in block.splitlines()), strict=True)
            traces.append(Trace(texts[0], list(texts[1:]), list(labels[1:])))
    return traces


@dataclass(frozen=True)
class Classifier:
    vocabulary: list[str]
    weights: Floats
    """A column a role. The rows are the features, then each role before, then the intercept."""

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {term: column for column, term in enumerate(self.vocabulary)}

    def label(self, steps: Steps, sentences: Sentences, prompts: Iterable[str]) -> Ints:
        """Each sentence's role, as its index in `REASONING_ROLES`."""
        scores, row = self.weights[-1], 0
        for pool, values in sentence_features(steps, sentences, prompts, self._columns):
            weights = self.weights[row : (row := row + values.shape[1])]
            scores = scores + pool @ (values @ weights.astype(values.dtype))
        return _decode(scores, self.weights[row:-1], sentences.rollouts)


def _decode(scores: Floats, after: Floats, rollouts: RaggedArray) -> Ints:
    """The likeliest role of each sentence, summed over what the one before it may have been."""
    given = special.softmax(scores[:, None, :] + after, axis=2)
    chances = special.softmax(scores, axis=1)
    order = np.argsort(rollouts.places, kind="stable")
    for now in np.split(order, np.cumsum(np.bincount(rollouts.places))[:-1])[1:]:
        chances[now] = np.einsum("sb,sbr->sr", chances[now - 1], given[now])
    return np.asarray(chances.argmax(axis=1), np.int64)


@cache
def default_classifier() -> Classifier:
    """From the disk cache, if it was fitted before."""
    saved = Cache("roles")
    code = [(_FOLDER / name).read_text("utf-8") for name in ("classifier.py", "features.py")]
    key = digest(examples(), code)
    if content := saved.get(key):
        arrays = np.load(io.BytesIO(content))
        return Classifier(arrays["vocabulary"].tolist(), arrays["weights"])
    fitted = fit(examples())
    np.savez_compressed(file := io.BytesIO(), vocabulary=fitted.vocabulary, weights=fitted.weights)
    saved.put(key, file.getvalue())
    return fitted


def fit(traces: Sequence[Trace]) -> Classifier:
    from sklearn.linear_model import LogisticRegression

    split = [gather([split_steps(trace.reasoning)]) for trace in traces]
    texts = [text for steps in split for text in steps.texts]
    vocabulary = sorted({term for text in texts for kind in terms(tokens(text)) for term in kind})
    columns = {term: column for column, term in enumerate(vocabulary)}
    rows = [
        _rows(trace, prompts, steps, columns)
        for trace, steps in zip(traces, split, strict=True)
        # Rollouts often come with no prompt, so each trace is learnt both ways.
        for prompts in ([trace.prompt or ""], [])
    ]
    features = sparse.vstack([each[0] for each in rows], format="csr")
    scales = np.ones(features.shape[1])
    scales[: 2 * len(vocabulary)], scales[-_COUNT:] = _WORD_SCALE, _BEFORE_SCALE
    model = LogisticRegression(C=_INVERSE_PENALTY, max_iter=500, tol=1e-3)
    model.fit(features @ sparse.diags_array(scales), np.concatenate([each[1] for each in rows]))
    return Classifier(vocabulary, np.vstack([model.coef_.T * scales[:, None], model.intercept_]))


def _rows(
    trace: Trace, prompts: list[str], steps: Steps, columns: dict[str, int]
) -> tuple[Matrix, Ints]:
    """The features and the role of each of a trace's sentences."""
    sentences = Sentences.among([trace.reasoning], steps)
    firsts = np.flatnonzero(np.diff(sentences.of_step.items, prepend=-1))
    of_line = np.array([REASONING_ROLES.index(role) for role in trace.roles])
    roles = of_line[trace.line_of(steps.starts.items[firsts])]
    before = np.vstack([np.zeros(_COUNT), np.eye(_COUNT)[roles[:-1]]])
    blocks = sentence_features(steps, sentences, prompts, columns)
    pooled = [sparse.csr_array(pool @ values) for pool, values in blocks]
    return sparse.hstack([*pooled, sparse.csr_array(before)]), roles
