"""A logistic regression from a sentence's TF-IDF terms and its context to its role.

It is fitted at first use on the model-labelled traces in `examples/`, and needs no other model.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib import metadata, resources
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from cotgraph.data.arrays import Ints, RaggedArray
from cotgraph.data.cache import remembered
from cotgraph.data.records import REASONING_ROLES
from cotgraph.ingest.roles.features import Features, features_of

_VERSION = 3
"""Raise it when the examples, the features or the pipeline change."""
_INVERSE_PENALTY = 5
_TERM_WEIGHT = 0.3
"""Of a term against the context, before its inverse document frequency of about 5."""


class LabelledTrace(NamedTuple):
    """Reasoning, one sentence a line, with the role of each."""

    prompt: str | None
    lines: list[str]
    roles: list[str]


def examples() -> list[LabelledTrace]:
    folder = resources.files("cotgraph.ingest.roles") / "examples"
    traces = []
    for file in sorted(folder.iterdir(), key=lambda file: file.name):
        for block in file.read_text("utf-8").strip().split("\n\n"):
            labels, texts = zip(*(line.split(": ", 1) for line in block.splitlines()), strict=True)
            traces.append(LabelledTrace(texts[0], list(texts[1:]), list(labels[1:])))
    return traces


@dataclass(frozen=True)
class RoleClassifier:
    vocabulary: Ints
    pipeline: Any

    def predict(self, features: Features) -> Ints:
        """Each sentence's role, as its index in `REASONING_ROLES`."""
        return np.asarray(self.pipeline.predict(_matrix(features, self.vocabulary)), np.int64)


@cache
def default_classifier() -> RoleClassifier:
    # A pickled pipeline holds only for the scikit-learn that made it.
    library = metadata.version("scikit-learn")
    return remembered("roles", _VERSION, lambda: fit(examples()), key=library)


def fit(traces: Sequence[LabelledTrace]) -> RoleClassifier:
    from sklearn.compose import make_column_transformer
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    # Rollouts often come with no prompt, so each trace is learnt both ways.
    traces = [*traces, *(trace._replace(prompt=None) for trace in traces)]
    lines = [line for trace in traces for line in trace.lines]
    roles = [REASONING_ROLES.index(role) for trace in traces for role in trace.roles]
    bounds = np.cumsum([0, *(len(trace.lines) for trace in traces)])
    prompts = [trace.prompt or "" for trace in traces]
    features = features_of(lines, RaggedArray(np.arange(len(lines)), bounds), prompts)
    vocabulary = np.unique(features.terms)
    pipeline = make_pipeline(
        make_column_transformer(
            (TfidfTransformer(norm=None), slice(len(vocabulary))), remainder="passthrough"
        ),
        # The solver is run to its end, so that every machine reaches the same weights.
        LogisticRegression(
            C=_INVERSE_PENALTY, solver="newton-cg", tol=1e-8, class_weight="balanced"
        ),
    )
    return RoleClassifier(vocabulary, pipeline.fit(_matrix(features, vocabulary), roles))


def _matrix(features: Features, vocabulary: Ints) -> Any:
    """Which known terms each sentence has, and then its context."""
    columns = pd.Index(vocabulary).get_indexer(pd.Index(features.terms))
    known = columns >= 0
    has_term = sparse.csr_array(
        (np.ones(known.sum(), bool), (features.sentences[known], columns[known])),
        shape=(len(features.context), len(vocabulary)),
    )
    # Unknown terms count towards a sentence's length. Otherwise, on a new topic, a lone "but"
    # would stand for the whole sentence.
    lengths = np.bincount(features.sentences, minlength=len(features.context)) + 1
    weighted = sparse.diags_array(_TERM_WEIGHT / np.sqrt(lengths)) @ has_term
    return sparse.hstack([weighted, sparse.csr_array(features.context)], "csr")
