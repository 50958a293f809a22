"""Managing the private database. While `NEO4J_URI` selects another, nothing is touched."""

from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING

from cotgraph.data import settings
from cotgraph.server import lifecycle

if TYPE_CHECKING:
    import pandas as pd


def selected_uri() -> str | None:
    """The address of the user's own server, if one is selected."""
    return own.uri if (own := settings.own_server()) else None


def start() -> bool:
    """Install and start the managed database. False if there was nothing to do."""
    if settings.own_server() or lifecycle.running():
        return False
    lifecycle.start()
    return True


def stop() -> bool:
    """Stop the managed database. False if there was nothing to do."""
    return not settings.own_server() and lifecycle.stop()


def recover(new_home: Path) -> bool:
    """Salvage a copy of the managed database in a new home, and leave the database as it is.

    False if the copy had to do without the transaction log.
    """
    return lifecycle.recover(new_home)


def describe() -> dict[str, object]:
    """The selected server: its state, address and password file, but never its password.

    `state` is starting, running, stopping or stopped; or external for the user's own server.
    """
    if own := settings.own_server():
        blank = dict.fromkeys(field.name for field in fields(lifecycle.Status))
        return blank | {"state": "external", "uri": selected_uri(), "username": own.username}
    facts = asdict(lifecycle.status())
    return {name: str(fact) if isinstance(fact, Path) else fact for name, fact in facts.items()}


def status() -> "pd.DataFrame":
    """`describe` as a table of one row."""
    import pandas as pd

    return pd.DataFrame([describe()])
