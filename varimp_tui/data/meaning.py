"""What a column's numbers stand for. A run keeps it, so that new rows and exported code read a cell as the run did."""

from dataclasses import dataclass
from typing import Literal

HOUR = 3600.0
# The seconds in each unit that may be written beside a number.
SECONDS_IN = {
    **dict.fromkeys(("s", "sec", "secs", "seconds"), 1.0),
    **dict.fromkeys(("min", "mins", "minutes"), 60.0),
    **dict.fromkeys(("h", "hr", "hrs", "hours"), HOUR),
    **dict.fromkeys(("d", "day", "days"), 24 * HOUR),
    "weeks": 168 * HOUR,
}
# The ways to write a duration, for Polars and for Python alike. In `-1 days +23:00:00` only the days are negative.
DURATIONS = (
    r"^(?:(?P<d>-?\d+) ?(?:days?,?|d) \+?|(?P<sign>-))?(?P<h>\d+):(?P<m>[0-5]\d)(?::(?P<s>[0-5]\d(?:[.,]\d+)?))?$",
    r"^(?P<sign>-)?(?P<m>\d+):(?P<s>[0-5]\d[.,]\d+)$",
    r"^(?P<sign>-)?P(?:(?P<d>-?\d+)D)?(?:T(?:(?P<h>\d+)H)?(?:(?P<m>\d+)M)?(?:(?P<s>\d+(?:[.,]\d+)?)S)?)?$",
    r"^(?P<sign>-)?(?:(?P<d>\d+) ?(?:days?|d))? ?(?:(?P<h>\d+) ?h)? ?(?:(?P<m>\d+) ?m(?:in)?)? ?"
    r"(?:(?P<s>\d+(?:[.,]\d+)?) ?s)?$",
)
DURATION_PARTS = {"d": 24 * HOUR, "h": HOUR, "m": 60.0, "s": 1.0}
# Z, UTC, or one such as EST and CEST.
ZONE_NAME = r"z|utc|gmt|(?-i:[A-Z]{2,3}T)"
# A date and its time, and then the zone.
ZONED = (
    r"(?i)^(?P<clock>.*\d,?[ T:]\d\d?:?\d\d[\d:.,]*(?: ?[ap]m)?) ?"
    rf"(?:{ZONE_NAME}|(?:utc|gmt)?(?P<sign>[-+])(?P<h>\d\d):?(?P<m>\d\d)?)$"
)


@dataclass(frozen=True)
class Meaning:
    # Booleans are 0 and 1. Shares are what a workbook keeps behind a percentage: 0.41 for 41%.
    holds: Literal["numbers", "booleans", "durations", "shares"] = "numbers"
    # What was written beside the numbers, such as % or kg.
    unit: str = ""
    has_decimal_commas: bool = False
    # Whether K and M were multiplied out.
    is_scaled: bool = False
    # The seconds that a duration of 1 lasts; None for whatever its source counts in.
    seconds: float | None = HOUR
    # Whether a zoned time is on its own clock, or else on that of UTC.
    is_local: bool = True
    # Whether a single-precision float is its shortest decimal, or else its exact value.
    is_shortest: bool = True
    # Whether 25 hours, given for a time of day, are one o'clock.
    wraps: bool = False


PLAIN = Meaning()
