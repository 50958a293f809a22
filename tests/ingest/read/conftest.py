import pytest

from cotgraph.interface import using


@pytest.fixture(autouse=True)
def terminal():
    """Messages name options as the command line does."""
    with using("terminal"):
        yield
