"""Results on disk: kept by version and revision, forgotten with their owner, and safe to damage."""

from itertools import count

import pytest

from cotgraph.data.cache import forget, remembered
from cotgraph.interface import advice, option, using
from cotgraph.notes import wording


@pytest.fixture
def result(sealed):
    made = count()
    return lambda version=1, **more: remembered("thing", version, lambda: next(made), **more)


def test_a_result_is_made_again_only_for_another_version_key_or_revision(result):
    found = [
        result(),
        result(),
        result(key="a"),
        result(),
        result(version=2),
        result(2, revision=1),
    ]
    assert found == [0, 0, 1, 0, 2, 3]


def test_old_revisions_and_forgotten_owners_leave_no_file(result, tmp_path):
    for revision in range(3):
        result(owner="study", revision=revision)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert len(files) == 1
    forget("study")
    assert not files[0].exists()


@pytest.mark.parametrize("damage", [lambda old: old[:-1], lambda old: b"", lambda old: old[::-1]])
def test_a_damaged_result_is_made_again(result, tmp_path, damage):
    result()
    [path] = [path for path in tmp_path.rglob("*") if path.is_file()]
    path.write_bytes(damage(path.read_bytes()))
    assert result() == 1


@wording
def mixed(name):
    return f"Each {name} is apart." + advice(f"{option('pool', True)} mixes them.")


def test_a_kept_note_is_worded_for_whoever_reads_it(sealed):
    with using("terminal"):
        remembered("note", 1, lambda: mixed("model"))
    kept = remembered("note", 1, lambda: None)
    assert str(kept) == "Each model is apart. pool=True mixes them."
    with using("report"):
        assert str(kept) == "Each model is apart."
