"""The difference of two sides that share no problems, with the problem as the unit."""

import numpy as np
import pandas as pd
from scipy import special

from cotgraph.data.arrays import Bools, Floats, Ints
from cotgraph.stats.contrast import Contrast, contrast
from cotgraph.stats.intervals import ALPHA
from cotgraph.stats.strata import crossed


def unpaired_contrast(
    values: Floats, side: Bools, other: Bools, strata: Ints, problems: Ints | None
) -> Contrast:
    """As `contrast`, on each problem's mean, for strata that hold many problems.

    The interval is never narrower than Welch's, or than that over rollouts.
    No problem has an effect of its own.
    """
    assert problems is not None
    compared = side | other
    units = crossed(crossed(strata, problems), side.astype(np.int64))[compared]
    means = pd.DataFrame(values.reshape(len(strata), -1)[compared]).groupby(units).mean()
    firsts = np.unique(units, return_index=True)[1]
    is_side = side[compared][firsts]
    unit_strata = pd.factorize(strata[compared][firsts])[0]
    test = contrast(means.to_numpy(), is_side, ~is_side, unit_strata)

    of_rollouts = contrast(values, side, other, strata)

    cells = means.groupby([unit_strata, is_side])
    usual = cells if cells.ngroups < len(means) / 1.5 else means.groupby(is_side)
    excess = means - usual.transform("mean")
    counts = np.array([excess[each].count() for each in (is_side, ~is_side)])
    variances = np.array([excess[each].var() for each in (is_side, ~is_side)])
    with np.errstate(invalid="ignore", divide="ignore"):
        parts = variances / counts
        error = np.sqrt(parts.sum(axis=0))
        freedom = error**4 / (parts**2 / (counts - 1)).sum(axis=0)
        reach = np.fmax(test.high - test.effect, special.stdtrit(freedom, 1 - ALPHA / 2) * error)
        p = np.fmax(test.p, 2 * special.stdtr(freedom, -np.abs(test.effect / error)))
    reach = np.fmax(reach, of_rollouts.high - of_rollouts.effect)
    p = np.fmax(p, of_rollouts.p)
    return test._replace(
        low=test.effect - reach,
        high=test.effect + reach,
        p=np.where(np.isnan(test.p) | (counts.min(axis=0) < 2), np.nan, p),
        of_problems=np.full((problems.max() + 1, means.shape[1]), np.nan),
    )
