"""The managed database's random password."""

import hashlib
import secrets
import shutil

from cotgraph.server.files import write_private
from cotgraph.server.folder import ServerFolder

USERNAME = "neo4j"
_HASH_ROUNDS = 1024


def read(folder: ServerFolder) -> str | None:
    try:
        return folder.password_file.read_text("utf-8", errors="replace").strip() or None
    except FileNotFoundError:
        return None


def prepare(folder: ServerFolder) -> None:
    """Make a password if there is none, and have a new database take it before it listens."""
    if not (password := read(folder)):
        _forget_accounts(folder)
        password = secrets.token_hex(24)
    write_private(folder.password_file, password)
    # `neo4j-admin dbms set-initial-password` writes this same file, but it takes the password
    # on its command line, where every user of the machine can read it.
    write_private(folder.data / "dbms" / "auth.ini", f"{USERNAME}:{_credential(password)}:\n")


def _forget_accounts(folder: ServerFolder) -> None:
    # The accounts lie in the system database, which holds no graph. Neo4j makes it anew.
    for part in ("transactions", "databases"):
        if (system := folder.data / part / "system").exists():
            shutil.rmtree(system)


def _credential(password: str) -> str:
    salt = secrets.token_bytes(32)
    digest = salt + password.encode()
    for _ in range(_HASH_ROUNDS):
        digest = hashlib.sha256(digest).digest()
    return f"SHA-256,{digest.hex()},{salt.hex()},{_HASH_ROUNDS}"
