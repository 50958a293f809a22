"""Fixtures that tests of every part share."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.register_profile("fuzz", deadline=None, max_examples=20_000)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real rollouts and provider replies."""
    if not (folder := os.environ.get("COTGRAPH_TEST_DATA")):
        pytest.skip("COTGRAPH_TEST_DATA does not name a folder of real data")
    return Path(folder)


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run the command line in this process: `cli("list", "--format", "json").rows`."""
    from cotgraph.cli.app import main

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run
