"""A graph's summary, its groups, their differences, and its forks."""

from dataclasses import asdict

import pandas as pd

from cotgraph.api.core import GraphCore

COUNTS = ["rollouts", "unanswered", "truncated", "steps", "clusters", "themes", "strategies"]
SIZE_METHOD = (
    "Sizes are UTF-8 bytes. text: all reasoning. paths: each rollout's cluster ids and answer, as "
    "compact JSON. graph: the paths, and one text for each cluster."
)


class Statistics(GraphCore):
    def summary(self) -> pd.DataFrame:
        """One row: counts, accuracy, lengths, and the graph's size against the text's."""
        from cotgraph.analysis.summary import summary_figures

        fields = self._stored().fields
        counts = {name: fields.get(name) for name in ["name", "expected", *COUNTS]}
        figures = summary_figures(self.traces(), fields["text_bytes"])
        return pd.DataFrame([counts | figures | {"settings": asdict(self.settings)}])

    def groups(self, by: str | None = None) -> pd.DataFrame:
        """For each value of a property: accuracy with its interval, unanswered, length, switches."""
        from cotgraph.analysis.groups import group_figures

        return group_figures(self.traces(), by)

    def distances(self, by: str, *, pool: bool = False) -> pd.DataFrame:
        """How far apart the transition tables of each two groups are, at each level."""
        from cotgraph.analysis.groups import distances

        return distances(self.traces(), by, pool=pool)

    def compare(self, by: str, *, pool: bool = False, min_rollouts: int = 5) -> pd.DataFrame:
        """What the groups pass through at different rates, with effects, intervals and q-values.

        Tests are taken within each model and prompt unless `pool`. Clusters and transitions that
        fewer than `min_rollouts` rollouts pass through are left out.
        """
        from cotgraph.analysis.compare import compare

        return compare(self.traces(), by, pool=pool, min_rollouts=min_rollouts)

    def forks(
        self, target: str = "correct", *, pool: bool = False, significant_only: bool = True
    ) -> pd.DataFrame:
        """The clusters and themes whose ways out lead to different values of `target`."""
        from cotgraph.analysis.forks import find_forks

        forks = find_forks(self.traces(), target, pool=pool)
        return forks[forks["significant"]] if significant_only else forks
