"""The embedder against the stock call, and against this machine's matrix-multiply rate.

python -m benchmarks.embedder FILE [--texts 1500]
"""

import argparse
import random
from pathlib import Path

import torch

from benchmarks.timing import timed
from cotgraph.data.settings import BuildSettings
from cotgraph.embeddings import local, local_encoder
from cotgraph.ingest.read import read
from cotgraph.ingest.steps import split_all


def multiply_rate():
    """Operations a second on matrices of the model's shape: the best of several tries."""
    precision = getattr(torch, local.best_precision())
    left = torch.rand(2048, 768, dtype=precision)
    right = torch.rand(768, 3072, dtype=precision)
    return 2 * 2048 * 768 * 3072 / min(timed(torch.mm, left, right)[0] for _ in range(20))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--texts", type=int, default=1500)
    options = parser.parse_args()
    steps = split_all(read(options.file).problems[0].rollouts, "chunks")
    texts = random.Random(0).sample(steps.texts, options.texts)
    encoder = local_encoder(BuildSettings().embedder)
    model = encoder._model
    model.encode(texts[:32])
    weights = sum(
        each.weight.numel()
        for name, each in model.named_modules()
        if isinstance(each, torch.nn.Linear) and "pooler" not in name
    )
    needed = 2 * weights * sum(encoder._token_counts(texts))
    rate = multiply_rate()
    print(f"{local.best_precision()}: {rate / 1e9:.0f} billion operations a second")
    for name, run in {
        "stock": model.encode,
        "cotgraph": lambda each: list(encoder.encode(each)),
    }.items():
        seconds, _ = timed(run, texts)
        print(
            f"{name:9} {len(texts) / seconds:6.1f} texts a second, {needed / seconds / rate:.0%} of that rate"
        )


if __name__ == "__main__":
    main()
