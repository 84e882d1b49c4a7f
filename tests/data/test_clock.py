import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from varimp_tui.core.delay import Delay
from varimp_tui.data.clock import Clock, pace_of
from varimp_tui.data.timeline import Timeline


def plainly_delayed(times, units, values, delay, row):
    own = sorted({time for time, unit in zip(times, units, strict=True) if unit == units[row] and time <= times[row]})
    while any(np.diff(own) > 4.5):
        del own[0]
    means = [values[(times == time) & (units == units[row])].mean() for time in own]
    earlier = times[row] - np.arange(delay.steps, delay.reach + 1)
    return delay.weights @ np.interp(earlier, own, means), earlier[0] >= own[0]


@given(st.integers(0, 10**6), st.integers(0, 6), st.sampled_from([0, 0.5, 3]))
def test_a_delay_stays_within_its_unit_and_never_crosses_a_stop(seed, steps, settling):
    random = np.random.default_rng(seed)
    times = random.permutation(np.cumsum(random.choice([0, 1, 1, 1, 1, 2, 9], 60))).astype(float)
    units, values, delay = random.integers(2, size=60), random.normal(size=60), Delay(steps, settling)
    clock = Clock.of(times, units, 1.0, 4.5)
    expected, has_history = zip(*(plainly_delayed(times, units, values, delay, row) for row in range(60)), strict=True)
    assert clock.delayed(values, delay) == pytest.approx(expected)
    assert clock.has_history(steps).tolist() == list(has_history)


def test_uneven_steps_are_interpolated_and_a_long_gap_in_the_values_stays_a_gap():
    times = np.cumsum(np.resize([0.6, 1.4, 1.0], 40))
    clock = Clock.of(times, np.zeros(40), 1.0, 4.5)
    assert clock.delayed(2 * times, Delay(3))[5:] == pytest.approx(2 * times[5:] - 6)
    gappy = clock.delayed(np.where((times > 10) & (times < 20), np.nan, times), Delay(3))
    assert np.isnan(gappy[(times > 15) & (times < 22)]).all() and np.isfinite(gappy[times > 25]).all()


@pytest.mark.parametrize(
    ("step", "pace"), [("M", (1, "month")), ("W", (1, "week")), ("h", (1, "hour")), ("15m", (15, "minute"))]
)
def test_a_step_is_told_in_the_unit_that_suits_it(step, pace):
    stamps = np.datetime64("2021-01-01", step) + np.arange(50)
    days = stamps.astype("datetime64[s]").astype(float) / 86_400
    length, longest_gap = pace_of(days, np.zeros(50))
    assert Timeline(formats={"day": "%F"}, step=length).pace == pace
    assert Clock.of(days, np.zeros(50), length, longest_gap).ticks.tolist() == list(range(50))
