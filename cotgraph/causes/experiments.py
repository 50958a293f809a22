"""`pivot` and `confirm`: tests of cause on a stored graph, within a budget of calls."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from cotgraph.build import ideas as findings
from cotgraph.causes.resample import resampler_for, storing
from cotgraph.data.arrays import Floats
from cotgraph.data.filter import Where
from cotgraph.data.records import Rollout
from cotgraph.data.settings import MAX_ROLLOUTS, require
from cotgraph.errors import InputError
from cotgraph.findings import causes, pivots, sentences
from cotgraph.findings.idea_inputs import idea_inputs
from cotgraph.ingest.grading.equality import same_answer
from cotgraph.ingest.steps.split import split_steps
from cotgraph.interface import option
from cotgraph.llm.endpoint import CallLimitReached
from cotgraph.llm.markers import split_text
from cotgraph.prediction import run as prediction
from cotgraph.progress import note, quietly, stage
from cotgraph.sampling.files import Row
from cotgraph.sampling.grading import Grading
from cotgraph.sampling.pivot import FEWEST_CALLS, find_pivots, levelled
from cotgraph.sampling.prefixes import Prefix, eligible
from cotgraph.sampling.resample_file import ResampleFile
from cotgraph.sampling.resampler import Draw, ResampleOptions, Resampler
from cotgraph.snapshot import Snapshot
from cotgraph.stats.curves import Counts
from cotgraph.store import graphs, read

_DRAWS_A_ROLLOUT = 16
_STEPS_READ, _INSTEAD_SHOWN = 4, 3


def pivot(
    graph: Snapshot, ordinal: int, budget: int, out: Path, model: ResampleOptions
) -> pd.DataFrame:
    ends = pivots.places(graph, ordinal)
    [rollout] = eligible([graph.records[ordinal]], model.model, model.any_model)
    if rollout.expected is None and rollout.answer is None:
        raise InputError(
            f"Rollout {ordinal} has no answer and the graph expects none, so there is no outcome."
        )
    prefixes, resampler = (
        [Prefix(rollout, end) for end in ends],
        _resampler(graph, model, [rollout]),
    )

    def counts(fresh: bool) -> Counts:
        own = [
            [o for o in file.outcomes(each).values() if o.get("fresh", False) == fresh]
            for each in prefixes
        ]
        found = [
            (
                sum(_is_hit(o, rollout) for o in each),
                len(each),
                sum(o["answer"] is None for o in each),
            )
            for each in own
        ]
        return Counts(*np.array(found, np.int64).T)

    def measure(wanted: Sequence[tuple[int, int]], fresh: bool) -> None:
        missing = resampler.missing(
            file, [(prefixes[at], count) for at, count in wanted], fresh=fresh
        )
        resampler.buy(missing, file, advance)

    with (
        _spending(graph, resampler, prefixes, budget, out, "pivot") as (file, draws),
        stage("Resampling", max(draws - len(file), 0)) as advance,
    ):
        find_pivots(counts, measure, max(draws, len(file)), _prior(graph, ordinal))
    graph = graph.succeeded_by(graphs.get(graph.database, graph.stored.name))
    return pivots.pivots(graph, ordinal, model.model)


def confirm(
    graph: Snapshot, idea: int, budget: int, out: Path, where: Where, model: ResampleOptions
) -> pd.DataFrame:
    material = idea_inputs(graph)
    row = material.ideas.row(idea)
    outcome, association = _association(graph, idea)
    steps = material.ideas.steps(row, graph.steps.wordings, closing=False)
    saying = np.flatnonzero((steps.lengths > 0) & graph.traces.members(where)).tolist()
    ordinal_of = {graph.records[at].key: at for at in saying}
    rollouts = (
        eligible([graph.records[at] for at in saying], model.model, model.any_model)
        if saying
        else []
    )
    if len(rollouts) < causes.FEWEST_ROLLOUTS:
        raise InputError(
            f"Only {len(rollouts)} rollouts that can be continued say idea {idea}; "
            f"a test takes {causes.FEWEST_ROLLOUTS}."
        )
    resampler = _resampler(graph, model, rollouts)
    rollouts.sort(key=lambda rollout: resampler.sampling.seed_of(0, *rollout.key))
    prefixes = [
        Prefix(rollout, end)
        for rollout in rollouts
        for end in causes.around(
            graph.steps, ordinal_of[rollout.key], steps[ordinal_of[rollout.key]][0]
        )
    ]
    instead: list[Row] = []
    with _spending(graph, resampler, prefixes, budget, out, "confirm") as (file, draws):
        chosen = np.arange(
            min(2 * max(draws // _DRAWS_A_ROLLOUT, causes.FEWEST_ROLLOUTS), len(prefixes))
        )
        wanted = levelled(
            chosen, np.array([len(file.outcomes(each)) for each in prefixes]), draws - len(file)
        )
        missing = resampler.missing(file, [(prefixes[at], count) for at, count in wanted])
        with stage("Resampling", len(missing)) as advance:
            resampler.buy(missing, file, advance)
        before = [each for prefix in prefixes[::2] for each in file.outcomes(prefix).values()]
        instead += _mark_and_find_instead(graph, row, before)
    graph = graph.succeeded_by(graphs.get(graph.database, graph.stored.name))
    cause = causes.measured(
        material, idea, outcome, read.load_prefixes(graph.database, graph.stored)
    )
    every = [each for prefix in prefixes for each in file.outcomes(prefix).values()]
    text, verdict = material.name(row), causes.verdict(cause, association)
    said = sentences.outcome(*outcome.split(" = ", 1))
    unanswered = sum(each["answer"] is None for each in every)
    finding = (
        f"Rollouts that {sentences.saying(text, idea)} {said} "
        f"{'less' if association < 0 else 'more'} often, by "
        f"{abs(100 * association):.0f} points. "
        f"{causes.verdict_sentence(cause, said)} As a cause, it is {verdict}."
        + f" {unanswered:,} of the {len(every):,} gave no answer, and are left out."
        * bool(unanswered)
    )
    head = {
        "finding": finding,
        "cause": verdict,
        "idea": idea,
        "text": text,
        "outcome": outcome,
        "association": association,
    }
    tail = {
        "continuations": len(every),
        "unanswered": unanswered,
        "instead": instead,
    }
    return pd.DataFrame([head | cause._asdict() | tail])


def _resampler(graph: Snapshot, model: ResampleOptions, rollouts: Sequence[Rollout]) -> Resampler:
    graph.endpoint = model.endpoint
    return resampler_for(
        model, rollouts, Grading(graph.stored.expected, graph.stored.fields.get("grader", "auto"))
    )


@contextmanager
def _spending(
    graph: Snapshot,
    resampler: Resampler,
    prefixes: Sequence[Prefix],
    budget: int,
    out: Path,
    drawn: str,
) -> Iterator[tuple[ResampleFile, int]]:
    """The file, and how many continuations it may hold. Retries and the probe count as calls."""
    require(
        "budget",
        budget,
        FEWEST_CALLS <= budget <= MAX_ROLLOUTS,
        f"from {FEWEST_CALLS} to {MAX_ROLLOUTS:,}",
    )
    with storing(graph, out, resampler), resampler.opened(prefixes, out, {"drawn": drawn}) as file:
        draws = resampler.keep_within(budget, file)
        if resampler.caller.endpoint.dry_run:
            places = random.Random(0).choices(prefixes, k=max(draws - len(file), 0))
            raise resampler.estimate([Draw(prefix, 0) for prefix in places], len(file))
        try:
            yield file, draws
        except CallLimitReached:
            if not resampler.budget_binds:
                raise
            note(
                f"Failed calls took {draws - len(file):,} of the {option('budget')}. "
                "Another run would make up for them."
            )


def _is_hit(outcome: Row, rollout: Rollout) -> bool:
    if rollout.expected is not None:
        return outcome["correct"] is True
    return outcome["answer"] is not None and same_answer(outcome["answer"], rollout.answer or "")


def _prior(graph: Snapshot, ordinal: int) -> Floats:
    """Each step's chance of holding a given jump. The predictor shifts up to half of it, if it has skill."""
    rollout, count = graph.records[ordinal], int(graph.traces.paths.lengths[ordinal])
    where = {"model": rollout.model} if rollout.model else None
    try:
        with quietly():
            fitted = prediction.train(
                graph,
                "calibrated",
                "answer" if rollout.expected is None else "correct",
                where,
                without=ordinal,
            )
            moves = (
                fitted.along(fitted.training.clustering.of_rollout(ordinal, np.array([count])))[
                    "change"
                ]
                .abs()
                .to_numpy()
            )
    except InputError:
        moves = np.zeros(count)
    weights = 1 / count + moves / max(moves.sum(), 0.5)
    return np.asarray(weights / weights.sum())


def _association(graph: Snapshot, idea: int) -> tuple[str, float]:
    """The outcome and the effect with which `why` reports an idea; else its plain effect on `correct`."""
    with quietly():
        for target in ("correct", "answer"):
            table = findings.why(graph, target, None, None)
            for row in table[table["idea"].eq(idea).fillna(False)].to_dict("records"):
                return row["outcome"], row["effect"]
    if "correct" not in graph.traces.properties:
        raise InputError(f"No rollout is graded, and why does not report idea {idea} on an answer.")
    ideas = idea_inputs(graph).ideas
    says = ideas.steps(ideas.row(idea), graph.steps.wordings, closing=False).lengths > 0
    rates = (
        graph.traces.rollouts["correct"].astype(float).groupby(says).mean().reindex([False, True])
    )
    return "correct = true", float(np.nan_to_num(rates[True] - rates[False]))


def _mark_and_find_instead(graph: Snapshot, row: int, outcomes: Sequence[Row]) -> list[Row]:
    """Mark the continuations that say an idea anyway, and give what the others say in its place."""
    ideas, clustering = idea_inputs(graph).ideas, prediction.clustering_of(graph)
    members, texts = ideas.members[row], graph.steps.texts
    uses = np.bincount(graph.steps.wordings.items)
    inside = np.bincount(clustering.labels[members], uses[members], clustering.count)
    saying = np.flatnonzero(2 * inside > np.bincount(clustering.labels, uses))
    thoughts = [(split_text(each["text"]) or [each["text"]])[0] for each in outcomes]
    openings = [
        text[: steps[-1].end] if (steps := split_steps(text[:2000])[: 3 * _STEPS_READ]) else ""
        for text in thoughts
    ]
    others: dict[object, list[tuple[str, bool]]] = {}
    for outcome, own in zip(outcomes, clustering.of_texts(openings), strict=True):
        says = np.isin(own.clusters, saying).any() or {texts[at] for at in members} & {*own.steps}
        outcome["says_next_step"] = bool(says)
        if own.steps and not says:
            at = int((own.vectors[:_STEPS_READ] @ graph.vectors[ideas.names[row]]).argmax())
            key = own.clusters[at] if own.clusters[at] >= 0 else own.steps[at]
            others.setdefault(key, []).append((own.steps[at], outcome["correct"] is True))
    return [
        {
            "text": Counter(text for text, _ in each).most_common(1)[0][0],
            "continuations": len(each),
            "right": sum(right for _, right in each),
        }
        for each in sorted(others.values(), key=len, reverse=True)[:_INSTEAD_SHOWN]
    ]
