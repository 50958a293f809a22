"""Inferred vectors, with the real models."""

import numpy as np

from cotgraph import example
from cotgraph.data.settings import BuildSettings
from cotgraph.embeddings import embed, inferred, local_encoder
from cotgraph.ingest.read import read
from cotgraph.ingest.steps import split_all
from tests.conftest import SMALL_EMBEDDER


class Counting:
    def __init__(self, encoder):
        self.encoder, self.texts = encoder, []
        self.identity = (*encoder.identity, "counted")

    def encode(self, texts):
        self.texts += texts
        return self.encoder.encode(texts)


def test_a_fifth_is_embedded_and_the_rest_come_close(monkeypatch, tmp_path):
    monkeypatch.setenv("COTGRAPH_CACHE", str(tmp_path))
    monkeypatch.setattr(inferred, "FEWEST_TEXTS", 100)
    steps = split_all(read(example.ROLLOUTS).problems[0].rollouts[:120], "chunks")
    uses, large = np.bincount(steps.wordings.items), Counting(local_encoder(SMALL_EMBEDDER))
    vectors = inferred.embed_steps(steps.texts, uses, large, "basis")
    assert len(large.texts) == len(steps.texts) // 5
    assert np.median((vectors * embed(steps.texts, large.encoder)).sum(axis=1)) > 0.93
    again = inferred.embed_steps([*steps.texts, "A new step."], np.append(uses, 1), large, "basis")
    assert np.array_equal(again[:-1], vectors) and large.texts[len(steps.texts) // 5 :] == [
        "A new step."
    ]


def test_the_settings_alone_decide_whether_vectors_are_inferred():
    many = [str(at) for at in range(inferred.FEWEST_TEXTS)]
    assert inferred.basis_for(many, BuildSettings())
    assert not inferred.basis_for(many[1:], BuildSettings())
    assert not inferred.basis_for(many, BuildSettings(exact=True))
    assert not inferred.basis_for(many, BuildSettings(embedder=SMALL_EMBEDDER))
