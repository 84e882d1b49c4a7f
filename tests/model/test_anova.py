from itertools import combinations, combinations_with_replacement, product

import numpy as np
import pytest
from scipy import stats

from tests.verdict.tables import verdict_on
from varimp_tui import analyze
from varimp_tui.data.dataset import Dataset
from varimp_tui.model.anova import significant_factors
from varimp_tui.model.odds import enough_for
from varimp_tui.model.selection import searched

DESIGN = np.vstack([list(product([-1.0, 1.0], repeat=4)), 2 * np.eye(4), -2 * np.eye(4), np.zeros((6, 4))])
TERMS = [*combinations(range(4), 1), *combinations_with_replacement(range(4), 2)]


def surface(seed, active=4, size=3.0, x=DESIGN):
    """Every term of the active factors has this many standard errors."""
    random = np.random.default_rng(seed)
    lines = np.array([x[:, term].prod(axis=1) for term in TERMS if max(term) < active])
    y = random.choice([-size, size], len(lines)) / lines.std(axis=1) / len(x) ** 0.5 @ lines
    return Dataset.of(x, y + random.normal(size=len(x)))


def plain_p(data, column):
    def left_by(terms):
        lines = np.column_stack([np.ones(data.rows), *(data.x[:, term].prod(axis=1) for term in terms)])
        return np.linalg.lstsq(lines, data.y)[1][0]

    full, without, spare = left_by(TERMS), left_by([term for term in TERMS if column not in term]), data.rows - 15
    return stats.f.sf((without - full) / 5 / (full / spare), 5, spare)


def test_the_tests_are_those_of_the_full_quadratic_with_holms_correction():
    data = surface(0)
    found, chances = significant_factors(searched(data, None), -np.inf), [plain_p(data, at) for at in range(4)]
    order = np.argsort(chances)
    holm = np.maximum.accumulate(np.sort(chances) * [4, 3, 2, 1])
    assert [found[at].log_odds for at in order] == pytest.approx([enough_for(2 * p) for p in holm])


@pytest.mark.parametrize("seed", range(3))
def test_many_weak_terms_name_their_factors_and_predict(seed):
    found = verdict_on(surface(seed))
    assert len(found.drivers) == 4
    assert found.conclusion.by_drivers.r2 > 0.2


def test_the_formula_of_a_surface_is_its_quadratic():
    data = surface(0, size=8.0)
    result = analyze({**dict(zip(data.names, data.x.T, strict=True)), "y": data.y}, "y", methods="symbolic,verdict")
    assert result.report.symbolic.chosen_by == "drivers"
    assert result.report.symbolic.chosen.error < 0.05


def test_an_idle_factor_is_not_named():
    assert sorted(verdict_on(surface(1, active=3, size=4.0)).drivers) == ["x1", "x2", "x3"]


def test_correlated_inputs_are_no_design():
    x = DESIGN.copy()
    x[:16, 3] = x[:16, 0]
    assert significant_factors(searched(surface(0, x=x), None), -np.inf) == {}
