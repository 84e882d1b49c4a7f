from dataclasses import replace

import numpy as np
import pytest

from varimp_tui.baselines.design import design_of
from varimp_tui.baselines.stage import MODULES
from varimp_tui.baselines.stage import run as run_baselines
from varimp_tui.baselines.stepwise import backward, forward
from varimp_tui.core.results.importance import MEASURES, ranking
from varimp_tui.core.settings.all import make_settings
from varimp_tui.core.settings.running import BASELINES
from varimp_tui.core.work import SerialWork
from varimp_tui.data.dataset import Dataset, Input


def findings(data, methods=BASELINES):
    return run_baselines(data, make_settings(methods=methods), SerialWork(data)).findings


def linear_table(rows=200, columns=6, noise=0.1):
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(rows, columns))
    return Dataset.of(x, x[:, :3] @ [10, 5, 2] + noise * rng.normal(size=rows))


def test_every_method_ranks_a_linear_law_and_predicts_it():
    found = findings(linear_table())
    assert tuple(MODULES) == BASELINES
    assert set(found.importance) == {name for name in MEASURES if name.split(".")[0] in BASELINES}
    for name, scores in found.importance.items():
        assert name == "pca.loading" or ranking(scores)[:2] == ["x1", "x2"], name
    assert set(found.baselines) == set(BASELINES) - {"pca"}
    assert all(accuracy.r2 > 0.98 for accuracy in found.baselines.values())


def test_coefficients_are_standardised():
    data = linear_table(noise=0)
    scores = findings(data, ["linear"]).importance["linear.coefficient"]
    assert scores["x2"].score == pytest.approx(5 * data.x[:, 1].std() / data.y.std())
    scaled = findings(replace(data, x=data.x * 1e-30, y=data.y * 1e30), ["linear"])
    assert scaled.importance["linear.coefficient"]["x2"].score == pytest.approx(scores["x2"].score)


def test_squared_importances_in_projection_average_one():
    scores = findings(linear_table(), ["pls"]).importance["pls.vip"]
    assert np.mean([score.score**2 for score in scores.values()]) == pytest.approx(1)


def test_stepwise_scores_are_differences_of_refits():
    data = linear_table(noise=0.5)
    design = design_of(data, np.arange(data.rows))

    def r2(columns):
        return 1 - np.linalg.lstsq(design.x[:, columns], design.y)[1][0] / data.rows

    gains, losses = forward(design, 0).scores["gain"], backward(design, 0).scores["loss"]
    assert np.flatnonzero(gains).tolist() == np.flatnonzero(losses).tolist() == [0, 1, 2]
    assert gains[1] == pytest.approx(r2([0, 1]) - r2([0]))
    assert losses[1] == pytest.approx(r2([0, 1, 2]) - r2([0, 2]))


def test_a_zigzag_category_is_one_input():
    data = linear_table()
    x = data.x.copy(order="F")
    x[:, 5] = np.arange(data.rows) % 4
    inputs = (*data.inputs[:5], Input("site", "category", tuple("abcd")))
    found = findings(replace(data, x=x, y=data.y + 30 * (x[:, 5] % 2), inputs=inputs), ["linear", "backward"])
    assert [ranking(scores)[0] for scores in found.importance.values()] == ["site", "site"]


def test_more_columns_than_rows_and_exact_copies():
    data = linear_table(rows=30, columns=60)
    data.x[:, 59] = data.x[:, 0]
    found = findings(data)
    assert ranking(found.importance["lasso.coefficient"])[0] in ("x1", "x60")
    assert all(np.isfinite(score.score) for scores in found.importance.values() for score in scores.values())
    assert "not unique" in found.warnings[0]


def test_a_tiny_table_gets_a_warning():
    found = findings(linear_table(rows=5))
    assert not found.importance
    assert "left out" in found.warnings[0]


def test_pruning_hands_a_copys_share_to_the_one_that_is_left():
    data = linear_table(columns=14)
    data.x[:, 13] = data.x[:, 0]
    found = findings(data, ["network"]).importance
    copies = [sorted(found[name][each].share for each in ("x1", "x14")) for name in ("network.mean", "network.pruning")]
    assert copies[1][1] > 1.5 * copies[0][1]
    assert ranking(found["network.pruning"])[0] in ("x1", "x14")


def test_replicates_do_not_talk_the_lasso_into_noise():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(30), 5)
    x = rng.normal(size=(30, 40))
    data = replace(Dataset.of(x[groups], (3 * x[:, 0] + rng.normal(size=30))[groups]), groups=groups)
    assert findings(data, ["lasso"]).importance["lasso.coefficient"]["x1"].share > 60
