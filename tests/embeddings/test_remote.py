import zlib

import numpy as np
import pytest

from cotgraph.data.settings import BuildSettings
from cotgraph.embeddings import embed
from cotgraph.embeddings.backends import encoder_for
from cotgraph.embeddings.remote import FIXED_TEXT
from cotgraph.errors import ModelError
from cotgraph.llm.endpoint import Endpoint
from tests.llm.stand_in import Raw, in_turn


def encoder(server, key=None, *, building=True, **endpoint):
    settings = BuildSettings(embedder=f"{server.url}#e", embedder_key_env=key)
    return encoder_for(settings, Endpoint(**endpoint), building=building)


def backwards(body):
    numbers = [1 if text == FIXED_TEXT else int(text) for text in body["input"]]
    return {"data": [{"index": at, "embedding": [n, 1]} for at, n in enumerate(numbers)][::-1]}


def model(seed, width=16):
    """A server's model: a vector of its own for each text, with the noise of real arithmetic."""
    noise = np.random.default_rng(0)

    def vector(text):
        exact = np.random.default_rng([seed, zlib.crc32(text.encode())]).normal(size=width)
        return (exact + noise.normal(size=width) / 1e4).tolist()

    return lambda body: [vector(text) for text in body["input"]]


def unit(respond, texts):
    vectors = np.array(respond({"input": texts}))
    return pytest.approx(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), abs=1e-3)


def embedded(server):
    return [text for body in server.bodies for text in body["input"] if text != FIXED_TEXT]


def test_each_text_gets_its_own_vector_once(serve, monkeypatch):
    monkeypatch.setenv("MY_KEY", "secret")
    server = serve(in_turn(Raw(429), backwards))
    texts = [str(number) for number in range(70)]
    for _ in range(2):
        vectors = embed(texts, encoder(server, "MY_KEY"))
        np.testing.assert_allclose(vectors[:, 0] / vectors[:, 1], range(70), rtol=1e-5)
    assert sorted(embedded(server)) == sorted(texts)
    assert {request.path for request in server.requests} == {"/v1/embeddings"}
    assert max(len(body["input"]) for body in server.bodies) == 32
    assert server.requests[0].headers["authorization"] == "Bearer secret"


@pytest.mark.parametrize(
    "vectors", [[[1, 2]], [[1, 2], [3]], [[1, 2], [0, 0]], [[1, 2], [None, 1]], [[1], [2], [3]]]
)
def test_unusable_vectors_are_an_error(serve, vectors):
    server = serve(lambda body: [*(vectors if len(body["input"]) > 1 else []), [1, 2]])
    with pytest.raises(ModelError, match="usable vector"):
        embed(["a", "b"], encoder(server))


def test_an_index_of_0_may_be_left_out(serve):
    def gemini(body):
        first, *others = model(1)(body)
        rest = [{"index": at, "embedding": row} for at, row in enumerate(others, start=1)]
        return {"data": [{"embedding": first}, *rest]}

    assert embed(["a", "b"], encoder(serve(gemini))) == unit(model(1), ["a", "b"])


@pytest.mark.parametrize("width", [16, 8])
def test_the_vectors_of_two_models_at_one_address_never_mix(serve, capsys, width):
    server = serve(model(1))
    embed(["a", "b"], encoder(server))
    server.respond = model(2, width)
    with pytest.raises(ModelError, match="Another model"):
        embed(["a", "c"], encoder(server, building=False))
    assert embed(["a", "c"], encoder(server)) == unit(model(2, width), ["a", "c"])
    assert "Another model" in capsys.readouterr().err
    server.respond, server.requests = model(1), []
    assert embed(["a", "b", "c"], encoder(server)) == unit(model(1), ["a", "b", "c"])
    assert embedded(server) == ["c"]


def test_a_model_that_changes_in_mid_run_leaves_nothing_in_the_cache(serve):
    server = serve(in_turn(model(1), model(1), model(2)))
    texts = [str(number) for number in range(70)]
    with pytest.raises(ModelError, match="Another model"):
        embed(texts, encoder(server, concurrency=1))
    server.respond = model(1)
    assert embed(texts, encoder(server)) == unit(model(1), texts)


def test_cached_vectors_are_read_while_the_server_is_down(serve):
    server = serve(model(1))
    embed(["a"], encoder(server))
    server.respond = lambda body: Raw(503)
    assert embed(["a"], encoder(server, building=False)) == unit(model(1), ["a"])


def test_an_ingests_time_out_and_retries_reach_the_embedder(serve, cli, write, workspace):
    server = serve(None)
    server.respond = server.hang
    failed = cli(
        *("ingest", write([{"reasoning": "One."}]), "--name", "slow", "--judge", "none"),
        *("--embedder", f"{server.url}#e", "--timeout", 0.5, "--retries", 1),
    )
    assert (failed.status, "within 0.5 s" in failed.err, len(server.requests)) == (2, True, 2)
