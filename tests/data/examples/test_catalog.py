import numpy as np
import pytest

from varimp_tui.core.errors import UsageError
from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.examples.catalog import BUILTINS, make
from varimp_tui.data.prepare.training_rows import load
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.syntax.parser import parse


@pytest.mark.parametrize("builtin", BUILTINS.values(), ids=BUILTINS)
def test_every_table_loads_and_follows_its_formula(builtin):
    data = load(builtin.name, make_settings()).data
    assert data.target == builtin.target
    assert data.names == list(make(builtin.name))[:-1]
    assert set(builtin.drivers) <= set(data.names)
    if builtin.formula and "noisy" not in builtin.name:
        expected = evaluate(parse(builtin.formula, data.names), data.x, data.inputs)
        np.testing.assert_allclose(data.y, expected, rtol=1e-9, atol=0.5 if builtin.name == "ramp" else 1e-25)


def test_the_scenarios_are_sampled_as_in_the_thesis():
    assert 800 <= (make("linear-imbalanced")["x1"] < 0.1).sum() < 830
    proxies, newton = make("linear-proxies"), make("newton-proxies")
    assert np.corrcoef(proxies["x1"], proxies["x20"])[0, 1] > 0.99
    assert np.corrcoef(newton["m2"], newton["x11"])[0, 1] > 0.85
    noisy = make("linear-noisy")
    assert np.corrcoef(noisy["x1"], noisy["y"])[0, 1] == pytest.approx(0.47, abs=0.1)


def test_the_reaction_is_an_orthogonal_design():
    factors = np.array(list(make("reaction").values())[:-1])
    np.testing.assert_allclose(np.corrcoef(factors), np.eye(4), atol=1e-12)
    assert (factors.T == [160, 60, 2, 300]).all(axis=1).sum() == 6


def test_the_feed_of_the_dryer_acts_three_hours_later():
    log = make("dryer")
    links = [
        np.corrcoef(log["feed_rate"][10 - delay : -10 - delay], log["moisture"][10:-10])[0, 1] for delay in range(8)
    ]
    assert np.argmax(links) == 3


def test_a_seed_gives_another_draw():
    first, again, other = (load(source, make_settings()).data.y for source in ("linear@1", "linear@1", "linear@2"))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_an_unknown_name_gets_the_nearest():
    with pytest.raises(UsageError, match='"newton"'):
        make("newtn")
