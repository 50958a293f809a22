import shutil
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from sentence_transformers import CrossEncoder, SentenceTransformer

from cotgraph.data.cache import Cache
from cotgraph.data.settings import LOCAL_JUDGE_MODEL
from cotgraph.embeddings import embed, entailment, local, local_encoder
from cotgraph.embeddings.parallel_batches import map_batches
from cotgraph.embeddings.threshold import check_threshold
from cotgraph.errors import InputError, ModelError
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


@pytest.fixture
def two_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)


def test_vectors_are_those_of_the_library_in_the_order_asked(encoder):
    texts = [*TEXTS, TEXTS[0]]
    stock = SentenceTransformer(SMALL_EMBEDDER).encode(texts, normalize_embeddings=True)
    assert (embed(texts, encoder) * stock).sum(axis=1) == pytest.approx(1, abs=2e-3)


def test_many_texts_get_the_same_vectors_and_verdicts_in_parallel(encoder, two_threads):
    texts = [f"Pen {at} holds {'very ' * (at % 40)}many goats." for at in range(500)]
    stock = SentenceTransformer(SMALL_EMBEDDER).encode(texts, normalize_embeddings=True)
    assert (embed(texts, encoder) * stock).sum(axis=1) == pytest.approx(1, abs=2e-3)
    claims = ["She has a dog.", "She has no pet.", "She has no pet."] * 90
    pairs = [(f"She has a dog and {at} cats.", claim) for at, claim in enumerate(claims)]
    assert entailment.entails(pairs) == [True, False, False] * 90


def test_workers_share_only_weights_stop_early_and_give_their_threads_back(two_threads):
    model, seen, both = torch.nn.Linear(2, 2), [], threading.Barrier(2, timeout=30)

    def work(model_copy, batch):
        if batch < 2:
            both.wait()
        seen.append((id(model_copy), model_copy.weight.data_ptr(), torch.get_num_threads()))
        return batch

    results = map_batches(model, work, range(1000))
    assert [next(results) for _ in range(3)] == [0, 1, 2]
    results.close()
    copies, weights, threads = map(set, zip(*seen, strict=True))
    assert (len(copies - {id(model)}), weights, threads) == (2, {model.weight.data_ptr()}, {1})
    assert len(seen) < 10
    with ThreadPoolExecutor(1) as later:
        assert later.submit(torch.get_num_threads).result() == 2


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
    assert local.best_precision() == want


def test_both_models_agree_with_themselves_in_bfloat16(encoder, monkeypatch):
    """Any processor can run it, if slowly."""
    monkeypatch.setattr(local, "load", local.load.__wrapped__)
    found = []
    for precision in ("float32", "bfloat16"):
        monkeypatch.setattr(local, "best_precision", lambda precision=precision: precision)
        found.append(embed(TEXTS, local.LocalEncoder(SMALL_EMBEDDER)))
        pairs = [("She has a black dog.", "She has a dog."), ("She has a dog.", "She has no pet.")]
        assert entailment.entails(pairs) == [True, False]
    assert not np.array_equal(*found)
    assert (found[0] * found[1]).sum(axis=1) == pytest.approx(1, abs=2e-3)


def test_a_released_model_is_freed_and_loads_again():
    encoder = local_encoder(SMALL_EMBEDDER)
    [(_, before)], model = encoder.encode(["One step."]), weakref.ref(encoder._model)
    local.release_models()
    assert model() is None
    [(_, after)] = encoder.encode(["One step."])
    assert np.array_equal(before, after)


def private_copy(make, name, folder, monkeypatch):
    """A model's download in a hub folder of the test's own, and the folder of its files."""
    monkeypatch.setattr(local, "load", local.load.__wrapped__)
    local.load(make, name)
    repository = f"models--{name.replace('/', '--')}"
    shutil.copytree(local._hub_folder() / repository, folder / "hub" / repository, symlinks=True)
    monkeypatch.setenv("SENTENCE_TRANSFORMERS_HOME", str(folder / "hub"))
    return folder / "hub" / repository / "snapshots" / local._commit(name)


def test_another_revision_of_a_model_has_a_cache_of_its_own(tmp_path, monkeypatch):
    files = private_copy(SentenceTransformer, SMALL_EMBEDDER, tmp_path, monkeypatch)
    before = local.LocalEncoder(SMALL_EMBEDDER).identity
    assert local.LocalEncoder(SMALL_EMBEDDER.split("/")[1]).identity[1:] == before[1:]
    (files.parents[1] / "refs" / "main").write_text("f" * 40)
    assert local.LocalEncoder(SMALL_EMBEDDER).identity != before


@pytest.mark.parametrize(
    ("make", "name", "lost"),
    [
        (SentenceTransformer, SMALL_EMBEDDER, "1_Pooling/config.json"),
        (CrossEncoder, LOCAL_JUDGE_MODEL, "tokenizer.json"),
    ],
)
def test_an_interrupted_download_is_finished(tmp_path, monkeypatch, make, name, lost):
    files = private_copy(make, name, tmp_path, monkeypatch)
    (files / lost).unlink()
    (files / "spm.model").unlink(missing_ok=True)
    with pytest.raises(ModelError, match="could not be loaded"):
        local.load(make, str(files))
    assert local.load(make, name).tokenizer.vocab_size > 30_000
    assert (files / lost).exists()


def test_a_threshold_that_unrelated_texts_pass_is_refused_with_a_better_one(encoder, capsys):
    texts = [f"Pen {at} holds many goats." for at in range(20)]
    check_threshold(embed(texts, encoder), encoder, 0.75)
    e5 = local.LocalEncoder("intfloat/e5-small-v2")
    with pytest.raises(InputError, match=r"threshold=0\.93"):
        check_threshold(embed(texts, e5), e5, 0.75)
    check_threshold(embed(texts, e5), e5, 0.93)
    assert "Warning" not in capsys.readouterr().err
    check_threshold(embed(texts, e5), e5, 0.82)
    assert "Warning" in capsys.readouterr().err


def fail_once(monkeypatch, owner, method):
    """Make the next call of a real model's method run out of GPU memory."""
    real = getattr(owner, method)

    def fail(*arguments, **options):
        monkeypatch.setattr(owner, method, real)
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB.")

    monkeypatch.setattr(owner, method, fail)


@pytest.mark.parametrize("method", ["__init__", "encode"])
def test_a_full_gpu_is_named_and_the_processor_goes_on(encoder, monkeypatch, capsys, method):
    stock = SentenceTransformer(SMALL_EMBEDDER).encode(TEXTS, normalize_embeddings=True)
    monkeypatch.setattr(local, "load", local.load.__wrapped__)
    fail_once(monkeypatch, SentenceTransformer, method)
    assert (embed(TEXTS, encoder) * stock).sum(axis=1) == pytest.approx(1, abs=2e-3)
    said = capsys.readouterr().err
    assert "GPU is out of memory" in said
    assert "Downloading" not in said
