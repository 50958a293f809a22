import json

import pytest


@pytest.fixture
def write(tmp_path):
    """Write text, bytes, or a list of objects as JSON Lines, and give the path."""

    def write(content, name="runs.jsonl"):
        if isinstance(content, list):
            content = "".join(json.dumps(row) + "\n" for row in content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
