"""The functions of one operand, a block at a time.

numba calls the C library for one number at a time. These polynomials are as accurate to within a few units in the
last place, give the same NaN and infinities, and run in vector lanes.
"""

import math

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.jit import fused_step
from varimp_tui.symbolic.kernels.layout import ABS, ARCCOS, ARCSIN, ARCTAN, COS, EXP, LOG, SIN, TAN, TANH

# Adding this leaves a whole number in the low bits of a float.
_SHIFTER = 1.5 * 2.0**52
# Constants in parts whose products with a modest whole number are exact.
_LN2 = (0.6931471803691238, 1.9082149292705877e-10)
_PI = (3.1415926534682512, 1.2154201012607932e-10, 4.044532497591901e-21)
_LARGEST_ANGLE = 1e6
# Taylor coefficients, highest first.
_EXP_SERIES = np.array([1 / math.factorial(power) for power in range(12, -1, -1)])
_SIN_SERIES = np.array([(-1) ** power / math.factorial(2 * power + 1) for power in range(9, -1, -1)])
_LOG_SERIES = np.array([2 / (2 * power + 1) for power in range(9, -1, -1)])


@fused_step
def _two_to(whole: float) -> float:
    bits = (np.float64(whole + _SHIFTER).view(np.uint64) + np.uint64(1023)) << np.uint64(52)
    return np.uint64(bits).view(np.float64)


@fused_step
def exp_into(out: Array, values: Array, count: int) -> None:
    for row in range(count):
        x = values[row]
        x = 710.0 if x > 710.0 else x
        x = -746.0 if x < -746.0 else x
        twos = np.rint(x * (1 / math.log(2)))
        rest = x - twos * _LN2[0] - twos * _LN2[1]
        series = _EXP_SERIES[0]
        for power in range(1, 13):
            series = series * rest + _EXP_SERIES[power]
        # In two halves, so that the result overflows and underflows where it should.
        half = np.rint(0.5 * twos)
        out[row] = series * _two_to(half) * _two_to(twos - half)


@fused_step
def log_into(out: Array, values: Array, count: int) -> None:
    for row in range(count):
        x = values[row]
        tiny = x < 1e-300
        bits = np.float64(x * 2.0**60 if tiny else x).view(np.uint64)
        # The offset moves the mantissa's range from [1, 2) to [√½, √2).
        biased = (bits + np.uint64(0x00095F619980C433)) >> np.uint64(52)
        mantissa = np.uint64(bits - ((biased - np.uint64(1023)) << np.uint64(52))).view(np.float64)
        twos = np.uint64(biased | np.uint64(0x4330000000000000)).view(np.float64) - (2.0**52 + 1023)
        twos = twos - 60.0 if tiny else twos
        ratio = (mantissa - 1.0) / (mantissa + 1.0)
        series = _LOG_SERIES[0]
        for power in range(1, 10):
            series = series * (ratio * ratio) + _LOG_SERIES[power]
        result = twos * _LN2[0] + (series * ratio + twos * _LN2[1])
        result = result if x < np.inf else x
        result = -np.inf if x == 0.0 else result
        out[row] = np.nan if x < 0.0 else result


@fused_step
def _wave_into(out: Array, values: Array, count: int, phase: float) -> None:
    """sin(x + phase * π), for a phase of 0 or ½."""
    large = 0
    for row in range(count):
        x = values[row]
        large += abs(x) > _LARGEST_ANGLE
        turns = np.rint(x * (1 / math.pi) + phase)
        back = turns - phase
        rest = x - back * _PI[0] - back * _PI[1] - back * _PI[2]
        series = _SIN_SERIES[0]
        for power in range(1, 10):
            series = series * (rest * rest) + _SIN_SERIES[power]
        out[row] = series * rest if turns == 2.0 * np.rint(0.5 * turns) else -series * rest
    if large:
        for row in range(count):
            out[row] = math.cos(values[row]) if phase else math.sin(values[row])


@fused_step
def function_into(out: Array, code: int, values: Array, count: int) -> float:
    """Apply a function, or copy for a group. `out` must not be `values`. Returns the work for one row."""
    if code == EXP:
        exp_into(out, values, count)
    elif code == LOG:
        log_into(out, values, count)
    elif code in (SIN, COS):
        _wave_into(out, values, count, 0.5 if code == COS else 0.0)
    elif code == TANH:
        for row in range(count):
            out[row] = -2.0 * abs(values[row])
        exp_into(out, out, count)
        for row in range(count):
            x, square = values[row], values[row] * values[row]
            near_zero = x * (1.0 + square * (-1 / 3 + square * (2 / 15 - square * (17 / 315))))
            out[row] = near_zero if square < 4e-4 else math.copysign((1.0 - out[row]) / (1.0 + out[row]), x)
    elif code in (TAN, ARCSIN, ARCCOS, ARCTAN):
        for row in range(count):
            x = values[row]
            if code in (TAN, ARCTAN):
                out[row] = math.tan(x) if code == TAN else math.atan(x)
            else:
                out[row] = math.asin(x) if code == ARCSIN else math.acos(x)
        return 9.0
    else:
        for row in range(count):
            out[row] = abs(values[row]) if code == ABS else values[row]
        return 0.2
    return 1.8


@fused_step
def derivative_into(out: Array, code: int, values: Array, results: Array, count: int) -> None:
    """The function's derivative at `values`, where it gave `results`."""
    if code in (SIN, COS):
        _wave_into(out, values, count, 0.5 if code == SIN else 0.0)
        if code == COS:
            for row in range(count):
                out[row] = -out[row]
    elif code in (EXP, TAN, TANH):
        sign = 1.0 if code == TAN else -1.0
        for row in range(count):
            out[row] = results[row] if code == EXP else 1.0 + sign * results[row] * results[row]
    elif code in (LOG, ARCTAN):
        for row in range(count):
            out[row] = 1.0 / (values[row] if code == LOG else 1.0 + values[row] * values[row])
    elif code in (ARCSIN, ARCCOS):
        for row in range(count):
            out[row] = (1.0 if code == ARCSIN else -1.0) / math.sqrt(1.0 - values[row] * values[row])
    else:
        for row in range(count):
            out[row] = -1.0 if code == ABS and values[row] < 0.0 else 1.0
