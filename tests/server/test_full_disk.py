"""A disk is kept from filling up, and a damaged store is named, left alone, and recovered."""

import shutil

import neo4j
import psutil
import pytest

from cotgraph import server
from cotgraph.errors import DatabaseError
from cotgraph.server import space
from tests import made_up


def run(cypher, home=None):
    connection = server.start(home, gds=False)
    auth = connection.username, connection.password
    with neo4j.GraphDatabase.driver(connection.uri, auth=auth) as driver:
        return [list(record) for record in driver.execute_query(cypher).records]


def test_a_damaged_log_is_left_as_it_is_and_a_copy_is_recovered(home, tmp_path, cli):
    log = home / "neo4j/data/transactions/neo4j/neostore.transaction.db.0"
    copy = tmp_path / "recovered"
    try:
        run("UNWIND range(1, 100) AS i CREATE (:InheritedLabels {text: 'kept'})")
        assert log.stat().st_blocks * 512 >= space.LOG_FILE_MB * 2**20
        server.stop()  # A checkpoint, as the server makes every minute.
        run(
            "UNWIND range(1, 9000) AS i CREATE (:Lost {text: 'a text that takes some room, ' + i + i + i})"
        )
        assert "cotgraph server stop" in cli("server", "recover", copy).err
        process = psutil.Process(server.status().pid)
        process.kill()
        process.wait()
        whole = log.read_bytes().rstrip(b"\0")
        damaged = whole[: len(whole) * 3 // 4] + b"\x7f" * 5000
        log.write_bytes(damaged)
        with pytest.raises(DatabaseError, match="cotgraph server recover"):
            server.start(gds=False)
        recovered = cli("server", "recover", copy)
        assert recovered.status == 0, recovered.err
        assert "could not read the transaction log" in recovered.err
        assert log.read_bytes() == damaged
        assert run("MATCH (n) RETURN labels(n), count(*)", copy) == [[["InheritedLabels"], 100]]
        assert "Name a new folder" in cli("server", "recover", copy).err
    finally:
        server.stop()
        server.stop(copy)


def test_a_server_is_not_started_on_a_full_disk(home, monkeypatch):
    nearly_full = shutil.disk_usage(".")._replace(free=20_000_000)
    monkeypatch.setattr(space.shutil, "disk_usage", lambda folder: nearly_full)
    with pytest.raises(DatabaseError, match="is too full: it has 20 MB free"):
        server.start(gds=False)
    assert server.is_new()


def test_an_ingest_that_would_fill_the_disk_is_refused(build, workspace, monkeypatch):
    nearly_full = shutil.disk_usage(".")._replace(free=20_000_000)
    workspace.graphs()
    monkeypatch.setattr(space.shutil, "disk_usage", lambda folder: nearly_full)
    with pytest.raises(DatabaseError, match="is too full: it has 20 MB free"):
        build(made_up.goats(), "no-room")
    monkeypatch.undo()
    assert "no-room" not in workspace.graphs()["name"].tolist()
