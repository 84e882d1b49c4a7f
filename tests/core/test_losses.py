import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from varimp_tui.core.losses import NoiseModels, root_mean_square

RANDOM = np.random.default_rng(0)
FIT, NOISE = 10 ** RANDOM.uniform(0, 2, 200), RANDOM.normal(size=200)


@pytest.mark.parametrize("unit", [1.0, 1e300, 1e-300])
@pytest.mark.parametrize("signs", [1, np.resize([1, -1], 200)], ids=["positive", "both signs"])
def test_constant_noise_is_told_from_proportional(unit, signs):
    fit = FIT * signs * unit
    constant, relative = (NoiseModels(y).estimate(fit) for y in (fit + 0.3 * unit * NOISE, fit * (1 + 0.03 * NOISE)))
    assert (constant.loss.is_relative, relative.loss.is_relative) == (False, True)
    assert constant.deviation * constant.loss.unit == pytest.approx(0.3 * unit, rel=0.1, abs=0)
    assert relative.deviation == pytest.approx(0.03, rel=0.1)
    assert not constant.far.any()
    assert not relative.far.any()


def test_noise_that_levels_off_gets_a_floor():
    loss = NoiseModels(FIT + 0.03 * np.hypot(FIT, 8) * NOISE).estimate(FIT).loss
    assert loss.is_relative
    # Of the floors that are tried, the highest below the true one.
    assert loss.unit == pytest.approx(np.quantile(FIT, 0.25), rel=0.05)


@pytest.mark.parametrize(("name", "far"), [("auto", [3, 50]), ("relative", [3, 50]), ("squared", [])])
def test_far_rows_are_found_where_the_loss_allows_them(name, far):
    y = FIT * (1 + 0.03 * NOISE)
    y[[3, 50]] *= 1e200, 0.01
    assert np.flatnonzero(NoiseModels(y, name).estimate(FIT).far).tolist() == far


def test_the_few_nonzero_rows_of_a_sparse_target_are_not_all_set_aside():
    assert NoiseModels(np.where(np.arange(200) < 12, FIT, 0.0)).estimate(np.zeros(200)).far.sum() <= 1


def test_the_code_is_the_normal_likelihood():
    y = FIT + 0.3 * NOISE
    deviation = np.sqrt(np.mean((y - FIT) ** 2))
    plain = np.sum(np.log(deviation * np.sqrt(2 * np.pi)) + (y - FIT) ** 2 / (2 * deviation**2))
    # Two bits more say which loss it is, and that no row is far.
    assert NoiseModels(y, "squared").estimate(FIT).nats == pytest.approx(plain + 2 * np.log(2))


@given(st.lists(st.floats(-1e308, 1e308), min_size=3, max_size=12), st.sampled_from(["auto", "relative", "robust"]))
def test_any_target_has_a_finite_code(values, name):
    y = np.array(values)
    assert np.isfinite(NoiseModels(y, name).estimate(np.zeros(len(y))).nats)
    assert root_mean_square(y) <= np.abs(y).max()
