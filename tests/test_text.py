import pytest

from cotgraph.text import percent, unlisted


@pytest.mark.parametrize(
    ("share", "text"), [(0, "0%"), (1 / 400, "<1%"), (0.5, "50%"), (399 / 400, ">99%"), (1, "100%")]
)
def test_nearly_all_is_not_shown_as_all(share, text):
    assert percent(share) == text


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
