"""What is followed over a run, besides phrases: outcomes, rewards, length, roles, tools and tags."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from cotgraph import levels
from cotgraph.data.arrays import Traces
from cotgraph.findings.behaviours import Behaviour, behaviours
from cotgraph.findings.finding import Feature, Kind, Measure
from cotgraph.findings.phrases.corpus import RESPONSE, Corpus
from cotgraph.findings.strata import OUTCOMES
from cotgraph.findings.trend.runs import Timeline
from cotgraph.stats.strata import determines

_NUMBERS = ("integer", "floating", "mixed-integer-float")


def measures(traces: Traces, timeline: Timeline, corpus: Corpus) -> list[Behaviour]:
    found = [each for each in behaviours(traces, timeline.name) if _is_followed(each.feature)]
    cut_off = Feature(level=levels.ACCURACY, item="truncated", text="are cut off", kind=Kind.ANSWER)
    found.append(Behaviour(cut_off, traces.rollouts["truncated"].to_numpy(float), most=1))
    if RESPONSE in corpus.parts and len(corpus.parts) > 1:
        length = Feature(
            level=levels.LENGTH,
            item=RESPONSE,
            text="length of the response",
            part=RESPONSE,
            measure=Measure.MEAN,
            unit="characters",
        )
        characters = pc.utf8_length(corpus.parts[RESPONSE].texts).to_numpy()
        found.append(Behaviour(length, characters.astype(float)))
    for name in traces.properties:
        if (score := _score(traces, name, timeline)) and not _repeats(score, found):
            found.append(score)
    return found


def _is_followed(feature: Feature) -> bool:
    """One measure of each thing is enough, and transitions follow from their ends."""
    if feature.then is not None:
        return False
    if feature.level is levels.ROLE:
        return feature.measure is Measure.RATE and feature.kind is Kind.SUBSTANCE
    if feature.level is levels.LEANING:
        return feature.item == "changes" and feature.measure is Measure.PRESENCE
    return (
        feature.measure is Measure.PRESENCE
        or feature.level is levels.LENGTH
        or feature.item == "any"
    )


def _score(traces: Traces, name: str, timeline: Timeline) -> Behaviour | None:
    """A property that is measured on each rollout, as a reward is; not a row's number or a schedule."""
    if name in (*OUTCOMES, *traces.tag_names, "problem", "model", "checkpoint", timeline.name):
        return None
    column = traces.rollouts[name]
    kind = pd.api.types.infer_dtype(column, skipna=True)
    if kind not in (*_NUMBERS, "boolean"):
        return None
    values = column.to_numpy(float, na_value=np.nan)
    is_count = kind == "integer" and column.dropna().is_unique
    if is_count or determines(timeline.times + 1, pd.factorize(column)[0]):
        return None
    feature = Feature(level=levels.PROPERTY, item=name, text=name)
    if kind == "boolean":
        return Behaviour(feature, values, most=1)
    return Behaviour(replace(feature, measure=Measure.MEAN), values)


def _repeats(score: Behaviour, others: list[Behaviour]) -> bool:
    return any(np.array_equal(score.values, each.values, equal_nan=True) for each in others)
