"""Labelling steps with the strategies of a cue dictionary, and checking that dictionary."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cotgraph.data.arrays import Bools, Labelling, Steps
from cotgraph.data.records import Strategy
from cotgraph.data.spans import UNLABELLED, find_spans, make_level
from cotgraph.ingest.strategies.cues import cue_key, cue_pattern
from cotgraph.text import percent


@dataclass(frozen=True)
class CueCheck:
    """How well a dictionary fits the text."""

    cues: pd.DataFrame
    """For each cue: the steps that it matches, an example, and whether it matches the prompt."""
    ambiguous: pd.DataFrame
    """Texts that match two strategies or more, and so change no label."""
    steps: int
    unlabelled: int
    """Steps before their rollout's first cue."""
    rollouts_without_cue: int
    joined: int
    """Short spans that joined a neighbour."""

    def findings(self) -> list[str]:
        def listed(chosen: "pd.Series[bool]") -> str:
            cues = self.cues.loc[chosen, "cue"]
            count = f"{len(cues)} of {len(self.cues)}"
            return f"{count}: {', '.join(map(repr, cues))}" if len(cues) else count

        return [
            f"Cues that never match: {listed(self.cues['steps'] == 0)}",
            f"Cues that match the prompt itself: {listed(self.cues['in_prompt'])}",
            f"Steps that match two strategies, and change no label: {self.ambiguous['steps'].sum():,}",
            f"Unlabelled steps: {self.unlabelled:,} of {self.steps:,} "
            f"({percent(self.unlabelled / max(self.steps, 1))}); "
            f"rollouts with no label at all: {self.rollouts_without_cue:,}",
            f"Short spans that joined a neighbour: {self.joined:,}",
        ]


def label_strategies(
    steps: Steps, prompts: Iterable[str], strategies: Sequence[Strategy], min_span: int
) -> tuple[Labelling, CueCheck]:
    """A step that matches exactly one strategy takes it, until another step takes another."""
    cues, hits = _match(steps, list(prompts), strategies)
    matches = hits.sum(axis=1)
    cued = np.where(matches == 1, hits.argmax(axis=1), UNLABELLED)
    spans, joined = find_spans(steps.wordings.map(cued), min_span)
    lengths = steps.wordings.lengths
    nodes = pd.DataFrame(
        [(s.id, s.description, list(s.cues)) for s in strategies],
        columns=["id", "description", "cues"],
    )
    uses = np.bincount(steps.wordings.items)
    ambiguous = [
        (steps.texts[at], [strategies[i].id for i in np.flatnonzero(hits[at]).tolist()], uses[at])
        for at in np.flatnonzero(matches > 1).tolist()
    ]
    check = CueCheck(
        cues,
        pd.DataFrame(ambiguous, columns=["text", "strategies", "steps"]),
        steps=int(lengths.sum()),
        unlabelled=int(
            sum(s[0] if len(s) else n for s, n in zip(spans.starts, lengths, strict=True))
        ),
        rollouts_without_cue=int((spans.labels.lengths == 0).sum()),
        joined=joined,
    )
    return make_level("strategy", nodes.assign(ordinal=nodes.index), spans, lengths), check


def _match(
    steps: Steps, prompts: list[str], strategies: Sequence[Strategy]
) -> tuple[pd.DataFrame, Bools]:
    """A row for each cue, and for each distinct text the strategies that it matches."""
    uses = np.bincount(steps.wordings.items)
    squeezed = [cue_key(text) for text in steps.texts]
    hits = np.zeros((len(steps.texts), len(strategies)), bool)
    folded_prompts = [prompt.casefold() for prompt in prompts]
    rows = []
    for column, strategy in enumerate(strategies):
        for cue in strategy.cues:
            key = cue_key(cue)
            pattern = cue_pattern(cue)
            found = [
                at
                for at, text in enumerate(squeezed)
                if key in text and pattern.search(steps.texts[at].casefold())
            ]
            hits[found, column] = True
            in_prompt = any(pattern.search(prompt) for prompt in folded_prompts)
            example = steps.texts[found[0]] if found else None
            rows.append((strategy.id, cue, int(uses[found].sum()), in_prompt, example))
    return pd.DataFrame(rows, columns=["strategy", "cue", "steps", "in_prompt", "example"]), hits
