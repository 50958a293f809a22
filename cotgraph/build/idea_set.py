"""Finding a graph's ideas and checking their quotations, each once, and storing them."""

import io
import zlib
from collections.abc import Sequence
from itertools import count

import numpy as np

from cotgraph.data.arrays import Ints, RaggedArray, Steps
from cotgraph.findings.ideas import Idea, Ideas
from cotgraph.findings.quotations import Quotation, quote
from cotgraph.progress import stage
from cotgraph.snapshot import Snapshot
from cotgraph.store import ideas as store
from cotgraph.store.ideas import StoredQuotation

_SAME_IDEA = 0.5
"""The share of their steps that a found idea and a kept one must have in common to be one."""


class IdeaSet:
    """The ideas of one build with one number of rollouts."""

    def __init__(self, graph: Snapshot) -> None:
        stored = store.load_quotations(graph.database, graph.stored)
        self._quotations = {each.idea: each for each in stored}
        arrays = store.load_idea_set(graph.database, graph.stored)
        if arrays is None:
            arrays = store.add_idea_set(graph.database, graph.stored, _find(graph, stored))
        self.ideas = _unpacked(arrays, graph.steps)

    def quotation(self, graph: Snapshot, row: int) -> Quotation | None:
        idea = int(self.ideas.ids[row])
        stored = self._quotations.get(idea)
        if stored is None or not stored.checked or stored.rollouts != len(graph.steps.wordings):
            checked = self._check(graph, row, stored.text if stored else None)
            stored = store.add_quotation(graph.database, graph.stored, checked)
            self._quotations[idea] = stored
        if stored.text is None or stored.agreement is None:
            return None
        return Quotation(stored.text, stored.agreement)

    def _check(self, graph: Snapshot, row: int, earlier: str | None) -> StoredQuotation:
        ideas = self.ideas
        steps = graph.steps
        found: Quotation | None = Quotation(ideas.expressions[row], 1.0)
        if not ideas.is_expression[row]:
            marked = ideas.steps(row, steps.wordings, closing=True)
            found = quote(graph.records, steps, marked, ideas.text(row, steps.texts), earlier)
        text = found.text if found else earlier
        return StoredQuotation(
            idea=int(ideas.ids[row]),
            is_expression=bool(ideas.is_expression[row]),
            text=text,
            agreement=found.agreement if found else None,
            members=[steps.texts[at] for at in ideas.members[row]] if text else [],
            rollouts=len(steps.wordings),
            checked=True,
        )


def _find(graph: Snapshot, stored: Sequence[StoredQuotation]) -> bytes:
    from cotgraph.findings.find_ideas import find_ideas

    with stage("Finding ideas"):
        found = find_ideas(graph.records, graph.steps, graph.traces.paths, graph.load_vectors())
    shown = [each for each in stored if each.text is not None]
    return _packed(with_kept(found, shown, graph.steps), graph.steps)


def with_kept(found: Ideas, kept: Sequence[StoredQuotation], steps: Steps) -> Ideas:
    """Ideas that a user has seen keep their ids and members, and gain members only from new texts."""
    if not kept:
        return found
    number_of = {text: at for at, text in enumerate(steps.texts)}
    first_rollouts = steps.wordings.owners[_first_steps(steps)]
    uses = np.bincount(steps.wordings.items)
    own_ideas = []
    replaced = set()
    for idea in kept:
        members = np.array(sorted(number_of[each] for each in idea.members if each in number_of))
        if not len(members):
            continue
        expression = idea.text if idea.is_expression and idea.text else ""
        own = Idea(idea.idea, int(members[0]), members, idea.is_expression, 1.0, expression)
        is_new = first_rollouts >= idea.rollouts
        row = _same_idea(found, members, np.where(is_new, 0, uses), expression)
        if row is not None:
            same = found[row]
            replaced.add(row)
            own = own._replace(
                name=same.name if same.name in members else own.name,
                members=np.union1d(members, same.members[is_new[same.members]]),
                has_result=same.has_result,
            )
        own_ideas.append(own)
    kept_ids = {each.idea for each in kept}
    spare_ids = count(max([*found.ids.tolist(), *kept_ids]) + 1)
    for row in sorted(set(range(len(found))) - replaced):
        other = found[row]
        own_ideas.append(other._replace(id=next(spare_ids)) if other.id in kept_ids else other)
    return Ideas.of(own_ideas, found.states_answer, found.has_content)


def _same_idea(found: Ideas, members: Ints, uses: Ints, expression: str) -> int | None:
    """The found idea of the same kind that shares most of its steps with these members."""
    if not len(found):
        return None
    both = found.texts[:, members] @ uses[members]
    either = found.texts @ uses + uses[members].sum() - both
    shares = both / np.maximum(either, 1) * (np.array(found.expressions) == expression)
    return int(shares.argmax()) if shares.max() >= _SAME_IDEA else None


def _first_steps(steps: Steps) -> Ints:
    """For each text, the place of its first step among all steps."""
    return np.unique(steps.wordings.items, return_index=True)[1]


def _packed(ideas: Ideas, steps: Steps) -> bytes:
    """Each text is named by its first step, so the arrays outlast a change in how texts are numbered."""
    file = io.BytesIO()
    np.savez(
        file,
        first_steps=_first_steps(steps).astype(np.int32),
        ids=ideas.ids,
        names=ideas.names,
        expressions=np.array(ideas.expressions, str),
        has_result=ideas.has_result,
        steadiness=ideas.steadiness,
        # A large graph has millions of members. Their gaps are small, so most bytes of these are 0.
        gaps=np.diff(ideas.members.items, prepend=0)
        .astype("<i4")
        .view(np.uint8)
        .reshape(-1, 4)
        .T.copy(),
        bounds=ideas.members.bounds,
        states_answer=ideas.states_answer,
        has_content=ideas.has_content,
    )
    return zlib.compress(file.getbuffer(), level=1)


def _unpacked(content: bytes, steps: Steps) -> Ideas:
    arrays = np.load(io.BytesIO(zlib.decompress(content)))
    number_now = steps.wordings.items[arrays["first_steps"]]
    stored_number = np.argsort(number_now)
    members = arrays["gaps"].T.copy().view("<i4").cumsum()
    return Ideas(
        ids=arrays["ids"],
        names=number_now[arrays["names"]],
        expressions=arrays["expressions"].tolist(),
        has_result=arrays["has_result"],
        steadiness=arrays["steadiness"],
        members=RaggedArray(number_now[members], arrays["bounds"]),
        states_answer=arrays["states_answer"][stored_number],
        has_content=arrays["has_content"][stored_number],
    )
