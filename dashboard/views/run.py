"""A training run: its curves with the changes marked, and each change beside its own curve."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import streamlit as st

from cotgraph import levels
from cotgraph.dashboard import session
from cotgraph.dashboard.components import address, charts, findings, links, page, search
from cotgraph.dashboard.components.asking import Asked
from cotgraph.findings.finding import Finding
from cotgraph.plotting.scene import Scene
from cotgraph.plotting.trend import outcome_scenes, series_of, series_scene
from cotgraph.study import Study


def show(study: Study, over: str) -> None:
    asked = Asked("trend", over)
    with page.notes_after():
        changes = asked.table(study).records
        series = session.quietly_kept(study, "trend", over=over, table="series")
        outcomes = outcome_scenes(series, changes, over)
        if outcomes:
            curves, beside = st.columns([3, 2], gap="large")
            with curves:
                for at, scene in enumerate(outcomes):
                    _curve(study, scene, f"outcome-{at}", asked, changes)
            with beside:
                search.show(study, over, is_ordered=True)
        st.subheader("What changed, the most telling first" if changes else "No change was found")
        for number, change in enumerate(changes, 1):
            words, picture = st.columns([3, 2], gap="large")
            with words:
                findings.card(study, asked, change, f"change-{number}", number)
            with picture:
                scene = series_scene(series_of(series, change.feature), {number: change}, over)
                _curve(
                    study, replace(scene, notes=scene.notes[:1]), f"change-{number}", asked, changes
                )
    if not outcomes:
        with st.columns([3, 2], gap="large")[0]:
            search.show(study, over, is_ordered=True)


def _curve(study: Study, scene: Scene, name: str, asked: Asked, changes: Sequence[Finding]) -> None:
    """A click on a change opens it, and one on a point the rollouts that are counted there."""
    over = str(asked.about)

    def clicked(mark: page.Row) -> None:
        if "change" in mark:
            findings.read(asked, changes[mark["change"]])
        elif mark["level"] == levels.PHRASE.name:
            place = {"split": over, "only": mark["checkpoint"], "run": mark["model"]}
            address.go("Passages", words=mark["item"], part=mark["part"], **place)
        else:
            where = {over: mark["checkpoint"], "correct": True}
            if mark["model"]:
                where["model"] = mark["model"]
            title = f"Rollouts that end right at {over} {mark['checkpoint']}"
            links.to_rollouts(np.flatnonzero(traces.members(where)), title)

    traces = study.traces()
    curves = [each._replace(abouts=_openable(study, each.abouts, over)) for each in scene.curves]
    charts.show(replace(scene, curves=curves), name, clicked)


def _openable(study: Study, points: Sequence[page.Row], over: str) -> Sequence[page.Row]:
    """The points of accuracy, and those of a phrase where a plain search counts the same rollouts."""
    first = points[0]
    if first["level"] == levels.PHRASE.name:
        plain = session.quietly_kept(
            study, "count", phrase=first["item"], over=over, part=first["part"]
        )
        own = plain[plain["model"] == first["model"]] if first["model"] else plain
        is_same = own["hits"].tolist() == [point["hits"] for point in points]
    else:
        is_same = (first["level"], first["item"]) == (levels.ACCURACY.name, "correct")
    return [point if is_same and point["hits"] else {} for point in points]
