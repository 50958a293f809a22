"""Applying a tag's rule to rollouts, however many problems they belong to."""

from collections.abc import Iterator, Sequence

import numpy as np

from cotgraph.data.arrays import Bools, Floats, Mark, Offsets, RaggedArray, Steps
from cotgraph.data.records import Rollout
from cotgraph.data.settings import BuildSettings
from cotgraph.findings.phrases.corpus import KINDS_OF, RESPONSE, text_of
from cotgraph.findings.phrases.tokens import Span, find, parse
from cotgraph.ingest.tags import Rule, regex_matches
from cotgraph.llm.endpoint import Endpoint


def tag_fields(name: str, rule: Rule) -> dict[str, str]:
    """The properties of a `Tag` node."""
    return {"name": name, "rule": rule.written(), "part": rule.part or "reasoning"}


def mark_steps(name: str, rule: Rule, chosen: Bools, steps: Steps) -> Mark:
    return Mark(tag_fields(name, rule), RaggedArray.where(chosen, steps.wordings))


def mark_literally(name: str, rule: Rule, rollouts: Sequence[Rollout], steps: Steps) -> Mark:
    """What a regular expression or some phrases mark. Calls and results are searched whole."""
    chosen = np.zeros(len(steps.wordings.items), bool)
    if rule.part == RESPONSE:
        found = _matches(rule, [text_of(rollout, RESPONSE) for rollout in rollouts])
        return mark_steps(name, rule, chosen, steps)._replace(offsets=Offsets.of(found))
    if rule.part not in KINDS_OF:
        search = _steps_with_phrase if rule.phrases else _steps_with_regex
        chosen = search(rule, rollouts, steps)
    if whole := list(_whole_texts(rule, rollouts, steps)):
        found = _matches(rule, [text for _, text in whole])
        chosen[[step for (step, _), own in zip(whole, found, strict=True) if own]] = True
    return mark_steps(name, rule, chosen, steps)


def like_scores(
    rule: Rule,
    steps: Steps,
    wanted: Bools,
    settings: BuildSettings,
    endpoint: Endpoint | None,
    basis: str | None = None,
) -> Floats:
    """The score of each step of the `wanted` rollouts, and 0 for the others.

    `basis` names the inferred vectors of the graph that they are in, if it has such.
    """
    from cotgraph.embeddings import embed
    from cotgraph.embeddings.backends import encoder_for
    from cotgraph.embeddings.inferred import basis_for, embed_steps

    scores = np.zeros(len(steps.wordings.items))
    chosen = wanted[steps.wordings.owners]
    if not chosen.any():
        return scores
    used, of_steps, uses = np.unique(
        steps.wordings.items[chosen], return_inverse=True, return_counts=True
    )
    texts = [steps.texts[at] for at in used]
    encoder = encoder_for(settings, endpoint)
    vectors = embed_steps(texts, uses, encoder, basis or basis_for(texts, settings))
    examples = embed([*rule.like, *rule.unlike], encoder)
    scores[chosen] = rule.likeness(texts, vectors, examples)[of_steps]
    return scores


def _matches(rule: Rule, texts: Sequence[str]) -> list[list[Span]]:
    if rule.regex is not None:
        return regex_matches(rule.regex, texts)
    phrases = [parse(phrase) for phrase in rule.phrases]
    return [sorted({span for phrase in phrases for span in find(phrase, text)}) for text in texts]


def _text(rule: Rule, rollout: Rollout) -> str:
    """The rollout's reasoning, blank wherever it is not the rule's part."""
    return rollout.reasoning if rule.part is None else text_of(rollout, rule.part)


def _steps_with_regex(rule: Rule, rollouts: Sequence[Rollout], steps: Steps) -> Bools:
    of_texts = np.array([bool(found) for found in _matches(rule, steps.texts)], bool)
    chosen = of_texts[steps.wordings.items]
    if rule.part is not None:
        texts = [_text(rule, rollout) for rollout in rollouts]
        for step in np.flatnonzero(chosen).tolist():
            text = texts[steps.wordings.owners[step]]
            chosen[step] = bool(text[steps.starts.items[step] : steps.ends.items[step]].strip())
    return chosen


def _steps_with_phrase(rule: Rule, rollouts: Sequence[Rollout], steps: Steps) -> Bools:
    """A phrase can run over the end of a step, so it marks the step in which it begins."""
    chosen = np.zeros(len(steps.wordings.items), bool)
    for row, found in enumerate(_matches(rule, [_text(rule, each) for each in rollouts])):
        if found and len(ends := steps.ends[row]):
            inside = np.searchsorted(ends, [start for start, _ in found], side="right")
            chosen[steps.wordings.bounds[row] + np.minimum(inside, len(ends) - 1)] = True
    return chosen


def _whole_texts(
    rule: Rule, rollouts: Sequence[Rollout], steps: Steps
) -> Iterator[tuple[int, str]]:
    """The step of each call or result that the rule searches, among all steps, and its text."""
    kinds = [kind for name, own in KINDS_OF.items() if rule.part in (None, name) for kind in own]
    for row, rollout in enumerate(rollouts):
        for part, text in rollout.whole_texts(*kinds).items():
            index = np.searchsorted(steps.ends[row], part.start, side="right")
            yield int(steps.wordings.bounds[row] + index), text
