"""What every baseline takes and returns."""

from collections.abc import Callable
from typing import NamedTuple

from varimp_tui.baselines.standardising import Design
from varimp_tui.core.arrays import Array


class BaselineFit(NamedTuple):
    # For each of the method's measures, a score for each input.
    scores: dict[str, Array]
    # From standardised columns to the standardised response; None for a method that ignores the target.
    predict: Callable[[Array], Array] | None


# The arguments are the training rows and a seed.
Method = Callable[[Design, int], BaselineFit]
