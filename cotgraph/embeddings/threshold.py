"""Whether a threshold suits an embedder. Some, such as E5, find any two texts alike."""

import numpy as np

from cotgraph.data.settings import BuildSettings
from cotgraph.embeddings.encoder import Encoder, Vectors, embed
from cotgraph.errors import InputError
from cotgraph.interface import option
from cotgraph.progress import note

_UNRELATED = (
    "The ferry left the harbour an hour late.",
    "Multiply both sides by seven.",
    "Her grandmother grew tomatoes on the balcony.",
    "The function returns an empty list.",
    "Inflation fell for the third month running.",
    "Penguins cannot fly.",
    "Wait, that seems rude.",
    "The violin needs new strings.",
    "Insulin lowers the sugar in blood.",
    "He was acquitted on appeal.",
    "Snow closed the mountain pass.",
    "Who won the cup final?",
)


def check_threshold(vectors: Vectors, encoder: Encoder, threshold: float) -> None:
    """Refuse a threshold that unrelated texts pass, and point out one that is not far above them."""
    mean = vectors.mean(axis=0)
    if len(vectors) < len(_UNRELATED) or mean @ mean < 0.5:  # The mean cosine of two steps.
        return
    unrelated = embed(_UNRELATED, encoder)
    cosines = (unrelated @ unrelated.T)[np.triu_indices(len(unrelated), 1)]
    usual = float(np.median(cosines))
    if usual < 0.3 or threshold >= (1 + usual) / 2:
        return
    # The default is meant for an embedder that puts unrelated texts at 0.
    better = round(usual + (1 - usual) * BuildSettings.threshold, 2)
    message = (
        f"This embedder gives unrelated texts a cosine of about {usual:.2f}, so a threshold of "
        f"{threshold:g} joins steps that differ. Give {option('threshold', better)}."
    )
    if cosines.max() >= threshold:
        raise InputError(message)
    note(f"Warning: {message}")
