"""Which process made a draft or a projection, and whether it can still be at work."""

import json
import os
import socket

import psutil

in_use: set[str] = set()
"""The keys of the drafts and projections that this process is working on."""


def this_process() -> str:
    return json.dumps([socket.gethostname(), os.getpid(), psutil.Process().create_time()])


def may_live(writer: str | None, key: str) -> bool:
    if writer is None:
        return False
    host, pid, born = json.loads(writer)
    if host != socket.gethostname():
        return True
    if pid == os.getpid():
        return key in in_use
    try:
        process = psutil.Process(pid)
        same = abs(process.create_time() - float(born)) < 5
        return same and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
