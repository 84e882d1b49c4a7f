"""Where no law holds, more terms never stop paying. The formula to show is then the best that fits on a slide."""

from collections.abc import Sequence

import numpy as np

from varimp_tui.core.settings.symbolic import SymbolicSettings
from varimp_tui.expression.residuals import has_pattern
from varimp_tui.symbolic.genomes import columns_in
from varimp_tui.symbolic.hearing import Hearing
from varimp_tui.symbolic.judge import Judge, Judged
from varimp_tui.symbolic.waves import simplest_believed

# About a line and a half of text.
SLIDE_NODES = 28
# Above this 1 − R², a pattern in the residual is the roughness of real data, and no law that has nearly been found.
_ROUGH = 0.02


def is_left_to_us(settings: SymbolicSettings) -> bool:
    """Whether the user has asked nothing of the formula."""
    has_size = settings.max_size != SymbolicSettings.model_fields["max_size"].default
    return not (has_size or settings.require or settings.formula or settings.algorithm == "thesis")


def is_sized_by_user(hearing: Hearing) -> bool:
    """Such a user asks for the best formula of that size, however it reads."""
    asked = hearing.breeder.settings.max_size + hearing.reading.envelope.size
    return bool(asked != SymbolicSettings.model_fields["max_size"].default)


def for_a_slide(winner: Judged, candidates: Sequence[Judged], hearing: Hearing, judge: Judge) -> Judged | None:
    """None if the winner is short or may be a law, or if the user has said how long a formula may be."""
    kept = ~winner.noise.far
    short = [each for each in candidates if each.genome["size"] <= SLIDE_NODES]
    if hearing.data.classes or is_sized_by_user(hearing) or winner.genome["size"] <= SLIDE_NODES or not short:
        return None
    y, predicted, loss = judge.models.y[kept], winner.predicted[kept], winner.noise.loss
    weights = np.ones(len(y)) if judge.weights is None else judge.weights[kept]
    if loss.unexplained(y, predicted, weights) < _ROUGH:
        return None
    scores = loss.residuals(y, predicted) * weights
    if not has_pattern(scores, hearing.sample.x[:, kept].T, columns_in(winner.genome), predicted):
        return None
    return short[simplest_believed(short, hearing, judge)]
