"""The real server. A start is slow, so these tests share one home and each leaves it running."""

import asyncio
import os
import shutil
import signal
import socket
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import neo4j
import psutil
import pytest

from cotgraph import server
from cotgraph.server import java, process
from cotgraph.server.folder import ServerFolder
from cotgraph.server.space import LOG_FILE_MB

START = [sys.executable, "-m", "cotgraph", "server", "start"]


@dataclass
class Shared:
    home: Path
    cache: Path
    first_commands: list[tuple[int, str]]

    @property
    def folder(self):
        return ServerFolder.under(self.home)

    @property
    def process(self):
        return psutil.Process(server.status(self.home).pid)


def command():
    """`cotgraph server start` in a process group of its own, as a shell runs it."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(START, start_new_session=True, **pipes)


def finish(running):
    # This returns only once every holder of the pipe has closed it.
    output, _ = running.communicate(timeout=600)
    return running.returncode, output


def ask(connection, query):
    auth = (connection.username, connection.password)
    with neo4j.GraphDatabase.driver(connection.uri, auth=auth) as driver:
        return [record[0] for record in driver.execute_query(query).records]


def kept(connection):
    return ask(connection, "MATCH (note:Note) RETURN note.text ORDER BY note.text")


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(scope="module")
def shared(tmp_path_factory, site):
    """A new home and an empty cache, with awkward names, on which two commands start at once."""
    root = tmp_path_factory.mktemp("server")
    home, cache = root / "my home é ж", root / "my cache ж"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAVA_HOME", str(java.find().parents[1]))
        patch.setenv("COTGRAPH_HOME", str(home))
        patch.setenv("COTGRAPH_CACHE", str(cache))
        patch.setenv("COTGRAPH_MAVEN_URL", site.url)
        patch.delenv("NEO4J_URI", raising=False)
        try:
            outcomes = [finish(one) for one in [command(), command()]]
            assert server.running(), outcomes
            ask(server.running(), "CREATE (:Note {text: 'first'})")
            yield Shared(home, cache, outcomes)
        finally:
            server.stop(home)
            shutil.rmtree(cache, ignore_errors=True)


def test_two_commands_at_once_on_a_new_home_get_one_server(shared):
    assert [status for status, _ in shared.first_commands] == [0, 0]
    outputs = [output for _, output in shared.first_commands]
    assert len({output.split()[-1] for output in outputs}) == 1
    assert sum("Downloading Neo4j and GDS" in output for output in outputs) == 1
    assert len(process.search(shared.folder)) == 1
    assert ask(server.start(), "RETURN gds.version()") == ["2.13.9"]


def test_finding_a_running_server_imports_nothing_heavy(shared):
    script = "import sys; from cotgraph import server; server.start(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"neo4j", "numpy", "pandas", "jgo", "rattler", "filelock"} & set(loaded)


def test_only_bolt_listens_on_loopback_and_nothing_is_connected_elsewhere(shared):
    port = shared.folder.read_record().port
    sockets = shared.process.net_connections("inet")
    listening = [tuple(one.laddr) for one in sockets if one.status == psutil.CONN_LISTEN]
    assert listening == [("127.0.0.1", port)]
    assert {tuple(one.laddr) for one in sockets} == {("127.0.0.1", port)}


def test_usage_reports_and_telemetry_are_off(shared):
    names = "'dbms.usage_report.enabled', 'client.allow_telemetry', 'server.bolt.telemetry.enabled'"
    assert ask(server.start(), f"SHOW SETTINGS {names} YIELD value") == ["false"] * 3


def test_load_csv_reads_no_file_and_no_address(shared, site, tmp_path):
    (table := tmp_path / "table.csv").write_text("a,b\n")
    for address, refusal in [(table.as_uri(), "allow_csv_import"), (site.url, "block")]:
        with pytest.raises(neo4j.exceptions.Neo4jError, match=refusal):
            ask(server.start(), f"LOAD CSV FROM '{address}' AS row RETURN row")


def test_the_password_is_private_and_the_default_one_is_refused(shared):
    connection, folder = server.start(), shared.folder
    assert len(connection.password) >= 32
    assert stat.S_IMODE(folder.password_file.stat().st_mode) == 0o600
    assert stat.S_IMODE(folder.path.stat().st_mode) == 0o700
    assert connection.password not in str([shared.process.cmdline(), shared.process.environ()])
    files = [path for path in folder.path.rglob("*") if path.is_file()]
    holders = [path for path in files if connection.password.encode() in path.read_bytes()]
    assert holders == [folder.password_file]
    with pytest.raises(neo4j.exceptions.AuthError):
        ask(replace(connection, password="neo4j"), "RETURN 1")


def test_a_new_store_is_small_but_for_the_room_that_its_two_logs_take_ahead(shared):
    size = sum(path.stat().st_size for path in shared.folder.data.rglob("*"))
    assert 0 < size - 2 * LOG_FILE_MB * 2**20 < 20e6


def test_status_is_enough_to_connect_but_shows_no_password(shared, cli):
    (row,) = cli("server", "status", "--format", "json").rows
    assert (row["state"], row["pid"]) == ("running", shared.process.pid)
    password = Path(row["password_file"]).read_text()
    with neo4j.GraphDatabase.driver(row["uri"], auth=(row["username"], password)) as driver:
        assert driver.execute_query("RETURN 1").records[0][0] == 1
    for style in ("table", "json", "csv"):
        outcome = cli("server", "status", "--format", style)
        assert row["password_file"] in outcome.out
        assert password not in outcome.out + outcome.err


def test_with_a_server_of_ones_own_the_managed_one_is_not_touched(shared, cli, monkeypatch):
    before = server.running()
    monkeypatch.setenv("NEO4J_URI", before.uri)
    assert "your own server" in cli("server", "stop").err
    assert server.running() == before


def test_a_killed_server_starts_again_with_its_data_even_if_the_cache_is_gone(shared):
    before, victim = server.start(), shared.process
    shutil.rmtree(shared.cache)
    ask(before, "CREATE (:Note {text: 'just before the kill'})")
    victim.kill()
    wait_until(lambda: not process.alive(victim))
    assert server.running() is None

    async def in_a_notebook():
        with ThreadPoolExecutor() as pool:
            others = [pool.submit(server.start) for _ in range(2)]
            return [server.start(), *(other.result() for other in others)]

    assert asyncio.run(in_a_notebook()) == [before] * 3
    assert kept(before) == ["first", "just before the kill"]


def test_a_stale_process_id_spares_its_new_owner_and_ctrl_c_spares_the_server(shared):
    record = shared.folder.read_record()
    assert server.stop()
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        shared.folder.write_record(replace(record, pid=bystander.pid))
        assert (server.running(), server.status().state) == (None, "stopped")
        assert not server.stop()
        shared.folder.write_record(replace(record, pid=bystander.pid))

        interrupted = command()
        wait_until(lambda: server.status().state == "starting")
        half_started = shared.process
        os.killpg(interrupted.pid, signal.SIGINT)
        status, output = finish(interrupted)
        assert status != 0
        assert "Traceback" not in output

        assert "first" in kept(server.start())
        assert shared.process == half_started
        assert bystander.poll() is None
        bystander.communicate(b"\n")


def test_a_restored_copy_starts_though_its_password_is_lost_and_its_port_taken(
    shared, tmp_path, monkeypatch
):
    old = server.start()
    assert server.stop()
    shutil.move(shared.home, tmp_path / "backup")
    shutil.copytree(tmp_path / "backup", shared.home)
    shared.folder.password_file.unlink()
    spawn = process.spawn
    with socket.socket() as rival:

        def spawn_after_the_port_is_taken(folder, arguments):
            rival.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            rival.bind(("127.0.0.1", folder.read_record().port))
            rival.listen()
            monkeypatch.setattr(process, "spawn", spawn)
            return spawn(folder, arguments)

        monkeypatch.setattr(process, "spawn", spawn_after_the_port_is_taken)
        new = server.start()
        # No password went to the program that took the port.
        rival.setblocking(False)
        with pytest.raises(BlockingIOError):
            rival.accept()
    assert new.uri != old.uri
    assert new.password != old.password
    assert "first" in kept(new)
