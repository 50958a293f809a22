"""One sentence in several typographies, which an embedder can set far apart."""

import numpy as np
import pandas as pd
import regex

from cotgraph.data.arrays import Ints, Steps
from cotgraph.text import unlisted

_EMPHASIS = regex.compile(r"(?<![\w)])\*\*(?=\S)|(?<=\S)\*\*(?![\w(])")


def gather_twins(steps: Steps, claim_of: Ints, labels: Ints) -> Ints:
    """Move all typographies of a sentence to the cluster that holds most of its steps.

    Twins make the same claim, so a move brings no conflict into a cluster.
    """
    texts = pd.DataFrame({"bare": map(bare_form, steps.texts), "claim": claim_of})
    sentence = texts.groupby(["bare", "claim"], sort=False).ngroup().to_numpy()
    places = pd.DataFrame(
        {"sentence": sentence, "label": labels, "uses": np.bincount(steps.wordings.items)}
    )
    uses = places.groupby(["sentence", "label"], as_index=False).sum()
    homes = uses["label"].to_numpy(np.int64)[uses.groupby("sentence")["uses"].idxmax()]
    return np.unique(homes, return_inverse=True)[1][sentence]


def bare_form(text: str) -> str:
    return unlisted(_EMPHASIS.sub("", text).replace("’", "'")).rstrip(".,:;") or text
