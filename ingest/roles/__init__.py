"""What each step does, in the same words for every problem."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from cotgraph.data.arrays import Labelling, RaggedArray, Steps
from cotgraph.data.records import REASONING_ROLES, ROLE_NAMES, ROLES, Rollout
from cotgraph.data.spans import make_level, runs
from cotgraph.ingest.roles.classifier import default_classifier
from cotgraph.ingest.roles.features import Sentences
from cotgraph.ingest.steps import parts_of

_OF_PARTS = {
    "action": "action",
    "result": "observation",
    "error": "observation",
    "user": "observation",
}
_CLOSING, _REACH = 0.85, 12
_CHECKING = re.compile(
    r"check|verif|confirm|mak(?:e|ing) sure|be sure|consisten|\bmatch|\bagree|\bplug|\btest|\bagain\b"
    r"|\bsame (?:result|answer|as before)|\b(?:is|are|seems?|looks?|['’]s) (?:correct|"
    r"right)\b|recalculat|recount",
    re.I,
)


def label_roles(rollouts: Sequence[Rollout], steps: Steps, stated: RaggedArray) -> RaggedArray:
    """Each step's role, as an index in `ROLES`. `stated` is -1 where a step puts no answer forward."""
    if not steps.texts:
        return steps.wordings
    sentences = Sentences.among([rollout.reasoning for rollout in rollouts], steps)
    prompts = {rollout.prompt for rollout in rollouts if rollout.prompt}
    roles = sentences.of_step.map(default_classifier().label(steps, sentences, prompts))
    answer, work, doubt = map(ROLES.index, ("answer", "work", "doubt"))
    # A result on the way is worded as the answer is, so only the parser can tell them apart.
    early = roles.places < _CLOSING * roles.lengths[roles.owners] - 1
    roles.items[early & (roles.items == answer)] = work
    # Summing up reads much like checking, so a check needs a word that says so, in it or just before.
    says = np.array([bool(_CHECKING.search(text)) for text in steps.texts])[steps.wordings.items]
    check, at = ROLES.index("check"), np.arange(len(says))
    last = np.maximum.accumulate(np.where(says, at, -_REACH - 1))
    roles.items[(roles.items == check) & (at - last > np.minimum(roles.places, _REACH))] = work
    roles.items[(stated.items >= 0) & (roles.items != doubt)] = answer
    for place, part in parts_of(rollouts, steps).items():
        if part.kind in _OF_PARTS:
            roles.items[place] = ROLES.index(_OF_PARTS[part.kind])
    return roles


def role_level(roles: RaggedArray) -> Labelling:
    names = ROLES if (roles.items >= len(REASONING_ROLES)).any() else REASONING_ROLES
    nodes = pd.DataFrame({"id": names, "description": [ROLE_NAMES[name] for name in names]})
    return make_level("role", nodes.assign(ordinal=nodes.index), runs(roles), roles.lengths)


def cluster_roles(roles: RaggedArray, paths: RaggedArray) -> list[str]:
    """The role that most of each cluster's steps have."""
    votes = np.zeros((int(paths.items.max(initial=-1)) + 1, len(ROLES)), np.int64)
    np.add.at(votes, (paths.items, roles.items), 1)
    return [ROLES[role] for role in votes.argmax(axis=1)]
