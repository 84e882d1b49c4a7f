"""Classes and weights, from a table to a dataset."""

import numpy as np
import pytest

from varimp_tui.core.errors import VarimpError
from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.prepare.training_rows import load


def prepared(y, more=None, **settings):
    x = np.random.default_rng(0).random(len(y))
    return load({"x": x, **(more or {}), "y": y}, make_settings({"target": "y", **settings}))


@pytest.mark.parametrize(
    ("labels", "settings", "classes", "positive"),
    [
        (["no", "yes", "yes"], {}, ("no", "yes"), "yes"),
        ([True, True, False], {}, ("False", "True"), "True"),
        (["sound", "sound", "cracked"], {}, ("cracked", "sound"), "cracked"),
        (["sound", "sound", "cracked"], {"positive": "Sound"}, ("cracked", "sound"), "sound"),
        ([10, 2, 1, 2], {"task": "classification"}, ("1", "2", "10"), "2"),
        ([0, 1, 1], {}, ("0", "1"), "1"),
        ([2.0, 1.0, None], {"positive": 1}, ("1", "2"), "1"),
        (["x", None, None], {}, ("(blank)", "x"), "x"),
    ],
)
def test_labels_are_classes(labels, settings, classes, positive):
    data = prepared(labels * 12, **settings).data
    assert (data.classes, data.classes[data.positive]) == (classes, positive)


@pytest.mark.parametrize(
    ("y", "settings"),
    [
        ([0, 1] * 12, {"task": "regression"}),
        ([0, 1] * 12, {"kind": "y=number"}),
        ([2, 5] * 12, {}),
        ([0] * 20 + [1], {}),
    ],
)
def test_two_numbers_that_are_no_yes_or_no_stay_a_quantity(y, settings):
    assert not prepared(y, **settings).data.classes


def test_codes_stay_a_quantity_with_a_note():
    found = prepared([0, 1, 2] * 12)
    assert not found.data.classes
    assert "--task classification" in found.notes[0]


@pytest.mark.parametrize(
    ("y", "settings", "message"),
    [
        (["a", "b"] * 12 + ["bb"], {}, r'"bb" of "y" has only 1 row \(row 25\)'),
        ([f"remark {row}" for row in range(40)], {}, "free text"),
        (np.linspace(0, 1, 40), {"task": "classification"}, "quantities, not classes"),
        (["yes", "no"] * 12, {"positive": "yess"}, 'Did you mean "yes"'),
        ([0, 5] * 12, {"positive": "1"}, "--task classification"),
    ],
)
def test_a_target_that_will_not_do_is_explained(y, settings, message):
    with pytest.raises(VarimpError, match=message):
        prepared(y, **settings)


def test_folds_and_the_holdout_get_their_share_of_a_rare_class():
    found = prepared(["rare" if row % 50 == 7 else "common" for row in range(500)], holdout=0.2)
    assert found.holdout.y.sum() == 2
    assert np.bincount(found.data.folds(4, 1), found.data.y).tolist() == [2] * 4


def test_weights_are_no_input_and_their_unit_leaves_no_trace():
    weights = np.arange(12) % 4
    first, second = (prepared(np.arange(12.0) ** 2, {"w": weights * unit}, weights="w").data for unit in (1, 1e-7))
    assert (first.names, first.rows) == (["x"], 9)
    assert first.weights.tolist() == second.weights.tolist() == pytest.approx([0.5, 1, 1.5] * 3)


@pytest.mark.parametrize(("cell", "words"), [("-1", 'is "-1"'), ("", "is missing")])
def test_a_bad_weight_is_named_by_its_line(saved, cell, words):
    with pytest.raises(VarimpError, match=f'line 4: the weight "w" {words}'):
        load(saved(f"x,w,y\n1,1,2\n2,1,3\n4,{cell},1\n3,2,9\n"), make_settings(target="y", weights="w"))
