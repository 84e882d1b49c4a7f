"""The nats that it takes to describe a formula (after Bartlett, Desmond and Ferreira, Exhaustive symbolic regression).

Its shape is coded choice by choice, each costing −log of about how often written laws make it. A fitted number
also costs the digits that the fit needs of it. So a term pays for all the luck that the search could have had with it.
"""

import math

import numpy as np

from varimp_tui.core.jit import compact_step
from varimp_tui.symbolic.kernels.layout import COS, EXP, FITTED, GROUP, LOG, SIN, TERM, Genome

# One more term or factor, as against the end of its sum or product.
_TERM, _FACTOR = 1.5, 0.7
# That a factor is no column, and which function it then is, by −code.
_CALLS = np.full(16, 6.0)
_CALLS[[-GROUP, -EXP, -LOG, -SIN, -COS]] = 1.5, 2.3, 3.0, 4.0, 4.0
# The sign and rough size of a fitted weight, and the sign alone of a weight of ±1.
_WEIGHT, _SIGN = 2.3, 0.7
# That an exponent is fitted, and the width of the range in which it is then expected.
_FITTED_EXPONENT, _EXPONENT_RANGE = 2.0, 4.0


@compact_step
def _exponent_nats(exponent: float) -> float:
    """Of a whole or a half. 1 is the commonest, then −1, 2, −2 and ½."""
    size = abs(exponent)
    whole = 0.7 + 2.0 * math.log(size) if size == np.rint(size) and size > 0.0 else 2.5 + 2.0 * math.log(size + 0.5)
    return whole + 0.7 * (exponent < 0.0)


@compact_step
def shape_nats(genome: Genome, column_count: int) -> float:
    nats = (_TERM + _WEIGHT) * (genome.value[0] != 0.0)
    for node in range(1, genome.length):
        code, is_fitted = genome.code[node], genome.state[node] == FITTED
        if code == TERM:
            nats += _TERM + (_WEIGHT if is_fitted else _SIGN)
        else:
            nats += _FACTOR + (math.log(column_count) if code >= 0 else _CALLS[-code])
            nats += _FITTED_EXPONENT if is_fitted else _exponent_nats(genome.value[node])
    return nats


@compact_step
def digit_nats(genome: Genome, node: int, information: float) -> float:
    """Of the node's number, which is known to within 1/√information: the Occam factor of Laplace's approximation."""
    width = genome.value[node] if node == 0 or genome.code[node] == TERM else _EXPONENT_RANGE
    ratio = width * width * information / (2.0 * math.pi)
    return 0.5 * math.log1p(ratio) if ratio < np.inf else 0.0
