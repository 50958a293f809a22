"""A disk that fills up is named, and the store comes back with all that was committed."""

import shutil

import neo4j
import psutil
import pytest

from cotgraph import server
from cotgraph.errors import DatabaseError
from cotgraph.server import space
from tests import made_up


def run(cypher):
    connection = server.start(gds=False)
    auth = connection.username, connection.password
    with neo4j.GraphDatabase.driver(connection.uri, auth=auth) as driver:
        return [list(record) for record in driver.execute_query(cypher).records]


def test_a_torn_write_is_set_aside_and_every_committed_one_is_kept(home, capsys):
    log = home / "neo4j/data/transactions/neo4j/neostore.transaction.db.0"
    try:
        run("UNWIND range(1, 100) AS i CREATE (:InheritedLabels {text: 'kept'})")
        run(
            "UNWIND range(1, 9000) AS i CREATE (:Lost {text: 'a text that takes some room, ' + i + i + i})"
        )
        process = psutil.Process(server.status().pid)
        process.kill()
        process.wait()
        whole = log.read_bytes()
        log.write_bytes(whole[: len(whole) * 3 // 4] + b"\x7f" * 5000)
        assert run("MATCH (n) RETURN labels(n), count(*)") == [[["InheritedLabels"], 100]]
        assert "was set aside" in capsys.readouterr().err
    finally:
        server.stop()


def test_an_ingest_that_would_fill_the_disk_is_refused(build, workspace, monkeypatch):
    nearly_full = shutil.disk_usage(".")._replace(free=20_000_000)
    workspace.graphs()
    monkeypatch.setattr(space.shutil, "disk_usage", lambda folder: nearly_full)
    with pytest.raises(DatabaseError, match="is too full: it has 20 MB free"):
        build(made_up.goats(), "no-room")
    monkeypatch.undo()
    assert "no-room" not in workspace.graphs()["name"].tolist()
