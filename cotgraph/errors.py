"""Errors that a user can mend. Each message names the place, the cause and the mend."""


class CotgraphError(Exception):
    """The root of every error that cotgraph raises on purpose."""


class InputError(CotgraphError):
    """A file, a name or an option that cannot be used as given."""


class DatabaseError(CotgraphError):
    """Neo4j cannot be installed, started, reached or used."""


class QueryError(CotgraphError):
    """A Cypher query is wrong, refused, or ran out of time."""


class ModelError(CotgraphError):
    """An embedding model or a language model cannot be loaded or called."""
