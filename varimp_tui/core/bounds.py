"""The bounds that a target's values show: a pile at a floor or a cap, and the whole of which they are shares."""

from typing import NamedTuple

import numpy as np

from varimp_tui.core.arrays import Array

# The least or greatest value is a floor or cap if it has this share of the rows, and so many times a usual value's.
_PILE_SHARE, _PILE_TIMES = 0.02, 5
# With no more values than this, the target is a scale whose every step is a pile.
_FEW_VALUES = 5


class Bounds(NamedTuple):
    floor: float | None = None
    cap: float | None = None
    # 1 for shares, and 100 for percentages.
    whole: float | None = None


def bounds_of(y: Array) -> Bounds:
    values, counts = np.unique(y, return_counts=True)
    if len(values) <= 2:
        return Bounds()
    pile = max(_PILE_SHARE * len(y), _PILE_TIMES * np.median(counts))
    floor, cap = (float(values[end]) if counts[end] >= pile and len(values) > _FEW_VALUES else None for end in (0, -1))
    # Percentages are told from other numbers only by coming up against 100.
    whole, least_top = (1.0, 0.5) if values[-1] <= 1 else (100.0, 95.0)
    is_share = values[0] >= 0 and least_top < values[-1] <= whole
    return Bounds(floor, cap, whole if is_share else None)
