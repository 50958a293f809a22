"""Removing a graph or a study."""

from cotgraph.progress import note
from cotgraph.store import graphs, studies
from cotgraph.store.database import Database
from cotgraph.text import counted


def remove(database: Database, name: str, *, all_graphs: bool = False) -> None:
    """With `all_graphs`, a study takes with it even the graphs that it did not make."""
    graphs.clear_leftovers(database)  # A removal that was killed may have left only these.
    study = studies.find(database, name)
    if study is None:
        graphs.remove(database, graphs.get(database, name))
        note(f"Removed {name}.")
        return
    gone = studies.remove(database, study, all_graphs=all_graphs)
    total = study.totals["graphs"]
    text = f"Removed the study {name}, and {gone:,} of its {counted(total, 'graph')}."
    if gone < total:
        text += " It is not known to have made the others, or another study has them."
    note(text)
