"""For each common answer, a typical real rollout cut down to its telling steps."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from cotgraph import levels
from cotgraph.data.arrays import Bools, Floats, Ints, RaggedArray, Traces
from cotgraph.data.records import NO_ANSWER
from cotgraph.findings.behaviours import shows_reasoning
from cotgraph.findings.finding import Feature, Finding, Group, Places, Question, Side
from cotgraph.findings.idea_inputs import IdeaInputs
from cotgraph.findings.passages import sentence, sentence_at
from cotgraph.findings.table import FindingTable, finding_table
from cotgraph.findings.wording import notes
from cotgraph.findings.wording.ideas import route_step
from cotgraph.ingest.clusters.counts import answer_figures
from cotgraph.progress import note
from cotgraph.text import plain_text

ByRollout: TypeAlias = "sparse.csc_array[np.float32]"
"""A row for each idea and a column for each rollout."""

COLUMNS = [
    *("answer", "correct", "rollouts", "ordinal", "steps", "indices"),
    *("said_by", "said_by_others", "quotations", "agreements", "counts", "ordinals"),
]
_MOST_ANSWERS = 6
_COMMON_SHARE = 0.03
_FEWEST = 3
_STEPS = 5
_MOST_COMPARED = 1500
_MOST_PASSED_OVER = 8
_FEWEST_A_WAY = 6
_SMALLEST_WAY = 0.2
_CLEARLY = 0.7
_RESULT_BONUS = 1.5


class _Step(NamedTuple):
    index: int  # type: ignore[assignment]
    first: int
    last: int
    """With `first`, the steps of its sentence."""
    idea: int | None
    """The row of the idea by which it is counted."""


def route_table(routes: Sequence[Finding], whole: Traces) -> FindingTable:
    return finding_table(routes, COLUMNS, whole)


def find_routes(inputs: IdeaInputs) -> list[Finding]:
    """A finding for each route. Its `along` has one for each step."""
    traces = inputs.traces
    reasons = shows_reasoning(traces)
    if not reasons.all():
        note(notes.without_reasoning(int((~reasons).sum())))
    if not reasons.any():
        return []
    presence = inputs.ideas.presence(inputs.wordings, closing=True).tocsc()
    answers = traces.rollouts["answer"].fillna(NO_ANSWER).to_numpy()
    figures = answer_figures([inputs.rollouts[at] for at in traces.rows[reasons]])
    least = min(max(_FEWEST, _COMMON_SHARE * reasons.sum()), figures["rollouts"].max())
    is_common = (figures["rollouts"] >= least) & (figures.index < _MOST_ANSWERS)
    routes = []
    for answer, correct, _ in figures[is_common | figures["correct"].eq(True)].to_numpy():
        own = np.flatnonzero(reasons & (answers == answer))
        others = reasons & (answers != answer)
        for way in _ways(inputs, presence, own) if len(own) else ():
            routes.append(_route(inputs, presence, way, others, answer, correct))
    return routes


def _ways(inputs: IdeaInputs, presence: ByRollout, own: Ints) -> list[Ints]:
    """The rollouts of one answer, in two parts if each states a result that the other hardly does."""
    if len(own) < 2 * _FEWEST_A_WAY or not inputs.ideas.has_result.any():
        return [own]
    results = presence[:, own].tocsr()[np.flatnonzero(inputs.ideas.has_result)]
    sizes: Floats = np.asarray(results.sum(axis=1))
    least = max(_FEWEST_A_WAY, _SMALLEST_WAY * len(own))
    splitting = np.flatnonzero((sizes >= least) & (sizes <= len(own) - least))[:_MOST_COMPARED]
    says = results[splitting].toarray()
    both = says @ says.T
    sizes = says.sum(axis=1)
    # For each two results: how much commoner the second is without the first than with it.
    apart = (sizes - both) / (len(own) - sizes[:, None]) - both / sizes[:, None]
    if apart.max(initial=0) < _CLEARLY:
        return [own]
    first = says[apart.max(axis=1).argmax()] > 0
    return sorted([own[first], own[~first]], key=len, reverse=True)


def _route(
    inputs: IdeaInputs,
    presence: ByRollout,
    way: Ints,
    others: Bools,
    answer: str,
    correct: bool | None,
) -> Finding:
    rows = inputs.traces.rows
    ordinal = int(rows[_most_typical(inputs, presence, way)])
    chosen = _telling_steps(inputs, ordinal, _telling(inputs, presence, way, others))
    members = np.isin(np.arange(len(rows)), way)
    steps = [_step_finding(inputs, ordinal, each, members, others) for each in chosen]
    return Finding(
        question=Question.ROUTE,
        feature=Feature(level=levels.PROPERTY, item="answer", text=answer),
        side=Side(rows[way], np.ones(len(way)), Group("answer", answer)),
        along=tuple(steps),
        columns={
            "answer": answer,
            "correct": correct,
            "rollouts": len(way),
            "ordinal": ordinal,
            "ordinals": rows[way].tolist(),
            "steps": [plain_text(each.example or "") for each in steps],
            "indices": [each.index for each in chosen],
            "said_by": [len(each.side.hits) for each in steps],
            "said_by_others": [len(each.sides[1].hits) for each in steps],
            "quotations": [each.feature.text for each in steps],
            "agreements": [each.feature.agreement or 1.0 for each in steps],
            "counts": [route_step(each).claim for each in steps],
        },
    )


def _most_typical(inputs: IdeaInputs, presence: ByRollout, way: Ints) -> int:
    """The rollout whose ideas are most like the others'. A result counts for more than a phrase."""
    ideas = inputs.ideas
    compared = way[:_MOST_COMPARED]
    weights = np.where(ideas.has_result, 1, 0.3) * ideas.has_content[ideas.names]
    profiles = presence[:, compared].toarray().T * weights.astype("f")
    profiles /= np.maximum(np.linalg.norm(profiles, axis=1, keepdims=True), 1e-9)
    return int(compared[(profiles @ profiles.mean(axis=0)).argmax()])


def _telling(inputs: IdeaInputs, presence: ByRollout, way: Ints, others: Bools) -> Floats:
    """For each idea, how much commoner it is on a way than in the other rollouts."""
    ideas = inputs.ideas
    models = pd.factorize(inputs.traces.rollouts["model"], use_na_sentinel=False)[0]
    # The other rollouts of the same models count most, or a route would show only a model's style.
    weights = others * (0.1 + np.bincount(models[way], None, models.max() + 1) / len(way))[models]
    weights = weights / np.maximum(np.bincount(models, others), 1)[models]
    share: Floats = np.asarray(presence[:, way].sum(axis=1)) / len(way)
    telling = share - np.asarray(presence @ weights) / max(weights.sum(), 1e-9)
    bonus = np.where(ideas.has_result, _RESULT_BONUS, 1) * ideas.has_content[ideas.names]
    return np.asarray(telling * bonus)


def _telling_steps(inputs: IdeaInputs, ordinal: int, telling: Floats) -> list[_Step]:
    """A rollout's steps with the most telling ideas that can be quoted, in their order."""
    ideas = inputs.ideas
    wordings = inputs.steps.wordings[ordinal]
    saying = ideas.texts[:, wordings].toarray() > 0
    scores = np.where(saying, telling[:, None], -np.inf)
    is_heading = [inputs.steps.texts[at].rstrip("* ").endswith(":") for at in wordings]
    penalties = 2.0 * ~ideas.has_content[wordings] + 4 * ideas.states_answer[wordings] + is_heading
    chosen: list[_Step] = []
    passed_over = 0
    while len(chosen) < _STEPS and np.isfinite(penalties).any():
        merits = scores.max(axis=0, initial=-1) - penalties
        index = int(merits.argmax())
        if merits[index] <= 0 and len(chosen) >= _FEWEST:
            break
        idea = int(scores[:, index].argmax()) if np.isfinite(scores[:, index]).any() else None
        if idea is not None and inputs.feature(idea) is None:
            passed_over += 1
            if passed_over < _MOST_PASSED_OVER:
                scores[idea] = -np.inf
                continue
            if len(chosen) >= _FEWEST:
                break
            idea = None
        first, last = sentence_at(inputs.rollouts[ordinal], inputs.steps, ordinal, index)
        if not any(each.first <= last and first <= each.last for each in chosen):
            chosen.append(_Step(index, first, last, idea))
        penalties[first : last + 1] = np.inf
        if idea is not None:
            penalties[saying[idea]] = np.inf
    return sorted(chosen)


def _step_finding(
    inputs: IdeaInputs, ordinal: int, step: _Step, members: Bools, others: Bools
) -> Finding:
    """A step with no idea that can be quoted is counted by its letters."""
    rows = inputs.traces.rows
    wordings = inputs.wordings
    feature = None if step.idea is None else inputs.feature(step.idea)
    if step.idea is None or feature is None:
        text = inputs.steps.wordings[ordinal][step.index]
        cluster = inputs.traces.paths[int(np.searchsorted(rows, ordinal))][step.index]
        feature = Feature(level=levels.CLUSTER, item=str(cluster), text=inputs.steps.texts[text])
        marked = RaggedArray.where(wordings.items == text, wordings)
    else:
        marked = inputs.ideas.steps(step.idea, wordings, closing=True)
    says = (marked.lengths > 0).astype(float)
    return Finding(
        question=Question.ROUTE_STEP,
        feature=feature,
        side=Side.of(rows, says, members),
        other=Side.of(rows, says, others),
        places=Places.first_of(rows, marked).among(rows[members | others]),
        example=sentence(inputs.rollouts, inputs.steps, ordinal, step.index),
    )
