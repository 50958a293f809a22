import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from cotgraph.stats.exact import Tables, q_values
from cotgraph.stats.intervals import wilson

SIDE = st.integers(1, 40).flatmap(lambda size: st.tuples(st.integers(0, size), st.just(size)))


def tables(*strata):
    """One test, from (hits, size, other hits, other size) in each stratum."""
    return Tables(*np.array(strata).T[:, None])


@given(SIDE, SIDE)
def test_one_stratum_gives_fishers_test(first, second):
    want = stats.fisher_exact([[hits, size - hits] for hits, size in (first, second)]).pvalue
    assert tables((*first, *second)).p_values()[0] == pytest.approx(want)


def test_two_strata_equal_a_count_over_all_permutations():
    strata = [(3, 3, 1, 4), (2, 4, 0, 2)]
    choices = [
        [sum(chosen) for chosen in itertools.combinations([1] * (a + b) + [0] * (n + m - a - b), n)]
        for a, n, b, m in strata
    ]
    counts = np.bincount([sum(each) for each in itertools.product(*choices)])
    assert tables(*strata).p_values()[0] == pytest.approx(
        counts[counts <= counts[5]].sum() / counts.sum()
    )


def test_the_interval_is_newcombes():
    # The first example of Newcombe (1998), method 10.
    assert np.ravel(tables((56, 70, 48, 80)).effects()) == pytest.approx(
        [0.2, 0.0524, 0.3339], abs=1e-4
    )


def test_a_difference_between_strata_is_no_effect():
    simpson = tables((81, 90, 9, 10), (1, 10, 9, 90))
    assert (simpson.effects()[0][0], simpson.p_values()[0]) == pytest.approx((0, 1))


def test_sides_that_never_share_a_stratum_cannot_be_tested():
    assert np.isnan(tables((5, 5, 0, 0), (0, 0, 0, 5)).p_values()[0])


@given(SIDE)
def test_wilson_equals_scipy(side):
    assert wilson(side[0] / side[1], side[1]) == pytest.approx(
        stats.binomtest(*side).proportion_ci(method="wilson")
    )


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30))
def test_q_values_equal_scipy(p):
    found = q_values(np.array([*p, np.nan]))
    assert found[:-1] == pytest.approx(stats.false_discovery_control(p))
    assert np.isnan(found[-1])
