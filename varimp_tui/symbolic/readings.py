"""The ways to search one target. Where it has bounds or weights, several run side by side. Imports no kernels."""

from __future__ import annotations

from dataclasses import dataclass

from varimp_tui.core.arrays import Arrays
from varimp_tui.core.settings.symbolic import SymbolicSettings
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.envelopes import Envelope, target_bounds
from varimp_tui.symbolic.checks import least_size
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.tree import Apply, subtrees

# That a formula has each bound, or is a logistic curve, as for a function that is called within it.
_BOUND_NATS, _LOGISTIC_NATS = 2.3, 4.0


@dataclass(frozen=True)
class Reading:
    envelope: Envelope
    # Whether the form is sought as if all rows weighed alike. Its constants are fitted under the weights even so.
    counts_rows_alike: bool = False

    @property
    def cost(self) -> float:
        """In nats, beside the description of what the envelope holds."""
        envelope = self.envelope
        bounds = (envelope.floor is not None) + (envelope.cap is not None)
        return _LOGISTIC_NATS if envelope.whole else _BOUND_NATS * bounds


PLAIN = Reading(Envelope())
# For each reading, the states of its evolutions.
States = dict[Reading, list[Arrays]]


def allowed_bounds(data: Dataset, settings: SymbolicSettings) -> Envelope:
    """The target's floor and cap, if the operators or a formula that the user gave have max and min."""
    nodes = (node for text in settings.formula for node in subtrees(parse(text, data.names)))
    operators = {*settings.operators, *(node.operator for node in nodes if isinstance(node, Apply))}
    floor, cap, _ = target_bounds(data)
    return Envelope(floor if "max" in operators else None, cap if "min" in operators else None)


def readings_of(data: Dataset, settings: SymbolicSettings) -> list[Reading]:
    """The plain one first."""
    if settings.algorithm == "thesis":
        return [PLAIN]
    envelopes = [
        allowed_bounds(data, settings),
        Envelope(whole=target_bounds(data).whole if "logistic" in settings.operators else None),
    ]
    room = settings.max_size - max(least_size(data, settings), 3)
    return [
        Reading(envelope, is_alike)
        for is_alike in ([False] if data.weights is None else [False, True])
        for envelope in dict.fromkeys([Envelope(), *(each for each in envelopes if each.size <= room)])
    ]
