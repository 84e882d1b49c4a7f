"""The level that a log's errors have wandered to, which the next rows start from."""

import numpy as np

from varimp_tui.core.arrays import Array

# The shares of the rows over which a level may be taken, and of those that come next.
_RECENT, _NEXT = (1 / 5, 1 / 15, 1 / 45), 1 / 8
_TRIALS = 12
# A recent level is believed if it would have left this share of the squared error.
_BETTER = 0.85


def lasting(errors: Array) -> float:
    """The mean of the last errors, over as many as would have foretold later ones best. 0 if the overall mean would."""
    rows, size = len(errors), np.abs(errors).max() or 1.0
    errors, ahead = errors / size, max(int(_NEXT * rows), 1)
    ends = np.unique(np.linspace(rows / 4, rows - ahead, _TRIALS).astype(int).clip(1))

    def loss(recent: int) -> float:
        return sum(np.sum((errors[end : end + ahead] - errors[:end][-recent:].mean()) ** 2) for end in ends)

    best = min((max(int(share * rows), 1) for share in _RECENT), key=loss)
    return float(size * errors[-best:].mean()) if loss(best) < _BETTER * loss(rows) else 0.0
