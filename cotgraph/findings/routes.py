"""For each common answer, a typical real rollout cut down to its telling steps."""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from cotgraph.data.arrays import Floats, Ints
from cotgraph.data.records import NO_ANSWER
from cotgraph.findings.idea_inputs import IdeaInputs
from cotgraph.findings.passages import sentence_at
from cotgraph.ingest.clusters.counts import answer_figures
from cotgraph.text import plain_text

ByRollout: TypeAlias = "sparse.csc_array[np.float32]"
"""A row for each idea and a column for each rollout."""

COLUMNS = [
    "answer",
    "correct",
    "rollouts",
    "ordinal",
    "steps",
    "indices",
    "said_by",
    "said_by_others",
    "ordinals",
]
_MOST_ANSWERS, _COMMON_SHARE, _FEWEST = 6, 0.03, 3
_STEPS, _MOST_COMPARED = 5, 1500
_FEWEST_A_WAY, _SMALLEST_WAY, _CLEARLY = 6, 0.2, 0.7
_RESULT_BONUS = 1.5


def find_routes(material: IdeaInputs) -> pd.DataFrame:
    traces = material.traces
    presence = material.ideas.presence(material.wordings, closing=True).tocsc()
    answers = traces.rollouts["answer"].fillna(NO_ANSWER).to_numpy()
    models = pd.factorize(traces.rollouts["model"], use_na_sentinel=False)[0]
    figures = answer_figures([material.rollouts[at] for at in traces.rollouts["ordinal"]])
    common = figures["rollouts"] >= min(
        max(_FEWEST, _COMMON_SHARE * len(answers)), figures["rollouts"].max()
    )
    rows = []
    for answer, correct, _ in figures[
        (common & (figures.index < _MOST_ANSWERS)) | figures["correct"].eq(True)
    ].to_numpy():
        own = np.flatnonzero((answers == answer) & (traces.paths.lengths > 0))
        for way in _ways(material, presence, own) if len(own) else ():
            route = _route(material, presence, way, answers != answer, models)
            rows.append({"answer": answer, "correct": correct, "rollouts": len(way), **route})
    return pd.DataFrame(rows, columns=COLUMNS)


def _profiles(material: IdeaInputs, presence: ByRollout, rollouts: Ints) -> Floats:
    """A unit vector for each rollout, of the ideas that it says. A result counts for more than a phrase."""
    weights = (
        np.where(material.ideas.has_result, 1, 0.3)
        * material.ideas.has_content[material.ideas.names]
    )
    profiles = presence[:, rollouts].toarray().T * weights.astype("f")
    return np.asarray(profiles / np.maximum(np.linalg.norm(profiles, axis=1, keepdims=True), 1e-9))


def _ways(material: IdeaInputs, presence: ByRollout, own: Ints) -> list[Ints]:
    """The rollouts of one answer, in two parts if each states a result that the other hardly does."""
    if len(own) < 2 * _FEWEST_A_WAY or not material.ideas.has_result.any():
        return [own]
    results = presence[:, own].tocsr()[np.flatnonzero(material.ideas.has_result)]
    sizes: Floats = np.asarray(results.sum(axis=1))
    least = max(_FEWEST_A_WAY, _SMALLEST_WAY * len(own))
    says = results[
        np.flatnonzero((sizes >= least) & (sizes <= len(own) - least))[:_MOST_COMPARED]
    ].toarray()
    both, sizes = says @ says.T, says.sum(axis=1)
    # For each two results: how much commoner the second is without the first than with it.
    apart = (sizes - both) / (len(own) - sizes[:, None]) - both / sizes[:, None]
    if apart.max(initial=0) < _CLEARLY:
        return [own]
    first = says[apart.max(axis=1).argmax()] > 0
    return sorted([own[first], own[~first]], key=len, reverse=True)


def _route(
    material: IdeaInputs, presence: ByRollout, way: Ints, others: Any, models: Ints
) -> dict[str, Any]:
    ideas, compared = material.ideas, way[:_MOST_COMPARED]
    profiles = _profiles(material, presence, compared)
    row = compared[(profiles @ profiles.mean(axis=0)).argmax()]
    ordinal = int(material.traces.rollouts["ordinal"].iloc[row])
    said: Floats = np.asarray(presence[:, way].sum(axis=1))
    said_by_others = presence @ others.astype("f")
    # The other rollouts of the same models count most, or a route would show only a model's style.
    weights = others * (0.1 + np.bincount(models[way], None, models.max() + 1) / len(way))[models]
    weights = weights / np.maximum(np.bincount(models, others), 1)[models]
    telling = said / len(way) - presence @ weights / max(weights.sum(), 1e-9)
    telling *= np.where(ideas.has_result, _RESULT_BONUS, 1) * ideas.has_content[ideas.names]
    wordings = material.steps.wordings[ordinal]
    saying = ideas.texts[:, wordings].toarray() > 0
    scores = np.where(saying, telling[:, None], -np.inf)
    best = (
        scores.max(axis=0, initial=-1)
        - 2 * ~ideas.has_content[wordings]
        - 4 * ideas.states_answer[wordings]
    )
    best -= [material.steps.texts[at].rstrip("* ").endswith(":") for at in wordings]  # A heading.
    chosen: dict[tuple[int, int], tuple[int, int | None]] = {}
    for index in np.argsort(-best, kind="stable").tolist():
        idea = int(scores[:, index].argmax()) if saying[:, index].any() else None
        span = sentence_at(material.rollouts[ordinal], material.steps, ordinal, index)
        repeats = any(
            (first <= span[1] and span[0] <= last) or (known is not None and saying[known, index])
            for (first, last), (_, known) in chosen.items()
        )
        if not repeats and len(chosen) < _STEPS and (best[index] > 0 or len(chosen) < _FEWEST):
            chosen[span] = index, idea
    text, starts, ends = (
        material.rollouts[ordinal].reasoning,
        material.steps.starts[ordinal],
        material.steps.ends[ordinal],
    )
    spans = sorted(chosen)
    return {
        "ordinal": ordinal,
        "ordinals": material.traces.rollouts["ordinal"].iloc[way].tolist(),
        "steps": [plain_text(text[starts[first] : ends[last]]) for first, last in spans],
        "indices": [chosen[span][0] for span in spans],
        "said_by": [1 if (at := chosen[s][1]) is None else int(said[at]) for s in spans],
        "said_by_others": [
            0 if (at := chosen[s][1]) is None else int(said_by_others[at]) for s in spans
        ],
    }
