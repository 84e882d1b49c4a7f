"""When an input acts: after a dead time, and then at once or through a first-order lag."""

from __future__ import annotations

import math
from typing import NamedTuple

from varimp_tui.core.arrays import Array

# A first-order lag is cut off after so many time constants, by when it has done 98% of its work.
SETTLED = 4
# In steps.
LONGEST = 10_000


class Delay(NamedTuple):
    """Both are in steps of the log."""

    steps: int = 0
    # The time constant: by then, 63% of the effect has come.
    settling: float = 0.0

    @property
    def reach(self) -> int:
        """How far back it looks."""
        return self.steps + math.ceil(SETTLED * self.settling)

    @property
    def weights(self) -> Array:
        """Of the values from `steps` to `reach` steps ago. They sum to 1."""
        import numpy as np

        fading = np.exp(-np.arange(self.reach - self.steps + 1) / (self.settling or 1))
        return np.asarray(fading / fading.sum())


AT_ONCE = Delay()
