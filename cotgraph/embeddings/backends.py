"""Choosing the encoder that a graph's settings name."""

from dataclasses import replace

from cotgraph.data.settings import BuildSettings
from cotgraph.embeddings import Encoder, local_encoder, own
from cotgraph.errors import InputError
from cotgraph.interface import option
from cotgraph.llm.endpoint import Endpoint


def encoder_for(
    settings: BuildSettings, endpoint: Endpoint | None = None, *, building: bool = False
) -> Encoder:
    """A remote encoder takes the time-out, retries and concurrency of `endpoint`, and no more."""
    if settings.embedder.startswith(own.PREFIX):
        return own.OwnEncoder(settings.embedder)
    if not settings.embeds_remotely:
        return local_encoder(settings.embedder)
    url, _, model = settings.embedder.partition("#")
    if not model:
        raise InputError(f"Name the model after the address: {option('embedder', 'URL#MODEL')}.")
    from cotgraph.embeddings.remote import RemoteEncoder

    limits = replace(
        endpoint or Endpoint(), base_url=url, api_key_env=settings.embedder_key_env, max_calls=None
    )
    return RemoteEncoder(model, limits, recheck=building)
