import numpy as np
from scipy.stats import rankdata

from varimp_tui.core.statistics import ranks_of, ranks_of_lines


def test_ranks_are_scipys():
    lines = np.random.default_rng(0).integers(0, 9, (3, 40)).astype(float)
    expected = (rankdata(lines, axis=1) - 0.5) / 40
    np.testing.assert_allclose(ranks_of_lines(lines), expected)
    np.testing.assert_allclose([*map(ranks_of, lines)], expected)
