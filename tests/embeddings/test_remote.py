import numpy as np
import pytest

from cotgraph.embeddings import embed
from cotgraph.embeddings.remote import RemoteEncoder
from cotgraph.errors import ModelError
from tests.llm.stand_in import Raw, in_turn


def backwards(body):
    data = [{"index": at, "embedding": [int(text), 1]} for at, text in enumerate(body["input"])]
    return {"data": data[::-1]}


def test_each_text_gets_its_own_vector_once(serve, monkeypatch):
    monkeypatch.setenv("MY_KEY", "secret")
    server = serve(in_turn(Raw(429), backwards))
    texts = [str(number) for number in range(70)]
    for _ in range(2):
        vectors = embed(texts, RemoteEncoder("e", server.url, "MY_KEY"))
        np.testing.assert_allclose(vectors[:, 0] / vectors[:, 1], range(70), rtol=1e-5)
    assert [request.path for request in server.requests] == ["/v1/embeddings"] * 4
    assert server.requests[0].headers["authorization"] == "Bearer secret"


@pytest.mark.parametrize(
    "vectors", [[[1, 2]], [[1, 2], [3]], [[1, 2], [0, 0]], [[1, 2], [None, 1]], [[1], [2], [3]]]
)
def test_unusable_vectors_are_an_error(serve, vectors):
    server = serve(lambda body: vectors)
    with pytest.raises(ModelError, match="usable vector"):
        embed(["a", "b"], RemoteEncoder("e", server.url))
