"""An embedder from Python keeps its name for as long as it is the same, and shares it with none."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from sentence_transformers import SentenceTransformer

from cotgraph.embeddings.own import OwnEncoder, give_again, name_of
from cotgraph.errors import InputError, ModelError
from tests.conftest import SMALL_EMBEDDER

SCRIPT = """
import sys
import numpy as np
from cotgraph.embeddings.own import name_of

LETTERS = sys.argv[1]
def by_letters(texts):
    return np.array([[text.count(letter) for letter in LETTERS] for text in texts])
print(name_of(by_letters))
assert "torch" not in sys.modules
"""


class Letters:
    def __init__(self, letters):
        self.letters = letters

    def encode(self, texts):
        return np.array([[text.count(letter) for letter in self.letters] for text in texts])

    def doubled(self, texts):
        return 2 * self.encode(texts)


def test_a_function_has_one_name_in_every_process():
    def name_with(letters):
        return subprocess.check_output([sys.executable, "-c", SCRIPT, letters])

    # The fixed texts have neither of the last letters, so only the description tells them apart.
    assert name_with("ae#") == name_with("ae#") != name_with("ae@")


def test_a_model_is_known_by_its_weights():
    model = SentenceTransformer(SMALL_EMBEDDER)
    name = name_of(model.encode)
    assert name_of(model) == name_of(SentenceTransformer(SMALL_EMBEDDER).encode) == name
    wrapped = [name_of(lambda texts: model.encode(texts)) for _ in range(2)]
    assert wrapped[0] == wrapped[1]
    with torch.no_grad():
        next(model.parameters())[-1] += 0.1  # A rare token, which no fixed text has.
    assert name_of(model.encode) != name


def test_an_object_keeps_its_name_until_it_changes():
    model = Letters("ae")
    name = name_of(model.encode)
    assert name_of(model.encode) == name_of(model) == name
    assert name_of(model.doubled) == name_of(model.doubled) != name
    assert name_of(Letters("ae#")) != name_of(Letters("ae@"))
    model.letters = "st"
    with pytest.raises(ModelError, match="has changed"):
        next(OwnEncoder(name).encode(["A new step."]))
    assert name_of(model.encode) != name


def test_only_the_same_embedder_can_be_given_again():
    name = name_of(Letters("ae"))
    again = Letters("ae")
    give_again(again.encode, name)
    assert name_of(again.encode) == name
    with pytest.raises(InputError, match="gives other vectors"):
        give_again(Letters("st"), name)
