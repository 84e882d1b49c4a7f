"""What an input that is no driver does with the model's inputs held, had its line been added."""

import numpy as np

from varimp_tui.model.fit import Fit
from varimp_tui.model.proposals import Screen

_NUDGE = 0.05
# With less of it left by the model's inputs, it is a function of them.
_LEAST_TOLERANCE = 2e-4


def slopes_of(fit: Fit) -> dict[int, tuple[float, float]]:
    """For each number outside the fit: the mean change in the target for one unit more, and its standard error."""
    basis, link, weights = fit.problem.basis, fit.problem.reading.link, fit.problem.weights
    scores, tolerances = Screen(fit, np.ones(basis.width, bool)).line_scores()
    steepness = np.average(link.value(fit.plain_sums + _NUDGE) - link.value(fit.plain_sums - _NUDGE), weights=weights)
    errors = abs(steepness) / (2 * _NUDGE) * np.sqrt(fit.variance / (tolerances * fit.curvatures.sum()))
    found = {}
    for column in np.flatnonzero(
        ~basis.is_category & ~basis.mask(fit.inputs) & (tolerances > _LEAST_TOLERANCE)
    ).tolist():
        if (axis := basis.axis(column)).high > axis.low:
            error = float(errors[column] / (axis.deviation * (axis.high - axis.low)))
            found[column] = float(scores[column]) * error, error
    return found
