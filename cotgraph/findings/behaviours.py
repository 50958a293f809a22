"""What rollouts do, in terms that all problems share: roles, cues, tags, tools, changes of mind."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from cotgraph import levels
from cotgraph.data.arrays import Bools, Floats, Ints, RaggedArray, Spans, Traces
from cotgraph.data.spans import span_ends
from cotgraph.findings.finding import Feature, Kind, Measure, Node, Places
from cotgraph.findings.leanings import left_the_right_answer
from cotgraph.findings.strata import OUTCOMES
from cotgraph.levels import Level
from cotgraph.stats.strata import rows_by_code

_FEWEST_ROLLOUTS = 5
_FINAL_ANSWER = Node("(answer)", "answer")


@dataclass(frozen=True, eq=False)
class Behaviour:
    feature: Feature
    values: Floats
    """For each rollout; not a number where it cannot be known."""
    places: Places | None = None
    most: float = np.inf
    """The largest difference that is possible."""


def behaviours(traces: Traces, by: str | None = None) -> list[Behaviour]:
    """All that can be measured in every problem, except what only restates the property `by`."""
    of_reasoning = [*_leanings(traces, by), *_tools(traces)]
    for level in levels.SPAN_LEVELS:
        if level.name in traces.spans and not level.needs_clusters:
            of_reasoning += _spans(traces, level)
    reasons = shows_reasoning(traces)
    if not reasons.all():
        of_reasoning = [
            replace(each, values=np.where(reasons, each.values, np.nan)) for each in of_reasoning
        ]
    return [*_outcomes(traces, by), *_tags(traces, by), *of_reasoning]


def shows_reasoning(traces: Traces) -> Bools:
    """Which rollouts have a step that is more than a statement of the answer."""
    if levels.ROLE.name not in traces.spans:
        return np.asarray(traces.lengths > 0)
    labels = traces.spans[levels.ROLE.name].labels
    is_answer = np.array(traces.ids(levels.ROLE.name)) == "answer"
    has_more = np.bincount(labels.owners, ~is_answer[labels.items], len(labels)) > 0
    # A reply of one step has no room for both reasoning and an answer, whatever its role.
    is_bare = (traces.lengths <= 1) & (np.median(traces.lengths) > 1)
    return np.asarray(has_more & ~is_bare)


def _presence(feature: Feature, values: Floats, places: Places | None = None) -> Behaviour:
    return Behaviour(feature, np.minimum(values, 1).astype(float), places, most=1)


def _mean(feature: Feature, values: Floats | Ints, unit: str, most: float = np.inf) -> Behaviour:
    return Behaviour(
        replace(feature, measure=Measure.MEAN, unit=unit), values.astype(float), None, most
    )


def _presence_and_rate(
    traces: Traces, feature: Feature, counts: Floats, unit: str, places: Places | None
) -> Iterator[Behaviour]:
    yield _presence(feature, counts, places)
    lengths = np.where(traces.lengths > 0, traces.lengths, np.nan)
    rate = replace(feature, measure=Measure.RATE, unit=unit)
    yield Behaviour(rate, 100 * counts / lengths, places, most=100)


def _places(traces: Traces, owners: Ints, steps: Ints) -> Places:
    """The first of some steps in each rollout. They come in the order of their rollouts."""
    is_first = np.diff(owners, prepend=-1) > 0
    return Places(traces.rows[owners[is_first]], steps[is_first])


def _counts(traces: Traces, owners: Ints) -> Floats:
    return np.bincount(owners, minlength=len(traces.rows)).astype(float)


def _outcomes(traces: Traces, by: str | None) -> Iterator[Behaviour]:
    if by not in OUTCOMES:
        right = Feature(level=levels.ACCURACY, item="correct", text="end right", kind=Kind.ANSWER)
        yield _presence(right, traces.rollouts["correct"].to_numpy(float, na_value=np.nan))
        if "answer" in traces.properties and not traces.calls:
            unanswered = replace(right, item="unanswered", text="give no answer")
            yield _presence(unanswered, traces.unanswered.astype(float))
    length = Feature(level=levels.LENGTH, item="steps", text="take steps")
    yield _mean(length, traces.lengths, "steps")


def _leanings(traces: Traces, by: str | None) -> Iterator[Behaviour]:
    answers, spans = traces.leanings
    if not len(spans.labels.items):
        return
    changes = Feature(level=levels.LEANING, item="changes", text="change their mind")
    is_change = spans.labels.places > 0
    owners = spans.labels.owners[is_change]
    places = _places(traces, owners, spans.starts.items[is_change])
    yield from _presence_and_rate(traces, changes, _counts(traces, owners), "times", places)
    settled = 100 * traces.rollouts["settled"].to_numpy(float, na_value=np.nan)
    settling = replace(changes, item="settled", text="settle")
    yield _mean(settling, settled, "percent of the way in", most=100)
    if by in OUTCOMES:
        return
    left = replace(changes, item="left_right", text="lean to the right answer and still end wrong")
    graded = traces.rollouts["correct"].notna()
    yield _presence(left, np.where(graded, left_the_right_answer(traces), np.nan))
    if "graph" not in traces.rollouts:  # An answer's name means nothing across problems.
        nodes = [Node(answer, answer) for answer in answers]
        for feature, counts, places in _transitions(traces, levels.LEANING, nodes, spans):
            yield _presence(feature, counts, places)


def _tags(traces: Traces, by: str | None) -> Iterator[Behaviour]:
    for name in traces.tag_names:
        if name == by:
            continue
        feature = Feature(level=levels.TAG, item=name, text=name)
        counts = traces.tag_counts(name)
        places = tag_places(traces, name)
        if name in traces.response_tags:
            yield _presence(replace(feature, part="response"), counts, places)
        else:
            yield from _presence_and_rate(traces, feature, counts, "steps", places)


def tag_places(traces: Traces, name: str) -> Places:
    if name in traces.tags:
        return Places.first_of(traces.rows, traces.tags[name])
    starts, ends = traces.response_tags[name]
    first = starts.places == 0
    offsets = np.column_stack([starts.items[first], ends.items[first]])
    return Places(traces.rows[starts.owners[first]], offsets=offsets)


def _spans(traces: Traces, level: Level) -> Iterator[Behaviour]:
    spans = traces.spans[level.name]
    nodes = list(map(Node, traces.ids(level.name), traces.names(level.name)))
    # In a study, the problems that have no cues say nothing of strategies.
    known = np.ones(len(traces.rows))
    if level is levels.STRATEGY and "algorithm" in traces.rollouts:
        known[~traces.rollouts["algorithm"].to_numpy(bool)] = np.nan
    owners = spans.labels.owners
    starts = spans.starts.items
    sizes = span_ends(spans, traces.lengths) - starts
    for at, node in enumerate(nodes):
        feature = Feature(level=level, item=node.item, text=node.text, kind=_kind(level, node))
        own = spans.labels.items == at
        steps = np.bincount(owners[own], sizes[own], len(known))
        places = _places(traces, owners[own], starts[own])
        yield from _presence_and_rate(traces, feature, known * steps, "steps", places)
    for feature, counts, places in _transitions(traces, level, nodes, spans):
        yield from _presence_and_rate(traces, feature, known * counts, "times", places)


def _kind(level: Level, *nodes: Node) -> Kind:
    states_answer = level is levels.ROLE and any(node.item == "answer" for node in nodes)
    return Kind.ANSWER if states_answer else Kind.SUBSTANCE


def _tools(traces: Traces) -> Iterator[Behaviour]:
    if not traces.calls:
        return
    tools = sorted({tool for calls in traces.calls for tool in calls})
    numbers = {tool: at for at, tool in enumerate(tools)}
    paths = []
    for calls, is_cut_off in zip(traces.calls, traces.rollouts["truncated"], strict=True):
        path = [numbers[tool] for tool in calls]
        paths.append(path if is_cut_off else [*path, len(tools)])
    labels = RaggedArray.of(paths)
    spans = Spans(labels, _steps_of_calls(traces, labels, len(tools)))

    any_tool = Feature(level=levels.TOOL, item="any", text="tools")
    yield _mean(any_tool, _counts(traces, labels.owners[labels.items < len(tools)]), "calls")
    for at, tool in enumerate(tools):
        feature = Feature(level=levels.TOOL, item=tool, text=tool)
        own = labels.items == at
        counts = _counts(traces, labels.owners[own])
        places = _places(traces, labels.owners[own], spans.starts.items[own])
        yield _presence(feature, counts, places)
        yield replace(_mean(feature, counts, "calls"), places=places)
    nodes = [*map(Node, tools, tools), _FINAL_ANSWER]
    for feature, counts, places in _transitions(traces, levels.TOOL, nodes, spans):
        yield _presence(feature, counts, places)


def _steps_of_calls(traces: Traces, calls: RaggedArray, answer: int) -> RaggedArray:
    """Each call is one step with the role of an action. The answer is put at the last step."""
    steps = np.maximum(traces.lengths - 1, 0)[calls.owners]
    roles = traces.labels(levels.ROLE.name)
    actions = roles.places[roles.items == traces.ids(levels.ROLE.name).index("action")]
    steps[calls.items != answer] = actions
    return RaggedArray(steps, calls.bounds)


def _transitions(
    traces: Traces, level: Level, nodes: list[Node], spans: Spans
) -> Iterator[tuple[Feature, Floats, Places]]:
    """Each pair of neighbours that enough rollouts have, how often each has it, and where first."""
    owners, sources, targets = spans.labels.pairs()
    steps = spans.starts.items[spans.labels.places > 0]
    for code, own in rows_by_code(sources * len(nodes) + targets):
        places = _places(traces, owners[own], steps[own])
        if len(places.rollouts) >= _FEWEST_ROLLOUTS:
            source, target = (nodes[at] for at in divmod(code, len(nodes)))
            kind = _kind(level, source, target)
            feature = Feature(
                level=level, item=source.item, text=source.text, then=target, kind=kind
            )
            yield feature, _counts(traces, owners[own]), places
