from dataclasses import replace

import numpy as np

from tests.forest.twins import table
from varimp_tui.core.settings.forest import ForestSettings
from varimp_tui.core.work import SerialWork
from varimp_tui.data.dataset import Input
from varimp_tui.imputation.stage import revise, run


def gappy(noise_columns=1):
    """A column, and a number, a category and an ordinal that follow it, each of those a fifth empty."""
    random = np.random.default_rng(0)
    base = random.random(400)
    followers = [
        10 * base + random.normal(0, 0.3, 400),
        np.array([2, 0, 1])[(3 * base).astype(int)],
        5 * np.floor(4 * base),
    ]
    whole = np.column_stack([base, *followers, random.random((400, noise_columns))])
    missing = np.zeros(whole.shape, bool)
    missing[:, 1:4] = random.random((400, 3)) < 0.2
    data = table(np.where(missing, np.median(whole, axis=0).round(), whole), random.normal(size=400), categories=[2])
    return replace(data, inputs=(*data.inputs[:3], Input("grade", "ordinal"), *data.inputs[4:])), missing, whole


def impute(data, missing):
    data = replace(data, missing=missing)
    return revise(data, run(data, ForestSettings(), SerialWork(data)).arrays).x


def test_cells_are_filled_from_similar_rows_with_values_of_their_kind():
    for noise_columns in (1, 70):
        data, missing, whole = gappy(noise_columns)
        x = impute(data, missing)
        assert (x[~missing] == whole[~missing]).all()
        assert np.std((x - whole)[missing[:, 1], 1]) < 0.25 * np.std(whole[:, 1])
        for column in (2, 3):
            assert np.mean((x == whole)[missing[:, column], column]) > 0.85
            assert set(x[:, column]) == set(whole[:, column])


def test_the_target_has_no_influence():
    data, missing, _ = gappy()
    assert (impute(data, missing) == impute(replace(data, y=data.x[:, 1].copy()), missing)).all()


def test_a_lone_input_keeps_its_first_guess():
    data, missing, _ = gappy()
    assert (impute(data.take(columns=[1]), missing[:, [1]]) == data.x[:, [1]]).all()
