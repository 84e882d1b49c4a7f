import numpy as np
import pytest

from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.prepare.training_rows import load

A, B, C, Y = np.random.default_rng(0).normal(size=(4, 120))
UNIT = np.arange(120) // 4
LABELS = [f"u{unit}" for unit in UNIT]


def prepared(table, **settings):
    return load({**table, "y": Y}, make_settings(target="y", **settings))


def test_replicates_stay_together_unless_that_is_turned_off():
    table = {"a": A[UNIT], "b": B[UNIT]}
    found = prepared(table)
    assert found.data.groups.tolist() == UNIT.tolist()
    assert "30 units (undo with --no-auto-groups)" in found.notes[0]
    assert prepared(table, auto_groups=False).data.groups is None


@pytest.mark.parametrize(
    "table",
    [
        {"patient_id": LABELS, "a": A},
        {"patient_id": UNIT, "a": A},
        {"plot": LABELS, "a": A, "b": B[UNIT], "c": C[UNIT]},
    ],
    ids=["named", "named numbers", "inputs constant within"],
)
def test_a_label_of_units_is_a_category_unless_only_the_units_differ(table):
    found, label = prepared(table), next(iter(table))
    assert (found.data.groups, found.data.inputs[0].kind, found.data.inputs[0].is_unit) == (None, "category", True)
    assert sum(label in note for note in found.notes) == 1
    for flat in load({**table, "y": Y[UNIT]}, make_settings(target="y")), prepared(table | {"a": A[UNIT]}):
        assert flat.data.groups.tolist() == UNIT.tolist() and label not in flat.data.names


def test_any_other_recurring_label_is_an_input():
    data = prepared({"town": LABELS, "a": A, "b": B[UNIT]}).data
    assert (data.groups, list(data.names)) == (None, ["town", "a", "b"])


def test_a_label_that_is_asked_for_stays_an_input():
    data = prepared({"plot": LABELS, "a": A, "b": B[UNIT], "c": C[UNIT]}, inputs=["plot", "a", "b", "c"]).data
    assert "plot" in data.names


@pytest.mark.parametrize(
    "table",
    [{"a": A.round(), "b": B.round()}, {"a": A * (C > -0.7), "b": B * (C > -0.7)}],
    ids=["coarse values", "a crowd of zeros"],
)
def test_rows_that_agree_by_chance_are_no_units(table):
    assert prepared(table).data.groups is None
