"""Tables on which forests are known to mislead."""

import numpy as np
import pytest

from tests.forest.twins import linear, run, scores, table
from varimp_tui.core.results.importance import ranking
from varimp_tui.data.dataset import Dataset
from varimp_tui.forest import conditional

MEASURES = ("forest.shuffle", "forest.gini", "forest.splits", "forest.conditional")


def shares(output, measure):
    return np.array([score.share for score in output.findings.importance[measure].values()])


@pytest.mark.parametrize(("scale", "offset"), [(1e-30, 0), (1e30, 0), (1, 1e9)])
@pytest.mark.parametrize("changed", ["x", "y"])
def test_units_change_no_measure(changed, scale, offset):
    random = np.random.default_rng(0)
    # On a grid, so that rows lie exactly on thresholds.
    x = random.integers(30, size=(200, 4)) / 10
    x[:, 3] += x[:, 0]
    given = {"x": x, "y": 3 * x[:, 0] + x[:, 1] ** 2 + random.normal(size=200)}
    given["x"] = given["x"].round(1)
    plain = run(Dataset.of(**given), conditional=True)
    moved = run(Dataset.of(**{**given, changed: given[changed] * scale + offset}), conditional=True)
    for measure in MEASURES:
        assert shares(moved, measure) == pytest.approx(shares(plain, measure), abs=1e-3), measure
    assert moved.findings.forest.r2 == pytest.approx(plain.findings.forest.r2, abs=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_many_valued_noise_does_not_outrank_a_weak_two_valued_signal(seed):
    random = np.random.default_rng(seed)
    x = np.column_stack([random.integers(2, size=500), random.random(500), random.integers(50, size=500)])
    output = run(table(x, 0.6 * x[:, 0] + random.normal(size=500), categories=[2]), trees=200)
    assert ranking(output.findings.importance["forest.shuffle"])[0] == "x1"


def test_a_category_of_noise_does_not_leak_the_response():
    random = np.random.default_rng(0)
    output = run(table(random.integers(200, size=(600, 1)), random.normal(size=600), categories=[0]))
    assert output.findings.forest.r2 < 0
    assert abs(scores(output)[0]) < 0.2


def test_a_zigzag_category_is_one_split_whatever_its_codes():
    random = np.random.default_rng(0)
    x = np.column_stack([random.integers(12, size=300), random.random(300)])
    y = 5 * (x[:, 0] % 2) + random.normal(0, 0.1, 300)
    stumps = run(table(x, y, categories=[0]), candidates=2, leaf_size=199)
    assert stumps.findings.forest.r2 > 0.99
    recoded = np.column_stack([random.permutation(12)[x[:, 0].astype(int)], x[:, 1]])
    assert scores(run(table(recoded, y, categories=[0]))) == pytest.approx(scores(run(table(x, y, categories=[0]))))


def test_repeated_rows_flatter_the_error_unless_they_are_grouped():
    base = linear(60, weights=(0, 0, 0), noise=1)
    x, y, groups = np.repeat(base.x, 5, axis=0), np.repeat(base.y, 5), np.arange(300) // 5
    assert run(table(x, y)).findings.forest.r2 > 0.5
    assert run(table(x, y, groups=groups)).findings.forest.r2 < 0.1


@pytest.mark.parametrize("kind", ["linear", "curved", "category"])
def test_a_proxy_earns_no_conditional_importance(kind):
    random = np.random.default_rng(1)
    x = random.uniform(-1, 1, (600, 5))
    y = 4 * x[:, 0] + x[:, 1] + random.normal(0, 0.1, 600)
    x[:, 2] = {
        "linear": x[:, 0] + 0.4 * x[:, 2],
        "curved": np.tanh(4 * x[:, 0]) + 0.4 * x[:, 2],
        "category": np.floor(2 * (x[:, 0] + 0.4 * x[:, 2]) + 3),
    }[kind]
    output = run(table(x, y, categories=[2] * (kind == "category")), trees=150, conditional=True)
    plain, given_others = scores(output), scores(output, "forest.conditional")
    assert plain[2] > plain[1]
    assert abs(given_others[2]) < 0.05 * plain[2]
    assert min(given_others[:2]) > 3 * max(given_others[2:])
    assert given_others[1] == pytest.approx(plain[1], rel=0.25)


def test_on_a_wide_table_only_the_leaders_get_a_conditional_score(monkeypatch):
    monkeypatch.setattr(conditional, "_MOST_INPUTS", 10)
    monkeypatch.setattr(conditional, "_MOST_ROWS", 100)
    output = run(linear(150, weights=(*[0] * 69, 10)), conditional=True)
    found = scores(output, "forest.conditional")
    assert output.findings.forest.conditional_inputs == 10
    assert found.argmax() == 69
    assert set(np.flatnonzero(found)) <= set(np.argsort(-scores(output))[:10])


@pytest.mark.parametrize(("rows", "inputs"), [(2, 1), (3, 2), (4, 60), (30, 1)])
def test_tiny_tables_get_every_measure(rows, inputs):
    output = run(linear(rows, weights=[1] * inputs), conditional=True, leaf_size=1, trees=20)
    assert all(np.isfinite(scores(output, measure)).all() for measure in MEASURES)
