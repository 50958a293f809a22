"""What each step does, in the same words for every problem."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cotgraph.data.arrays import Ints, Labelling, RaggedArray, Steps
from cotgraph.data.records import REASONING_ROLES, ROLE_NAMES, ROLES, Rollout
from cotgraph.data.spans import make_level, runs
from cotgraph.ingest.roles.classifier import default_classifier
from cotgraph.ingest.roles.features import features_of
from cotgraph.ingest.roles.sentences import Sentences, matches, sentences_of
from cotgraph.ingest.steps import parts_of

_OF_PARTS = {
    "action": "action",
    "result": "observation",
    "error": "observation",
    "user": "observation",
}
_CLOSING = 0.85
"""The share of a rollout after which a result may be its answer."""
_CHECK_REACH = 12
_CHECKING = (
    r"check|verif|confirm|mak(?:e|ing) sure|be sure|consisten|\bmatch|\bagree|\bplug|\btest|\bagain\b"
    r"|\bsame (?:result|answer|as before)|\b(?:is|are|seems?|looks?|['’]s) (?:correct|right)\b"
    r"|recalculat|recount"
)
_ROLLOUTS_A_BATCH = 2000


def label_roles(rollouts: Sequence[Rollout], steps: Steps, stated: RaggedArray) -> RaggedArray:
    """Each step's role, as an index in `ROLES`. `stated` is -1 where a step puts no answer forward.

    A rollout's roles do not depend on the other rollouts, so those of many problems can be
    labelled in one call.
    """
    if not steps.texts:
        return steps.wordings
    sentences = sentences_of(rollouts, steps)
    roles = sentences.of_step.map(_classify(rollouts, sentences))
    answer, work, doubt, check = map(ROLES.index, ("answer", "work", "doubt", "check"))
    # A result on the way is worded as the answer is, so only the parser can tell them apart.
    early = roles.places < _CLOSING * roles.lengths[roles.owners] - 1
    roles.items[early & (roles.items == answer)] = work
    # Summing up reads much like checking, so a check needs a word that says so, in it or just before.
    says_so = matches(steps.texts, _CHECKING)[steps.wordings.items]
    at = np.arange(len(says_so))
    steps_since = at - np.maximum.accumulate(np.where(says_so, at, -_CHECK_REACH - 1))
    unannounced = steps_since > np.minimum(roles.places, _CHECK_REACH)
    roles.items[(roles.items == check) & unannounced] = work
    roles.items[(stated.items >= 0) & (roles.items != doubt)] = answer
    for place, part in parts_of(rollouts, steps).items():
        if part.kind in _OF_PARTS:
            roles.items[place] = ROLES.index(_OF_PARTS[part.kind])
    return roles


def _classify(rollouts: Sequence[Rollout], sentences: Sentences) -> Ints:
    roles = []
    for first in range(0, len(rollouts), _ROLLOUTS_A_BATCH):
        batch = rollouts[first : first + _ROLLOUTS_A_BATCH]
        of_rollout = sentences.of_rollout.take(range(first, first + len(batch)))
        texts = [sentences.texts[at] for at in of_rollout.items.tolist()]
        if texts:
            features = features_of(texts, of_rollout, [rollout.prompt or "" for rollout in batch])
            roles.append(default_classifier().predict(features))
    return np.concatenate(roles)


def role_level(roles: RaggedArray) -> Labelling:
    names = ROLES if (roles.items >= len(REASONING_ROLES)).any() else REASONING_ROLES
    nodes = pd.DataFrame({"id": names, "description": [ROLE_NAMES[name] for name in names]})
    return make_level("role", nodes.assign(ordinal=nodes.index), runs(roles), roles.lengths)


def cluster_roles(roles: RaggedArray, paths: RaggedArray) -> list[str]:
    """The role that most of each cluster's steps have."""
    votes = np.zeros((int(paths.items.max(initial=-1)) + 1, len(ROLES)), np.int64)
    np.add.at(votes, (paths.items, roles.items), 1)
    return [ROLES[role] for role in votes.argmax(axis=1)]
