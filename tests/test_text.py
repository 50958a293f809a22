import pandas as pd
import pytest

from cotgraph.cli.output import print_table
from cotgraph.dashboard.components.grid import _for_display
from cotgraph.text import percent, unlisted


@pytest.mark.parametrize(
    ("share", "text"), [(0, "0%"), (1 / 400, "<1%"), (0.5, "50%"), (399 / 400, ">99%"), (1, "100%")]
)
def test_nearly_all_is_not_shown_as_all(share, text):
    assert percent(share) == text


@pytest.mark.parametrize(
    ("share", "printed", "on_the_page"),
    [
        (2499 / 2500, "0.9996", "99.96%"),
        (1999 / 2000, "0.9995", "99.95%"),
        (999 / 1000, "0.999", "99.9%"),
        (1 / 100_000, "1e-05", "0.001%"),
        (2 / 3, "0.667", "66.7%"),
        (1.0, "1", "100.0%"),
    ],
)
def test_a_table_does_not_round_a_share_to_none_or_all(capsys, share, printed, on_the_page):
    table = pd.DataFrame({"accuracy": [share, None]})
    print_table(table, "table")
    assert capsys.readouterr().out.split()[-1] == printed
    shown, looks = _for_display(table, 1)
    assert looks["accuracy"]["type_config"]["format"] % shown["accuracy"][0] == on_the_page


@pytest.mark.parametrize(
    ("text", "bare"),
    [
        ("### 2. Add  up", "Add up"),
        ("- Add", "Add"),
        ("-5 is left", "-5 is left"),
        ("2.5 m", "2.5 m"),
    ],
)
def test_only_a_list_marker_is_dropped(text, bare):
    assert unlisted(text) == bare
