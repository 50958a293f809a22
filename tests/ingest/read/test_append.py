import pytest

from cotgraph.errors import InputError
from cotgraph.ingest.read import read
from cotgraph.ingest.read.append import join


def batch(*texts, **fields):
    return read([{"reasoning": text, **fields} for text in texts]).problems[0].rollouts


def texts(rollouts):
    assert len({rollout.key for rollout in rollouts}) == len(rollouts)
    return "".join(rollout.reasoning for rollout in rollouts)


@pytest.mark.parametrize(
    ("known", "new", "want"),
    [
        ("abb", "abb", "abb"),
        ("abb", "ba", "abb"),
        ("abb", "abbbc", "abbbc"),
        ("abc", "cd", "abcd"),
        ("7788", "77887", "77887"),
    ],
)
def test_a_file_that_was_read_before_adds_only_what_is_new(known, new, want):
    assert texts(join(batch(*known), batch(*new))) == want


def test_a_new_batch_keeps_a_reply_that_the_model_often_gives_and_is_then_known():
    joined = join(batch(*"a77"), batch(*"7b77"))
    assert texts(joined) == "a777b77"
    assert join(joined, batch(*"7b77")) == joined


def test_one_id_on_two_rollouts_is_refused_unless_the_batch_has_a_name():
    known, new = batch("a", id=0), batch("b", id=0)
    with pytest.raises(InputError, match="the id 0"):
        join(known, new)
    assert [rollout.id for rollout in join(known, new, "second")] == ["0", "second/0"]


def test_one_chance_match_loses_no_rollout():
    known, new = batch(*"777xq"), batch(*"777xz")
    assert texts(join(known, new, "second")) == "777xq777xz"
    with pytest.raises(InputError, match="--set batch=NAME"):
        join(known, new)


def test_equal_texts_with_their_own_seeds_are_told_apart_by_them():
    rollouts = read([{"reasoning": "7", "seed": seed} for seed in range(6)]).problems[0].rollouts
    assert join(rollouts[:4], rollouts[2:]) == rollouts
