import numpy as np
import pytest

from tests.verdict.tables import draws, roles, table, verdict_on
from varimp_tui.core.results.report import Findings
from varimp_tui.core.scoring import importance_of
from varimp_tui.core.settings.all import make_settings
from varimp_tui.core.work import StageOutput
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.prepare.training_rows import load

pytestmark = pytest.mark.filterwarnings("error")
A, B, C, D, NOISE, JITTER = draws(300, 6)


def test_driver_stand_in_and_noise():
    found = verdict_on(table(2 * A + B + NOISE, proxy=A + 0.5 * JITTER, a=A, b=B, c=C))
    assert roles(found) == {"proxy": "stand-in", "a": "driver", "b": "driver", "c": "noise"}
    assert found.verdict["proxy"].follows == "a"
    assert found.verdict["proxy"].interchangeable == []
    assert found.drivers == ["a", "b"]
    assert found.verdict["a"].effect == pytest.approx(4 / 6, abs=0.1)
    assert found.verdict["b"].effect == pytest.approx(1 / 6, abs=0.06)
    assert found.conclusion.summary.startswith("a and b drive y")


def test_a_weak_input_of_an_exact_law_is_a_driver_whose_p_is_not_zero():
    found = verdict_on(table(10 * A + 10 * B + 0.01 * C, a=A, b=B, c=C, d=D))
    assert roles(found) == {"a": "driver", "b": "driver", "c": "driver", "d": "noise"}
    assert all(0 < found.verdict[name].p < 1e-50 for name in "abc")


@pytest.mark.parametrize("twin", [A.copy(), 32 + 1.8 * A, A + 0.001 * JITTER], ids=["copy", "other units", "near"])
def test_of_twins_one_drives_and_the_other_is_interchangeable(twin):
    found = verdict_on(table(A * B + 0.3 * NOISE, a=A, twin=twin, b=B, c=C))
    (driver,) = set(found.drivers) - {"b"}
    (other,) = {"a", "twin"} - {driver}
    assert (found.verdict[other].role, found.verdict[other].follows) == ("stand-in", driver)
    assert found.verdict[other].interchangeable == [driver]
    assert found.verdict[driver].interchangeable == [other]


@pytest.mark.parametrize("law", [A**2, np.sin(2 * A), 1.0 * (np.abs(A) > 0.7)], ids=["square", "sine", "steps"])
def test_a_noisy_reading_of_the_law_is_a_stand_in(law):
    law = law / law.std()
    found = verdict_on(table(law + B + 0.25 * NOISE, proxy=law + 0.2 * JITTER, a=A, b=B))
    assert roles(found) == {"proxy": "stand-in", "a": "driver", "b": "driver"}


def test_a_noisy_total_gives_way_to_its_parts():
    found = verdict_on(table(A + B + C + 0.5 * NOISE, total=A + B + C + 0.4 * JITTER, a=A, b=B, c=C))
    assert sorted(found.drivers) == ["a", "b", "c"]


@pytest.mark.parametrize(("law", "drivers"), [(np.sign(A * B), "ab"), (np.sign(A * B * C), "abc")])
def test_interactions_without_main_effects(law, drivers):
    assert sorted(verdict_on(table(law + 0.3 * NOISE, a=A, b=B, c=C, d=D)).drivers) == list(drivers)


def test_a_zigzag_category_is_one_driver_and_a_many_valued_one_is_noise():
    kind, lot = np.arange(300) % 8, np.random.default_rng(1).integers(0, 50, 300)
    assert roles(verdict_on(table((-1.0) ** kind + NOISE, kind=kind, lot=lot))) == {"kind": "driver", "lot": "noise"}


def test_outliers_hide_no_driver_and_are_reported():
    y = A + 0.2 * B + 0.2 * NOISE + 300 * (np.arange(300) % 30 == 0)
    found = verdict_on(table(y, a=A, b=B, c=C))
    assert (found.drivers, found.conclusion.recommended) == (["a", "b"], 2)
    assert any("in 10 rows" in warning for warning in found.warnings)


def test_an_input_that_only_widens_the_noise_is_no_driver():
    assert verdict_on(table(2 * A + np.exp(B / 2) * NOISE, a=A, b=B)).drivers == ["a"]


def test_a_product_of_powers_is_tested_in_logarithms():
    found = verdict_on(table(np.exp(A - 2 * B + 0.2 * C + 0.3 * NOISE), a=np.exp(A), b=np.exp(B), c=np.exp(C), d=D))
    assert found.conclusion.logarithmic
    assert found.drivers == ["b", "a", "c"]


def test_more_columns_than_rows():
    x = draws(70, 401)
    found = verdict_on(Dataset.of(x[:400].T, 2 * x[7] - 2 * x[300] + x[20] ** 2 + 0.4 * x[400]))
    assert (found.outcome, sorted(found.drivers)) == ("drivers", ["x21", "x301", "x8"])


@pytest.mark.parametrize(("factor", "offset"), [(1e-30, 0), (1e30, 0), (1, 1e9)])
def test_units_change_nothing(factor, offset):
    y, proxy = A + np.abs(B) + 0.5 * NOISE, A + JITTER
    plain = verdict_on(table(y, a=A, b=B, c=C, proxy=proxy))
    scaled = verdict_on(table(factor * y + offset, a=A * factor + offset, b=B / factor, c=C, proxy=proxy))
    assert roles(scaled) == roles(plain)
    assert scaled.verdict["b"].effect == pytest.approx(plain.verdict["b"].effect, rel=0.05)
    assert scaled.conclusion.rmse == pytest.approx(factor * plain.conclusion.rmse, rel=0.05)


def test_a_misleading_forest_ranking_is_explained():
    data = table(2 * A + B + 0.5 * NOISE, proxy=A + 0.5 * JITTER, a=A, b=B)
    forest = StageOutput(Findings(importance={"forest.shuffle": importance_of(data.names, np.array([3, 2, 1]))}))
    verdict = verdict_on(data, forest).verdict
    assert "ranks it 1st" in verdict["proxy"].reason
    assert "only 2nd, because its stand-ins take part of its score" in verdict["a"].reason


@pytest.mark.parametrize(
    ("name", "drivers"),
    [("penguins", {"species", "sex", "flipper_length_mm"}), ("diabetes", {"bmi", "s5", "bp"})],
)
def test_correlated_real_inputs_do_not_drive_one_another_out(name, drivers):
    found = verdict_on(load(name, make_settings()).data)
    assert found.outcome == "drivers"
    assert drivers <= set(found.drivers)
    assert found.verdict["sex"].role in ("driver", "undecided")


def test_a_source_stays_ahead_of_a_reading_that_shows_its_step_exactly():
    step = 1.0 * (A > 0)
    found = verdict_on(table(step + B + 0.2 * NOISE, proxy=step + 0.1 * JITTER, a=A, b=B))
    assert sorted(found.drivers) == ["a", "b"]


def test_two_sources_stay_ahead_of_a_reading_that_shows_their_step_exactly():
    step = 1.0 * ((A > 0) ^ (B > 0))
    found = verdict_on(table(step + C + 0.2 * NOISE, proxy=step + 0.1 * JITTER, a=A, b=B, c=C))
    assert sorted(found.drivers) == ["a", "b", "c"]


def test_what_sizes_the_few_values_above_zero_is_a_driver():
    found = verdict_on(table((A > 1.2) * np.exp(5 + B + 0.1 * NOISE), a=A, b=B, c=C))
    assert (found.outcome, sorted(found.drivers)) == ("drivers", ["a", "b"])


def test_what_sizes_values_that_are_zero_partly_by_chance_is_a_driver():
    found = verdict_on(table((A + 0.7 * JITTER > 1.1) * np.exp(B + 0.3 * NOISE), a=A, b=B, c=C))
    assert sorted(found.drivers) == ["a", "b"]


def test_a_factor_of_a_steep_law_is_a_driver():
    assert verdict_on(table(np.exp(12 * A) * (4 + B), a=A, b=B, c=C)).drivers == ["a", "b"]


def test_a_rare_class_has_drivers():
    rare = np.where(2 * A - 2 * B + NOISE > 3.8, "yes", "no")
    data = load({"a": A, "b": B, "c": C, "y": rare}, make_settings(target="y")).data
    assert sorted(verdict_on(data).drivers) == ["a", "b"]


def with_gaps(y, missing, **columns):
    return load({**columns, "a": np.where(missing, np.nan, A), "y": y}, make_settings(target="y")).data


def test_gaps_in_a_driver_do_not_make_its_proxy_one():
    found = verdict_on(with_gaps(2 * A + B + 0.3 * NOISE, D > 1, b=B, proxy=A + 0.5 * JITTER))
    assert sorted(found.drivers) == ["a", "b"]


def test_an_input_that_few_rows_have_is_undecided():
    found = verdict_on(with_gaps(B + 0.3 * NOISE, np.arange(300) >= 8, b=B))
    assert roles(found) == {"b": "driver", "a": "undecided"}


def test_an_absence_that_matters_is_named_as_such():
    found = verdict_on(with_gaps(2.0 * (D > 0.5) + NOISE, D > 0.5, b=B))
    assert found.verdict["a"].absence == "only"
    assert "absence of a drives y" in found.conclusion.summary


def test_one_wild_cell_changes_no_role():
    y, wild = A + B + 0.3 * NOISE, np.where(np.arange(300) == 7, 1e9, A)
    assert roles(verdict_on(table(y, a=wild, b=B, c=C))) == roles(verdict_on(table(y, a=A, b=B, c=C)))
