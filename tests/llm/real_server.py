"""A real OpenAI-compatible server with a real, tiny model: `transformers serve` on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
STARTING_SECONDS = 600


@dataclass(frozen=True)
class RealServer:
    url: str
    model: str = MODEL

    @property
    def options(self):
        """What `sample` and `resample` need. Unless it is told to sample, this server is greedy."""
        extra = json.dumps({"generation_config": json.dumps({"do_sample": True, "top_k": 50})})
        return ["--model", self.model, "--base-url", self.url, "--extra", extra]


@pytest.fixture(scope="module")
def real_server(tmp_path_factory):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    log = tmp_path_factory.mktemp("server") / "log.txt"
    command = [Path(sys.executable).with_name("transformers"), "serve", MODEL, "--device", "cpu"]
    command += ["--dtype", "float32", "--host", "127.0.0.1", "--port", str(port)]
    with log.open("wb") as output:
        process = psutil.Popen(
            command,
            stdout=output,
            stderr=subprocess.STDOUT,
            env={**os.environ, "OMP_NUM_THREADS": "1"},
        )
    try:
        _await_port(process, port, log)
        yield RealServer(f"http://127.0.0.1:{port}/v1")
    finally:
        if process.poll() is None:
            for member in (*process.children(recursive=True), process):
                member.kill()
            process.wait()


def _await_port(process, port, log):
    deadline = time.monotonic() + STARTING_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.2)
    pytest.fail(f"transformers serve did not start:\n{log.read_text()[-2000:]}")
