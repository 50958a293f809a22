"""A training run: its curves with the changes marked, and each change beside its own curve."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from cotgraph.dashboard import session
from cotgraph.dashboard.components import charts, findings, page, search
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
        curves, beside = st.columns([3, 2], gap="large")
        with curves:
            for at, scene in enumerate(outcome_scenes(series, changes, over)):
                _curve(scene, f"outcome-{at}", asked, changes)
        with beside:
            search.show(study, over, is_ordered=True)
        st.subheader("What changed, the largest first" if changes else "No change was found")
        for number, change in enumerate(changes, 1):
            words, picture = st.columns([3, 2], gap="large")
            with words:
                findings.card(study, asked, change, f"change-{number}", number)
            with picture:
                scene = series_scene(series_of(series, change.feature), {number: change}, over)
                _curve(replace(scene, notes=scene.notes[:1]), f"change-{number}", asked, changes)


def _curve(scene: Scene, name: str, asked: Asked, changes: Sequence[Finding]) -> None:
    """A click on a change opens it. The points lead nowhere."""
    scene = replace(scene, curves=[curve._replace(abouts=()) for curve in scene.curves])
    charts.show(scene, name, lambda stretch: findings.read(asked, changes[stretch["change"]]))
