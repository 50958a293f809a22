import numpy as np
import pytest

from cotgraph.errors import ModelError
from cotgraph.providers import entailment, local_models
from cotgraph.providers.cache import Cache
from cotgraph.providers.embedder import LocalEncoder, embed, local_encoder
from tests.conftest import SMALL_EMBEDDER

TEXTS = [
    "Add them up.",
    "A much longer step, with many more words in it than the others.",
    "Sum them.",
]


class Counting:
    """The real model, and a list of what it was asked."""

    def __init__(self):
        self.real, self.asked = local_encoder(SMALL_EMBEDDER), []
        self.identity = self.real.identity

    def encode(self, texts):
        self.asked += texts
        return self.real.encode(texts)


@pytest.fixture
def encoder(tmp_path, monkeypatch):
    monkeypatch.setenv("COTGRAPH_CACHE", str(tmp_path))
    return Counting()


def test_vectors_are_those_of_the_library_in_the_order_asked(encoder):
    from sentence_transformers import SentenceTransformer

    texts = [*TEXTS, TEXTS[0]]
    stock = SentenceTransformer(SMALL_EMBEDDER).encode(texts, normalize_embeddings=True)
    assert (embed(texts, encoder) * stock).sum(axis=1) == pytest.approx(1, abs=2e-3)


def test_each_distinct_text_is_embedded_once(encoder):
    first = embed(TEXTS * 2, encoder)
    again = embed([*TEXTS, "A new one."], encoder)
    assert encoder.asked == [*TEXTS, "A new one."]
    assert np.array_equal(first[:3], again[:3])


@pytest.mark.parametrize("where", ["header", "vector", "end"])
def test_a_damaged_cache_costs_time_and_changes_nothing(encoder, where):
    good = embed(TEXTS, encoder)
    path = Cache("embeddings", *encoder.identity).path
    data = bytearray(path.read_bytes())
    at = {"header": 0, "vector": data.index(good[1].tobytes()[:40]), "end": len(data) // 2}[where]
    data[at : None if where == "end" else at + 30] = b"\x7f" * 30
    path.write_bytes(data)
    assert (embed(TEXTS, encoder) * good).sum(axis=1) == pytest.approx(1, abs=2e-3)
    assert len(encoder.asked) > len(TEXTS)


def test_a_folder_that_holds_no_model_is_named(tmp_path, encoder):
    with pytest.raises(ModelError, match="could not be loaded"):
        embed(TEXTS, local_encoder(str(tmp_path)))


@pytest.mark.parametrize(
    ("features", "want"), [({"avx512_bf16": True}, "bfloat16"), ({"avx2": True}, "float32")]
)
def test_bfloat16_is_for_processors_that_have_it(monkeypatch, features, want):
    monkeypatch.setattr("torch.accelerator.is_available", lambda: False)
    monkeypatch.setattr("torch.cpu.get_capabilities", lambda: features)
    assert local_models.best_precision() == want


def test_both_models_agree_with_themselves_in_bfloat16(encoder, monkeypatch):
    """Any processor can run it, if slowly."""
    monkeypatch.setattr(entailment, "_model", entailment._model.__wrapped__)
    found = []
    for precision in ("float32", "bfloat16"):
        monkeypatch.setattr(local_models, "best_precision", lambda precision=precision: precision)
        found.append(embed(TEXTS, LocalEncoder(SMALL_EMBEDDER)))
        pairs = [("She has a black dog.", "She has a dog."), ("She has a dog.", "She has no pet.")]
        assert entailment.entails(pairs) == [True, False]
    assert not np.array_equal(*found)
    assert (found[0] * found[1]).sum(axis=1) == pytest.approx(1, abs=2e-3)
