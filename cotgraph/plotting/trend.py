"""The scenes of a training run: lines over checkpoints with their bands, and the changes marked."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from cotgraph import levels
from cotgraph.findings.finding import Feature, Finding, Measure
from cotgraph.findings.wording import changes as wording
from cotgraph.findings.wording import terms, words
from cotgraph.plotting import colours
from cotgraph.plotting.scene import Axis, Curve, Key, Scene, Stretch
from cotgraph.text import natural_order, percent, printable, shorten

_MOST_PANELS = 6
_MOST_OUTCOMES = 3
_MOST_MARKED = 4
_MOST_TICKS = 6
_DESCRIBING = ("checkpoint", "level", "item", "part", "hits")


def trend_scenes(series: pd.DataFrame, changes: Sequence[Finding], over: str) -> list[Scene]:
    """A scene for accuracy and for each reward, and then for what leads each of the first changes."""
    scenes = outcome_scenes(series, changes, over)
    drawn = set(_outcome_keys(series))
    for number, change in enumerate(changes, 1):
        if _key(change.feature) not in drawn:
            drawn.add(_key(change.feature))
            scenes.append(series_scene(series_of(series, change.feature), {number: change}, over))
    return scenes[:_MOST_PANELS]


def outcome_scenes(series: pd.DataFrame, changes: Sequence[Finding], over: str) -> list[Scene]:
    """Accuracy and the rewards; with none of those and no change, the lengths.

    Only sudden changes are marked, as the shade of a drift would hide them.
    """
    sudden = [
        (number, change)
        for number, change in enumerate(changes, 1)
        if change.period and not change.period.is_gradual
    ]
    keys = _outcome_keys(series)
    if not keys and not changes:
        keys = _keys(series)
    return [series_scene(_rows(series, key), dict(sudden[:_MOST_MARKED]), over) for key in keys]


def _outcome_keys(series: pd.DataFrame) -> list[tuple[str, ...]]:
    is_outcome = series["level"].eq(levels.PROPERTY.name) | series["item"].eq("correct")
    return _keys(series[is_outcome])[:_MOST_OUTCOMES]


def _keys(series: pd.DataFrame) -> list[tuple[str, ...]]:
    distinct = series[["level", "item", "part"]].drop_duplicates().fillna("")
    return [tuple(key) for key in distinct.to_numpy()]


def series_of(series: pd.DataFrame, feature: Feature) -> pd.DataFrame:
    """The rows of one feature, from the table of all series."""
    return _rows(series, _key(feature))


def series_scene(rows: pd.DataFrame, changes: dict[int, Finding], over: str) -> Scene:
    """One series, with a line for each run. `changes` are by their numbers."""
    first = rows.iloc[0]
    is_share = first["measure"] == Measure.PRESENCE
    values = sorted(set(rows["checkpoint"]), key=lambda value: natural_order(str(value)))
    is_numeric = not isinstance(values[0], str)
    places = {value: float(value if is_numeric else at) for at, value in enumerate(values)}
    runs = list(rows.groupby(rows["model"].fillna(""), sort=True))
    curves = [
        _curve(own, places, colours.category(at), over, is_share)
        for at, (_, own) in enumerate(runs)
    ]
    stretches: dict[tuple[float, float], Stretch] = {}
    for number, change in changes.items():
        period = change.period
        if period is None or not {period.before, period.after} <= places.keys():
            continue
        ends = (places[period.before], places[period.after])
        if ends in stretches:
            stretches[ends] = stretches[ends]._replace(label=f"{stretches[ends].label}, {number}")
        else:
            tip = [wording.between(period), shorten(words(change).claim, 300)]
            stretches[ends] = Stretch(*ends, str(number), tip, {"change": number - 1})
    shown = values[:: -(-len(values) // _MOST_TICKS)]
    x = Axis(
        over,
        places[values[-1]],
        low=places[values[0]],
        ticks=() if is_numeric else [(places[value], printable(str(value))) for value in shown],
    )
    if is_share:
        y = Axis("share of the rollouts", _rounded_up(rows, most=1), percent=True)
    else:
        y = Axis("mean", _rounded_up(rows), low=min(0, float(rows[["value", "low"]].min().min())))
    names = [str(name) for name, _ in runs]
    notes = ["Bands are 95% intervals."]
    if stretches:
        notes.append("Shaded stretches are the changes, by their numbers.")
    return Scene(
        title=printable(_title(first)),
        height=230,
        width=480,
        curves=curves,
        stretches=list(stretches.values()),
        axes=(x, y),
        margins=(60, 22, 20, 45),
        legend=[
            Key(curve.colour, name, 2) for curve, name in zip(curves, names, strict=True) if name
        ],
        notes=notes,
    )


def _curve(
    rows: pd.DataFrame, places: dict[Any, float], colour: str, over: str, is_share: bool
) -> Curve:
    tips = []
    abouts = []
    for row in rows.to_dict("records"):
        if is_share:
            figure = f"{percent(row['value'])}: {terms.counts(row['hits'], row['rollouts'])}"
        else:
            figure = f"{terms.amount(row['value'])} on average in {row['rollouts']:,}"
        model = row["model"] if isinstance(row["model"], str) else None
        tips.append([f"{over} {row['checkpoint']}", figure, *([model] if model else [])])
        abouts.append({name: row[name] for name in _DESCRIBING} | {"model": model})
    ys, lows, highs = (rows[name].to_numpy(float) for name in ("value", "low", "high"))
    return Curve(
        xs=[places[value] for value in rows["checkpoint"]],
        ys=ys.tolist(),
        lows=np.where(np.isnan(lows), ys, lows).tolist(),
        highs=np.where(np.isnan(highs), ys, highs).tolist(),
        colour=colour,
        tips=tips,
        abouts=abouts,
    )


def _title(row: "pd.Series[Any]") -> str:
    level = levels.LEVELS[row["level"]]
    part = row["part"] if isinstance(row["part"], str) else None
    if level is levels.LENGTH:
        return "Characters of the response" if part else "Steps of the reasoning"
    if level is levels.PROPERTY:
        return str(row["text"])
    feature = Feature(level=level, item=row["item"], text=shorten(row["text"], 44), part=part)
    if row["measure"] == Measure.PRESENCE:
        return f"Rollouts that {terms.predicate(feature)}"
    if row["measure"] == Measure.RATE:
        return f"Steps in 100 that {terms.predicate(feature)}"
    return f"How often rollouts {terms.predicate(feature)}"


def _rounded_up(rows: pd.DataFrame, most: float = np.inf) -> float:
    highest = float(rows[["value", "high"]].max().max())
    if not highest > 0:
        return 1.0
    unit = 10 ** np.floor(np.log10(highest))
    return min(float(f"{np.ceil(highest / unit) * unit:.2g}"), most)


def _key(feature: Feature) -> tuple[str, ...]:
    return feature.level_name, feature.item, feature.part or ""


def _rows(series: pd.DataFrame, key: tuple[str, ...]) -> pd.DataFrame:
    return series[series[["level", "item", "part"]].fillna("").eq(list(key)).all(axis=1)]
