"""Texts to unit vectors: `encoder.py` has the protocol, and each back end has a file."""

from cotgraph.embeddings.encoder import Encoder, Vectors, embed
from cotgraph.embeddings.local import local_encoder

__all__ = ["Encoder", "Vectors", "embed", "local_encoder"]
