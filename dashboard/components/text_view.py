"""One rollout in full: its question, its steps in their colours, its response, and what is known of it."""

import html
from collections.abc import Callable, Sequence
from urllib.parse import urlencode

import numpy as np
import streamlit as st

from cotgraph.dashboard import session
from cotgraph.dashboard.components import charts, choosers, findings, links, page, rollout_html
from cotgraph.dashboard.components.rollout_html import StepLook
from cotgraph.dashboard.components.selection import Marks, Selection
from cotgraph.dashboard.session import Opened
from cotgraph.data.arrays import GraphTraces, Traces
from cotgraph.data.records import Rollout, Step
from cotgraph.data.tables import to_rows
from cotgraph.findings import pivots, reading
from cotgraph.findings.wording import terms, words
from cotgraph.graph import Graph
from cotgraph.plotting.charts import curve_scene
from cotgraph.plotting.mosaic import step_colours
from cotgraph.plotting.scene import Key
from cotgraph.study import Study
from cotgraph.text import counted, shorten

_MOST_LEANINGS = 12

ToStep = Callable[[int], None]


def rollout(
    opened: Opened,
    row: int,
    selection: Selection,
    *,
    key: str,
    colouring: str | None = None,
    step: int | None = None,
    to_step: ToStep | None = None,
    narrow: bool = False,
) -> None:
    """`step` is marked in place of the selection's. With `to_step`, the margin leads to other steps."""
    traces = session.labels(opened)
    [(record, steps)] = opened.texts([row])
    marks = selection.marks(row, record)
    if step is not None:
        marks = marks._replace(step=step)
    _heading(opened, traces, row, record, key)
    has_margin = isinstance(traces, GraphTraces) or traces.leanings.spans.labels.lengths[row] > 0
    if narrow or to_step is None or not has_margin:
        text = st.container()
        margin = st.container()
    else:
        text, margin = st.columns([5, 3], gap="large")
    with text:
        _texts(opened, traces, row, record, steps, marks, colouring)
    if to_step is None:
        return
    with margin:
        _leanings(traces, row, steps, to_step, key)
        if isinstance(opened, Graph) and isinstance(traces, GraphTraces):
            _findings(opened, row, to_step, key)
            _curve(opened, row, record, to_step, key)


def _heading(opened: Opened, traces: Traces, row: int, record: Rollout, key: str) -> None:
    [fields] = to_rows(traces.rollouts.iloc[[row]])
    facts = [f"id {record.id}"] if record.id else []
    facts.append(counted(fields["steps"], "step"))
    if record.truncated:
        facts.append("cut off")
    for name in session.derived(opened, choosers.own_groupings):
        if fields[name] is not None:
            facts.append(f"{name} = {shorten(choosers.plain_number(fields[name]), 40)}")
    page.say(choosers.rollout_name(fields), "title")
    with st.container(horizontal=True, vertical_alignment="center"):
        page.say(" · ".join(facts))
        if isinstance(opened, Study):
            st.button(
                "Open its problem",
                key=f"problem-{key}",
                type="tertiary",
                icon=":material/arrow_forward:",
                on_click=links.to_problem,
                args=(fields["graph"], fields["ordinal"]),
            )


def _texts(
    opened: Opened,
    traces: Traces,
    row: int,
    record: Rollout,
    steps: Sequence[Step],
    marks: Marks,
    colouring: str | None,
) -> None:
    if record.prompt:
        _question(opened, record)
    if steps:
        looks, legend = _looks(opened, traces, row, colouring)
        page.say(_name_of_steps(record))
        if legend:
            page.legend(legend)
        st.html(rollout_html.reasoning(record, steps, looks, marks))
    if rollout_html.has_own_response(record) or not steps:
        page.say("Response")
        st.html(rollout_html.response(record, marks))


def _name_of_steps(record: Rollout) -> str:
    if record.response == record.reasoning:
        return "Response (there is no separate reasoning)"
    return "Turns" if any(part.turn is not None for part in record.parts) else "Reasoning"


def _question(opened: Opened, record: Rollout) -> None:
    prompt = (record.prompt or "").strip()
    question = prompt
    if isinstance(opened, Study):
        question = reading.question(prompt, session.derived(opened, reading.shared_lines))
    expected = f" (the right answer is {shorten(record.expected, 60)})" if record.expected else ""
    page.say(f"Question{expected}")
    page.say(question, "quote prompt")
    if question != prompt:
        whole = f'<div class="cot quote">{html.escape(prompt)}</div>'
        st.html(f'<details class="cot-more"><summary>The whole prompt</summary>{whole}</details>')


def _looks(
    opened: Opened, traces: Traces, row: int, colouring: str | None
) -> tuple[list[StepLook], list[Key]]:
    """Each step's look, and the legend of the colours among them."""
    keys: dict[int, Key] = {}
    if colouring:
        labels, legend = step_colours(traces, colouring)
        blank = len(legend) - 1
        keys = {at: legend[label] for at, label in enumerate(labels[row]) if label != blank}
    tagged = {name: set(steps[row].tolist()) for name, steps in traces.tags.items()}
    looks = []
    for index in range(traces.lengths[row]):
        tags = [name for name, indices in tagged.items() if index in indices]
        key = keys.get(index)
        tip = [f"Step {index}", key.text] if key else [f"Step {index}"]
        link = None
        if isinstance(traces, GraphTraces):
            link = "cluster?" + urlencode(
                {"graph": opened.name, "cluster": traces.paths[row][index]}
            )
        looks.append(
            StepLook(" · ".join(tip + tags), key.colour if key else None, link, bool(tags))
        )
    return looks, list(dict.fromkeys(keys.values()))


def _step_button(label: str, index: int, to_step: ToStep, key: str) -> None:
    with st.container(horizontal=True, gap="xsmall"):
        st.button(
            f"Step {index}", key=f"step-{key}", type="tertiary", on_click=to_step, args=(index,)
        )
        page.say(label, "plain")


def _leanings(traces: Traces, row: int, steps: Sequence[Step], to_step: ToStep, key: str) -> None:
    answers, spans = traces.leanings
    turns = list(zip(spans.labels[row].tolist(), spans.starts[row].tolist(), strict=True))
    if turns:
        page.say("The answer that it leans to", "heading")
    for answer, index in turns[-_MOST_LEANINGS:]:
        said = f"{shorten(answers[answer], 40)}: {terms.quoted(shorten(steps[index].text, 110))}"
        _step_button(said, index, to_step, f"{key}-leaning-{index}")
    if len(turns) > _MOST_LEANINGS:
        page.say(f"These are the last {_MOST_LEANINGS} of {len(turns)}.")


def _findings(graph: Graph, row: int, to_step: ToStep, key: str) -> None:
    own = []
    for finding in session.quietly_kept(graph, "findings").records:
        if finding.places is not None and finding.places.steps is not None:
            own += [(finding, index) for index in finding.places.among(np.array([row])).steps]
    if own:
        page.say("The findings that it has", "heading")
    for at, (finding, index) in enumerate(own):
        _step_button(words(finding).claim, int(index), to_step, f"{key}-finding-{at}")


def _curve(graph: Graph, row: int, record: Rollout, to_step: ToStep, key: str) -> None:
    curve = session.kept(graph, "curve", rollout=row)
    if curve.empty:
        return
    found = session.kept(graph, "pivots", rollout=row)
    outcome = terms.outcome(pivots.outcome_of(record))
    scene = curve_scene(curve, outcome, row, found["step"][found["confirmed"]].tolist())
    charts.show(scene, f"curve-{key}", lambda mark: to_step(mark["index"]))
    for finding in found.records:
        findings.say(words(finding))
