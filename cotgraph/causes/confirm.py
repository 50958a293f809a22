"""`confirm`: whether an idea that goes with an outcome is a cause of it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from cotgraph.build.ideas import associations, idea_inputs
from cotgraph.causes.budget import graph_resampler, spending
from cotgraph.causes.storing import file_prefixes, setup_of
from cotgraph.data.filter import Where
from cotgraph.errors import InputError
from cotgraph.findings import causes
from cotgraph.findings.finding import Finding, Group, Question, Side
from cotgraph.findings.idea_inputs import IdeaInputs
from cotgraph.findings.table import FindingTable, finding_table
from cotgraph.findings.why import ANSWER_TARGETS
from cotgraph.findings.wording import causes as wording
from cotgraph.ingest.steps.split import split_steps
from cotgraph.llm.markers import split_text
from cotgraph.prediction import run as prediction
from cotgraph.progress import note, quietly, stage
from cotgraph.sampling.files import Row
from cotgraph.sampling.pivot import levelled
from cotgraph.sampling.prefixes import Prefix, eligible
from cotgraph.sampling.resampler import ResampleOptions
from cotgraph.snapshot import Snapshot
from cotgraph.stats.intervals import Interval

_DRAWS_A_ROLLOUT = 16
_STEPS_READ = 4
_INSTEAD_SHOWN = 3


def confirm(
    graph: Snapshot, idea: int, budget: int, out: Path, where: Where, options: ResampleOptions
) -> FindingTable:
    graph.endpoint = options.endpoint
    inputs = idea_inputs(graph)
    row = inputs.ideas.row(idea)
    association = _association(graph, inputs, row)
    places = causes.idea_places(inputs, association)
    saying = places.rollouts[graph.traces.members(where)[places.rollouts]]
    usable = _usable(graph, saying.tolist(), options)
    tested = _of_one_prompt(graph, usable)
    if len(tested) < causes.FEWEST_ROLLOUTS:
        raise InputError(
            f"Only {len(tested)} rollouts of one prompt that can be continued say idea {idea}; "
            f"a test takes {causes.FEWEST_ROLLOUTS}."
        )
    resampler = graph_resampler(graph, options, [graph.records[at] for at in tested])
    tested.sort(key=lambda at: resampler.sampling.seed_of(0, *graph.records[at].key))

    # The file of an earlier run may hold any rollout with the idea.
    steps = inputs.ideas.steps(row, inputs.wordings, closing=False)
    others = sorted(set(np.flatnonzero(steps.lengths).tolist()) - set(tested))
    prefixes = [
        Prefix(graph.records[at], end)
        for at in [*tested, *others]
        for end in causes.around(graph.steps, at, steps[at][0])
    ]
    with spending(graph, resampler, prefixes, budget, out, "confirm") as (file, draws):
        # All that is needed of the graph is read first, as it may be rebuilt while the calls run.
        read_openings = _opening_reader(graph, inputs, row)
        count = min(max(draws // _DRAWS_A_ROLLOUT, causes.FEWEST_ROLLOUTS), len(tested))
        sizes = np.array([len(file.outcomes(each)) for each in prefixes])
        wanted = levelled(np.arange(2 * count), sizes, draws - len(file))
        missing = resampler.missing(file, [(prefixes[at], size) for at, size in wanted])
        try:
            with stage("Resampling", len(missing)) as advance:
                resampler.buy(missing, file, advance)
        finally:
            before = [
                each
                for prefix in prefixes[: 2 * len(tested) : 2]
                for each in file.outcomes(prefix).values()
            ]
            instead = read_openings(before)
            file.compact()

    places = places.among(np.array(tested))
    tests = causes.tests_of(association, places, inputs, file_prefixes(out, graph.records))
    [test] = tests or [causes.cause_finding(association, places, setup_of(resampler.settings), [])]
    test = replace(test, columns={**test.columns, "instead": instead})
    return finding_table([test], causes.COLUMNS, graph.traces)


def _usable(graph: Snapshot, ordinals: list[int], options: ResampleOptions) -> list[int]:
    if not ordinals:
        return []
    rollouts = eligible([graph.records[at] for at in ordinals], options.model, options.any_model)
    keys = {each.key for each in rollouts}
    return [at for at in ordinals if graph.records[at].key in keys]


def _of_one_prompt(graph: Snapshot, ordinals: list[int]) -> list[int]:
    """Those with the commonest prompt among them."""
    prompts = causes.prompt_groups(graph.records, ordinals)
    if len(set(prompts)) < 2:
        return ordinals
    [(commonest, count)] = Counter(prompts).most_common(1)
    chosen = [at for at, prompt in zip(ordinals, prompts, strict=True) if prompt == commonest]
    note(wording.one_prompt(count, len(ordinals), chosen[0]))
    return chosen


def _association(graph: Snapshot, inputs: IdeaInputs, row: int) -> Finding:
    """The finding with which `why` reports an idea; else its plain difference in `correct`."""
    idea = inputs.ideas.ids[row]
    feature = inputs.feature(row)
    if feature is None:
        raise InputError(
            f"No one wording fits the passages of idea {idea}, so a test could not say what it "
            "tested. Take an idea from why."
        )
    for target in ANSWER_TARGETS:
        with quietly():
            for finding in associations(graph, target):
                if finding.feature == feature:
                    return finding
    if "correct" not in graph.traces.properties:
        raise InputError(f"No rollout is graded, and why does not report idea {idea} on an answer.")
    rows = graph.traces.rows
    steps = inputs.ideas.steps(row, inputs.wordings, closing=False)
    correct = graph.traces.rollouts["correct"].to_numpy(float, na_value=np.nan)
    side = Side.of(rows, correct, steps.lengths > 0)
    other = Side.of(rows, correct, steps.lengths == 0)
    return Finding(
        question=Question.WHY,
        feature=feature,
        side=side,
        other=other,
        outcome=Group("correct", "true"),
        effect=Interval(float(np.nan_to_num(side.mean - other.mean)), -1, 1),
    )


def _opening_reader(
    graph: Snapshot, inputs: IdeaInputs, row: int
) -> Callable[[Sequence[Row]], list[Row]]:
    clustering = prediction.clustering_of(graph)
    members = inputs.ideas.members[row]
    uses = np.bincount(graph.steps.wordings.items)
    inside = np.bincount(clustering.labels[members], uses[members], clustering.count)
    clusters = np.flatnonzero(2 * inside > np.bincount(clustering.labels, uses))
    texts = {graph.steps.texts[at] for at in members}
    typical = graph.vectors[inputs.ideas.names[row]]

    def read(outcomes: Sequence[Row]) -> list[Row]:
        """Mark the continuations that say the idea anyway, and give what the others say in its place."""
        others: dict[object, list[tuple[str, bool]]] = {}
        openings = clustering.of_texts([_opening(each["text"]) for each in outcomes])
        for outcome, own in zip(outcomes, openings, strict=True):
            says = np.isin(own.clusters, clusters).any() or not texts.isdisjoint(own.steps)
            outcome["says_next_step"] = bool(says)
            if own.steps and not says:
                at = int((own.vectors[:_STEPS_READ] @ typical).argmax())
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

    return read


def _opening(continuation: str) -> str:
    thought = (split_text(continuation) or [continuation])[0]
    steps = split_steps(thought[:2000])[: 3 * _STEPS_READ]
    return thought[: steps[-1].end] if steps else ""
