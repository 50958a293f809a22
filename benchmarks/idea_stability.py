"""Whether the first finding of `why` outlasts a small change in the vectors.

    python -m benchmarks.idea_stability FILE...

Each file is built twice, the second time with every vector rounded to bfloat16. The figure is the
Jaccard index of the rollouts that the first finding marks.
"""

import argparse
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

import cotgraph
from cotgraph.embeddings import Vectors, inferred
from cotgraph.progress import quietly

_NAME = "idea-stability"


@contextmanager
def rounded_vectors() -> Iterator[None]:
    import torch

    exact = inferred.embed_steps

    def rounded(*arguments: Any) -> Vectors:
        return np.asarray(torch.from_numpy(exact(*arguments)).bfloat16().float().numpy())

    with ExitStack() as stack:
        for module in ("cotgraph.ingest.build", "cotgraph.embeddings.inferred"):
            stack.enter_context(mock.patch(f"{module}.embed_steps", rounded))
        yield


def first_finding(workspace: cotgraph.Workspace, path: Path) -> tuple[str, set[int]]:
    with quietly():
        leading = workspace.ingest(path, _NAME).why().leading
        workspace.remove(_NAME)
    if not leading:
        return "no finding", set()
    return leading[0].feature.text, set(leading[0].side.rollouts.tolist())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    with cotgraph.connect() as workspace:
        for path in parser.parse_args().files:
            text, plain = first_finding(workspace, path)
            with rounded_vectors():
                other_text, rounded = first_finding(workspace, path)
            jaccard = len(plain & rounded) / len(plain | rounded) if plain | rounded else np.nan
            sizes = f"{len(plain)} and {len(rounded)} rollouts"
            print(f"{path.name}: {jaccard:.2f}, {sizes}: {text!r}, {other_text!r}", flush=True)


if __name__ == "__main__":
    main()
