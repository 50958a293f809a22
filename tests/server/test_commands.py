"""`cotgraph server` where no server runs, and the settings that a start would use."""

import socket
from types import SimpleNamespace

import pytest

from cotgraph import server
from cotgraph.errors import DatabaseError
from cotgraph.server import memory, ports


def test_status_and_stop_leave_an_unused_home_unmade(home, cli):
    assert cli("server", "status", "--format", "json").rows[0]["state"] == "stopped"
    assert "not running" in cli("server", "stop").err
    assert not home.exists()


@pytest.mark.parametrize("verb", ["start", "stop", "status"])
def test_a_server_of_ones_own_is_named_without_its_password(home, cli, monkeypatch, verb):
    monkeypatch.setenv("NEO4J_URI", "bolt://db.invalid:7687")
    monkeypatch.setenv("NEO4J_PASSWORD", "hush")
    outcome = cli("server", verb)
    assert outcome.status == 0
    assert "your own server at bolt://db.invalid:7687" in outcome.err
    assert "hush" not in outcome.out + outcome.err
    assert not home.exists()


def test_a_home_that_is_a_file_is_named_with_the_mend(home):
    home.write_text("")
    with pytest.raises(DatabaseError, match=f"{home}.*COTGRAPH_HOME"):
        server.start()


@pytest.mark.parametrize("text", ["", "[]", '{"pid": -1, "port": 1, "phase": "running"}', "\0"])
def test_a_damaged_record_counts_as_no_server(home, text):
    (home / "neo4j").mkdir(parents=True)
    (home / "neo4j" / "server.json").write_text(text)
    assert (server.running(), server.status().state, server.stop()) == (None, "stopped", False)


def test_the_last_port_is_kept_unless_it_is_taken():
    with socket.create_server(("127.0.0.1", 0)) as rival:
        port = rival.getsockname()[1]
        assert ports.choose(port) != port
    assert ports.choose(port) == port


@pytest.mark.parametrize(
    ("machine_gb", "chosen", "heap", "page_cache"),
    [(2, "", 384, 128), (6, "", 1152, 384), (256, "", 2688, 896), (6, "8.5", 6144, 2048)],
)
def test_memory_follows_the_machine_or_the_user(monkeypatch, machine_gb, chosen, heap, page_cache):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=machine_gb * 2**30))
    monkeypatch.setattr(memory, "_CONTAINER_LIMITS", ())
    monkeypatch.setenv("COTGRAPH_SERVER_GB", chosen)
    assert memory.plan() == memory.Memory(heap, page_cache)


@pytest.mark.parametrize("chosen", ["lots", "0.5", "nan", "inf"])
def test_an_unusable_memory_setting_is_refused(monkeypatch, chosen):
    monkeypatch.setenv("COTGRAPH_SERVER_GB", chosen)
    with pytest.raises(DatabaseError, match="COTGRAPH_SERVER_GB must be"):
        memory.plan()
