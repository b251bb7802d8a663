"""Groups that vary unequally.

Plain relabelling takes both sides to vary alike. Where the smaller group varies more, its few subjects are all that
the error rests on, and t has far heavier tails than relabelling shows. One column cannot pin down the ratio of the two
variances, but many columns can.
"""

import numpy as np
from scipy.special import digamma, polygamma

from morphograph.arrays import Array
from morphograph.stats.linear import LinearModel
from morphograph.study.contrasts import SIDE_A, SIDE_B

# A log ratio beyond this means that one side is constant.
_CONSTANT = 20
# Heavy tails also scatter the ratios, and relabelling sees those by itself; so the scatter counts only up to this.
MAX_SCATTER = 1.0
# A smaller rise in 1 / freedom moves the p of t = 5 by under 2%, and is not worth the slower relabelling.
_NEGLIGIBLE = 1e-4


def riskier_scales(model: LinearModel, residuals: Array, sides: Array) -> Array | None:
    """Relative SDs of the blocks, if the two sides vary unequally in a way that costs degrees of freedom."""
    found = _log_ratios(model, residuals, sides)
    if found is None:
        return None
    typical, scatter = found
    direction = np.select([sides == SIDE_A, sides == SIDE_B], [-1, 1], 0)
    # The columns with the most extreme ratios make the false findings. So their root mean square counts, and not the
    # typical one; its log is larger by the variance of the logs, whichever side is on top.
    candidates = [np.exp(log_ratio / 4 * direction) for log_ratio in (typical - scatter, typical + scatter)]
    scales = min(candidates, key=model.design_freedom)
    return scales if 1 / model.design_freedom(scales) - 1 / model.design_freedom() > _NEGLIGIBLE else None


def _log_ratios(model: LinearModel, residuals: Array, sides: Array) -> tuple[float, float] | None:
    """The mean of log(B's variance / A's) over the columns, and its variance beyond what sampling explains.

    The log of a sum of squares with d degrees of freedom exceeds that of the variance by psi(d / 2) + log 2 on
    average, and has the variance psi'(d / 2).
    """
    leverage = np.square(model.basis).sum(axis=1)
    half_freedom = np.array([(1 - leverage[sides == side]).sum() for side in (SIDE_A, SIDE_B)]) / 2
    if half_freedom.min() < 0.5:
        return None
    squares = np.array([np.square(residuals[sides == side]).sum(axis=0) for side in (SIDE_A, SIDE_B)])
    with np.errstate(divide="ignore", invalid="ignore"):
        log_a, log_b = np.log(squares) - digamma(half_freedom)[:, None]
        ratios = (log_b - log_a)[np.abs(log_b - log_a) < _CONSTANT]
    if not len(ratios):
        return None
    return ratios.mean(), float(np.clip(ratios.var() - polygamma(1, half_freedom).sum(), 0, MAX_SCATTER))
