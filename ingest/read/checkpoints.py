"""A rollout's place in a training run, from one of its properties or from its file's name."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath

from cotgraph.data.records import Rollout, Scalar
from cotgraph.ingest.read.columns import plain_name

_SURE_NAMES = (
    "checkpoint",
    "ckpt",
    "checkpoint_step",
    "global_step",
    "global_steps",
    "training_step",
    "train_step",
    "trainer_step",
    "rl_step",
)
_DOUBTFUL_NAMES = ("step", "iteration")
"""These may as well number the rows, or hold the size of a step."""

_WORD = r"(?:checkpoint|ckpt|global[_ -]?step|step|iteration|iter)"
_NUMBER = re.compile(rf"(?:(?:.*[\W_])?{_WORD}[_ =-]?)?(\d{{1,15}}(?:\.\d{{1,15}})?)/?", re.I)
_THOUSANDS = re.compile(r"(?<=\d)[,\s](?=\d{3}(?!\d))")
_IN_PATH = re.compile(
    r"(?:^|[\W_])(?:(?:checkpoint|ckpt|global_step)[_=-]?|step[_=-])(\d{1,15})(?![^\W_])", re.I
)
_TRL_FILE = re.compile(r"completions_(\d{1,15})\.parquet")
_VERL_FILE = re.compile(r"(\d{1,15})\.jsonl(?:\.\w+)?")


def as_checkpoint(value: Scalar | None) -> int | float | None:
    """The number in 100, "100", "step_100" or "run/checkpoint-100". "final" has none."""
    if isinstance(value, str):
        found = _NUMBER.fullmatch(_THOUSANDS.sub("", value.strip())) if len(value) < 300 else None
        value = float(found[1]) if found else None
    if value is None or isinstance(value, bool):
        return None
    return int(value) if value == int(value) else value


def is_trainer_file(path: PurePath) -> bool:
    """Whether a file is named as verl or TRL name their dumps of a step."""
    return bool(_TRL_FILE.fullmatch(path.name) or _VERL_FILE.fullmatch(path.name))


def checkpoint_in_path(path: str, properties: Mapping[str, Scalar]) -> int | None:
    """The step that a trainer names a file or its folder after."""
    *folders, name = PurePath(path).parts or [""]
    found = _TRL_FILE.fullmatch(name)
    # Shards and seeds are numbered too, but verl always writes a score.
    if not found and "score" in properties:
        found = _VERL_FILE.fullmatch(name)
    for part in (name, *reversed(folders)):
        found = found or _IN_PATH.search(part)
    return int(found[1]) if found else None


def is_doubtful(name: str) -> bool:
    return plain_name(name) in _DOUBTFUL_NAMES


def checkpoint_property(rollouts: Sequence[Rollout]) -> str | None:
    """The property that gives these rollouts' checkpoints, if one plainly does."""
    names = {name for rollout in rollouts for name in rollout.properties}
    spelled = {plain_name(name): name for name in sorted(names)}
    for usual in (*_SURE_NAMES, *_DOUBTFUL_NAMES):
        if usual not in spelled:
            continue
        name = spelled[usual]
        values = [each.properties[name] for each in rollouts if name in each.properties]
        numbers = [as_checkpoint(value) for value in set(values)]
        if usual in _SURE_NAMES:
            if name == "checkpoint" or any(number is not None for number in numbers):
                return name
        elif all(isinstance(number, int) and number >= 0 for number in numbers):
            numbers_the_rows = len(numbers) == len(values)
            if not numbers_the_rows:
                return name
    return None


def with_checkpoint(rollout: Rollout, name: str | None, otherwise: int | None = None) -> Rollout:
    """The rollout at the checkpoint that its property `name` gives, which stays a property."""
    checkpoint = as_checkpoint(rollout.properties.get(name or ""))
    properties = dict(rollout.properties)
    if checkpoint is None:
        # A checkpoint with a name, such as "final", stays the property that it is.
        if otherwise is None or "checkpoint" in properties:
            return rollout
        checkpoint = otherwise
    given = properties.pop("checkpoint", None)
    if given not in (None, checkpoint, str(checkpoint)):
        properties["input_checkpoint"] = given
    return replace(rollout, checkpoint=checkpoint, properties=properties)
