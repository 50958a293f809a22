"""Choosing the encoder that a graph's settings name."""

from cotgraph.data.settings import BuildSettings
from cotgraph.embeddings import Encoder, local_encoder
from cotgraph.errors import InputError
from cotgraph.interface import option


def encoder_for(settings: BuildSettings) -> Encoder:
    if not settings.embeds_remotely:
        return local_encoder(settings.embedder)
    url, _, model = settings.embedder.partition("#")
    if not model:
        raise InputError(f"Name the model after the address: {option('embedder', 'URL#MODEL')}.")
    from cotgraph.embeddings.remote import RemoteEncoder

    return RemoteEncoder(model, url, settings.embedder_key_env)
