"""Neo4j's settings, and the command that runs it."""

import os
import shutil
from pathlib import Path

from cotgraph.server import memory, space
from cotgraph.server.files import write_private
from cotgraph.server.folder import ADDRESS, ServerFolder

_SETTINGS = {
    # Bolt on loopback is the only way in, and nothing calls out.
    "server.default_listen_address": ADDRESS,
    "server.default_advertised_address": ADDRESS,
    "server.http.enabled": "false",
    "server.https.enabled": "false",
    "server.bolt.enabled": "true",
    "dbms.usage_report.enabled": "false",
    "client.allow_telemetry": "false",
    "server.bolt.telemetry.enabled": "false",
    "dbms.security.allow_csv_import_from_file_urls": "false",
    "internal.dbms.cypher_ip_blocklist": "0.0.0.0/0,::/0",
    "dbms.security.auth_enabled": "true",
    # The password cannot be guessed, and a lock-out would let any client with a wrong one
    # shut cotgraph out too.
    "dbms.security.auth_max_failed_attempts": "0",
    "dbms.security.procedures.unrestricted": "gds.*",
    # A commit goes into room that the log already holds, so a disk that fills cannot tear it.
    "db.tx_log.preallocate": "true",
    "db.tx_log.rotation.size": f"{space.LOG_FILE_MB}M",
    # The transaction log is needed only to recover from a crash.
    "db.tx_log.rotation.retention_policy": "keep_none",
    "db.checkpoint.interval.time": "1m",
    # By default a stop waits ten seconds for clients that may never come.
    "internal.dbms.bolt.netty_server_shutdown_quiet_period": "0",
}

_JVM_FLAGS = (
    # Start small, collect sooner than grow, and collect at rest too, which lets the heap shrink.
    "-Xms128m",
    "-XX:+UseG1GC",
    "-XX:G1PeriodicGCInterval=60000",
    "-XX:GCTimeRatio=4",
    "-XX:MinHeapFreeRatio=20",
    "-XX:MaxHeapFreeRatio=50",
    # A server that ran out of memory is not to be trusted; the next command starts a new one.
    "-XX:+ExitOnOutOfMemoryError",
    # These save a third of a start's work. The jars were checked by their sums already, and
    # the optimising compiler waits for code that is hot in queries, not merely in start-up.
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-BytecodeVerificationRemote",
    "-XX:Tier4InvocationThreshold=50000",
    "-XX:Tier4MinInvocationThreshold=6000",
    "-XX:Tier4CompileThreshold=150000",
    "-XX:Tier4BackEdgeThreshold=200000",
    "-XX:-UsePerfData",
    "-Djava.awt.headless=true",
    "-Djava.net.preferIPv4Stack=true",
    "-Dfile.encoding=UTF-8",
    "--add-opens=java.base/java.nio=ALL-UNNAMED",
    "--add-opens=java.base/java.io=ALL-UNNAMED",
    "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
)


def configure(folder: ServerFolder, jars: Path, port: int, *, gds: bool, salvage: bool) -> None:
    """Lay out the settings and the plugins for the next start.

    With `salvage`, Neo4j drops its transaction log from the first damaged record on, and starts
    even with no log.
    """
    # A copy, because Neo4j garbles a path in its settings that has letters outside Latin-1.
    shutil.rmtree(folder.plugins, ignore_errors=True)
    if gds:
        shutil.copytree(jars / "plugins", folder.plugins)
    chosen = _SETTINGS | {
        "server.bolt.listen_address": f"{ADDRESS}:{port}",
        "server.bolt.advertised_address": f"{ADDRESS}:{port}",
        "server.memory.pagecache.size": f"{memory.plan().page_cache_mb}m",
    }
    if salvage:
        chosen["internal.dbms.tx_log.fail_on_corrupted_log_files"] = "false"
        chosen["db.recovery.fail_on_missing_files"] = "false"
    lines = [f"{name}={value}\n" for name, value in chosen.items()]
    header = "# cotgraph writes this file anew at every start.\n"
    write_private(folder.conf / "neo4j.conf", header + "".join(lines))


def command(folder: ServerFolder, program: Path, jars: Path) -> list[str]:
    # GDS registers no procedure unless its jars are on the class path too.
    class_path = os.pathsep.join(str(part / "*") for part in (jars / "lib", folder.plugins))
    heap = f"-Xmx{memory.plan().heap_mb}m"
    entry = ["org.neo4j.server.CommunityEntryPoint", "--console-mode", *signature(folder)]
    return [str(program), heap, *_JVM_FLAGS, "-cp", class_path, *entry]


def signature(folder: ServerFolder) -> list[str]:
    """The end of the command, which tells this folder's server from every other process."""
    return [f"--home-dir={folder.path}", f"--config-dir={folder.conf}"]
