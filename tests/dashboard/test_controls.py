import re
from pathlib import Path

import pytest

from cotgraph import interface
from cotgraph.dashboard import controls


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("skip_invalid", True, '"Skip broken lines"'),
        ("columns", {"id": ""}, '"Columns" with id set to -'),
        ("replace", True, '"If the name is taken" set to replace'),
        ("set", {"model": "NAME"}, "the command line's --set model=NAME"),
    ],
)
def test_a_message_names_a_control_or_else_the_command_line(name, value, said):
    interface.name_controls(controls.in_words)
    with interface.using("dashboard"):
        assert interface.option(name, value) == said


def test_every_label_is_that_of_a_control():
    folder = Path(controls.__file__).parent
    source = "".join(path.read_text("utf-8") for path in folder.glob("*/*.py"))
    used = re.findall(r'(?:LABELS\[|_lines\(|_text\(boxes\[\d\], )"(\w+)"', source)
    assert set(used) == set(controls.LABELS)
