"""Numbers as a reader wants them. Whatever is not finite is a dash."""

import math
from collections.abc import Sequence

ABSENT = "–"
# The width of a small curve in a line of text.
SPARK = 6


def number(value: float | None, digits: int = 3) -> str:
    """`0.0123`, `13.9`, `12,346`, `6.67e-11`: at least `digits` significant digits."""
    if value is None or not math.isfinite(value):
        return ABSENT
    if value == 0:
        return "0"
    if not 1e-3 <= abs(value) < 1e7:
        return scientific(value, digits)
    magnitude = math.floor(math.log10(abs(float(f"{value:.{digits}g}"))))
    return fixed(value, max(0, digits - 1 - magnitude))


def brief(value: float | None, digits: int = 3) -> str:
    """As `number`, without trailing zeros: for a value that may well be whole."""
    figure, e, power = number(value, digits).partition("e")
    return (figure.rstrip("0").rstrip(".") if "." in figure else figure) + e + power


def scientific(value: float, digits: int) -> str:
    figure, power = f"{value:.{digits - 1}e}".split("e")
    return f"{figure}e{int(power)}"


def aligned(values: Sequence[float], digits: int = 3) -> list[str]:
    """With one number of decimals, so that the points of a column line up, where the values allow it."""
    sizes = [abs(value) for value in values if math.isfinite(value) and value]
    if not sizes or min(sizes) < 1e-3 or max(sizes) >= 1e7:
        return [number(value, digits) for value in values]
    decimals = len(number(max(min(sizes), max(sizes) / 100), digits).partition(".")[2])
    return [fixed(value, decimals) for value in values]


def fixed(value: float, decimals: int) -> str:
    """Thousands are marked from 10,000 up, so that a year looks like one."""
    return f"{value:z{',' if abs(value) >= 10_000 else ''}.{decimals}f}" if math.isfinite(value) else ABSENT


def decimals_of(value: float, digits: int) -> int:
    """Those that give a finite value other than zero so many significant digits; negative for a large one."""
    return digits - 1 - math.floor(math.log10(abs(value)))


def with_interval(value: float, low: float, high: float, digits: int = 1, own_digits: int = 0) -> list[str]:
    """All three to the same decimal, which gives the interval's half-width `digits` and the value its `own_digits`."""
    figures = [value, low, high]
    if not all(map(math.isfinite, figures)) or not 1e-6 <= (size := max(map(abs, figures))) < 1e9:
        return [brief(each) for each in figures]
    decimals = min(decimals_of(abs(high - low) / 2 or size, digits), decimals_of(size, 5))
    decimals = max(decimals, decimals_of(value or size, own_digits)) if own_digits else decimals
    return [fixed(round(each, decimals), max(decimals, 0)) for each in figures]


def sparkline(heights: Sequence[float]) -> str:
    """Of evenly spaced heights from 0 to 1."""
    places = (round(at * (len(heights) - 1) / (SPARK - 1)) for at in range(SPARK) if heights)
    return "".join("▁▂▃▄▅▆▇█"[round(7 * heights[at])] for at in places)


def percent(share: float, decimals: int = 1) -> str:
    """`share` is out of 100."""
    return f"{share:.{0 if share > 99.95 else decimals}f}%" if math.isfinite(share) else ABSENT


def r_squared(value: float) -> str:
    """A near-perfect fit gets the decimals that tell it from a perfect one."""
    if value < -100:
        return number(value)
    return fixed(value, 5 if 0.9995 <= value < 0.999995 else 3)


def r_squared_column(values: Sequence[float]) -> list[str]:
    """All with the decimals that the most exacting of them needs."""
    decimals = max((len(r_squared(value).partition(".")[2]) for value in values if value >= -100), default=3)
    return [fixed(value, decimals) if value >= -100 else number(value) for value in values]


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else fixed(p, 3)


def duration(seconds: float) -> str:
    """`0.4 s`, `12 s`, `3 min 05 s`, `2 h 10 min`."""
    if not math.isfinite(seconds):
        return ABSENT
    if seconds < 9.95:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60:02} min"
    return f"{minutes} min {rest:02} s" if minutes else f"{rest} s"
