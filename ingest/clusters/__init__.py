"""Stage 1: complete linkage over unit vectors, without the full similarity matrix.

Two texts *match* when their cosine reaches the threshold and they are not in conflict. Then
(a) every two texts in a cluster match, and (b) no two clusters can be joined without breaking (a).
"""

import numpy as np
from numpy.typing import NDArray

from cotgraph.embeddings import Vectors
from cotgraph.ingest.clusters.assignment import assign
from cotgraph.ingest.clusters.conflicts import Conflicts
from cotgraph.ingest.clusters.linkage import complete_linkage
from cotgraph.ingest.clusters.pairs import BYTES_A_PAIR, matching_pairs
from cotgraph.progress import note


def cluster_texts(
    vectors: Vectors, conflicts: Conflicts, threshold: float, memory_gb: float = 2.0
) -> NDArray[np.int64]:
    """A cluster for each text, numbered from 0.

    The first texts, as many as the memory holds the matching pairs of, are clustered exactly, and
    the rest are assigned. So put the texts that matter most first.
    """
    pairs = matching_pairs(vectors, conflicts, threshold, int(memory_gb * 1e9 / BYTES_A_PAIR))
    labels = np.unique(complete_linkage(*pairs), return_inverse=True)[1]
    del pairs
    if len(labels) == len(vectors):
        return labels
    note(
        f"{len(labels):,} distinct steps were clustered exactly within {memory_gb:g} GB; "
        f"the other {len(vectors) - len(labels):,} are assigned to clusters."
    )
    return assign(vectors, conflicts, threshold, labels)
