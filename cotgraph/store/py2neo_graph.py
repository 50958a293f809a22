"""A py2neo handle, for users who hold code written for it."""

from typing import Any

from cotgraph.data.settings import Connection
from cotgraph.errors import InputError


def py2neo_graph(connection: Connection) -> Any:
    try:
        import py2neo
    except ImportError:
        raise InputError(
            "to_py2neo needs py2neo. Install cotgraph with the extra [py2neo]."
        ) from None
    auth = connection.username, connection.password
    return py2neo.Graph(connection.uri, auth=auth, name=connection.database)
