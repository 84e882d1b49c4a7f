from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.verdict.tables import draws, roles, table, verdict_on
from varimp_tui.api.analysis import analyze
from varimp_tui.core.results.verdict import OUTCOMES, ROLES
from varimp_tui.data.dataset import Dataset

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(("rows", "role"), [(60, "undecided"), (2000, "noise")])
def test_pure_noise_is_nothing_and_takes_many_rows_to_rule_out(rows, role):
    x = draws(rows, 6)
    found = verdict_on(Dataset.of(x[:5].T, x[5]))
    assert (found.outcome, found.subsets, found.conclusion.recommended) == ("nothing", [], None)
    assert set(roles(found).values()) == {role}
    assert all((one.bound > 0.02) == (role == "undecided") for one in found.verdict.values())


def test_skewed_noise_rarely_gets_a_driver():
    tables = (np.exp(1.5 * draws(80, 7, seed)) for seed in range(25))
    assert sum(bool(verdict_on(Dataset.of(x[1:].T, x[0])).drivers) for x in tables) <= 1


def test_many_small_effects_are_diffuse_and_none_is_called_noise():
    x = draws(100, 80)
    found = verdict_on(Dataset.of(x.T, x.sum(axis=0)))
    assert found.outcome == "diffuse"
    assert "noise" not in roles(found).values()
    assert found.conclusion.recommended is None
    assert [(len(subset.inputs), subset.model) for subset in found.subsets] == [(80, "ridge")]


@pytest.mark.parametrize("rows", [2, 9, 20])
def test_a_few_rows_of_noise_are_too_few(rows):
    x = draws(rows, 4)
    found = verdict_on(Dataset.of(x[:3].T, x[3]))
    assert (found.outcome, set(roles(found).values())) == ("too-few-rows", {"undecided"})
    assert f"only {rows} rows" in found.conclusion.summary


def test_a_few_rows_of_an_exact_law_are_enough():
    a, b, c = draws(15, 3)
    assert verdict_on(table(3 * a + b, a=a, b=b, c=c)).drivers == ["a", "b"]


def test_one_odd_row_makes_no_driver():
    a = draws(12, 1)[0]
    assert verdict_on(table(1.0 * (a == a.max()), a=a)).drivers == []


@pytest.mark.parametrize("known", ["ordered", "serial"])
def test_unrelated_walks_get_no_driver(known):
    for y, a, b, c in (draws(200, 4, seed).cumsum(axis=1) for seed in range(6)):
        assert verdict_on(replace(table(y, a=a, b=b, c=c), **{known: True})).outcome == "nothing"


def test_related_walks_are_found():
    a, b, drift = draws(300, 3).cumsum(axis=1)
    assert verdict_on(table(a + drift, ordered=True, a=a, b=b)).drivers == ["a"]


@pytest.mark.parametrize("count", [5, 30])
def test_what_a_group_shares_is_no_evidence(count):
    groups = np.arange(300) % count
    (a, noise), (offset, b, c) = draws(300, 2), draws(count, 3, seed=1)[:, groups]
    assert verdict_on(table(a + 2 * offset + 0.5 * noise, groups=groups, a=a, b=b, c=c)).drivers == ["a"]


def test_an_effect_that_groups_drown_is_named_without_a_promise():
    groups = np.arange(240) % 30
    (a, noise), (offset,) = draws(240, 2), draws(30, 1, seed=1)[:, groups]
    found = verdict_on(table(a + 30 * offset + 0.3 * noise, groups=groups, a=a))
    assert found.conclusion.summary.startswith("a drives y, but too weakly to help")


def test_repeated_rows_count_once():
    y, a, b, c = np.repeat(draws(60, 4), 5, axis=1)
    found = verdict_on(table(y, a=a, b=b, c=c))
    assert (found.outcome, found.conclusion.rows) == ("nothing", 60)


def test_equal_results_among_replicates_are_no_copies():
    a, b = np.array([[-1, 1, -1, 1, -1, 1, 0, 0, 0, 0, 0], [-1, -1, 1, 1, 0, 0, -1, 1, 0, 0, 0]], float)
    y = np.array([33, 85, 86, 113, 62, 104, 59, 101, 88, 91, 91.0])
    assert verdict_on(table(y, a=a, b=b)).conclusion.rows == 11


def test_rows_of_a_coarse_table_agree_by_chance_and_all_count():
    a, b, flip = draws(400, 3) > 0.3
    found = verdict_on(table(1.0 * (a ^ (flip & b)), a=1.0 * a, b=1.0 * b))
    assert (found.drivers[0], found.conclusion.rows) == ("a", 400)


def test_a_tall_table_is_sampled():
    a, b, noise = draws(50_000, 3)
    found = verdict_on(table(a + noise, a=a, b=b))
    assert found.drivers == ["a"]
    assert any(f"sample of {found.conclusion.rows:,} rows" in warning for warning in found.warnings)


COLUMNS = {
    "normal": lambda values: values,
    "constant": np.zeros_like,
    "one spike": lambda values: 1.0 * (values == values.max()),
    "coarse": np.round,
    "wild": lambda values: np.exp(20 * values),
    "category": lambda values: np.unique(np.round(values), return_inverse=True)[1],
    "all levels differ": np.argsort,
}


@settings(max_examples=50)
@given(
    rows=st.sampled_from([10, 11, 16, 45]),
    kinds=st.lists(st.sampled_from(list(COLUMNS)), min_size=1, max_size=5),
    target=st.sampled_from(["normal", "one spike", "coarse", "wild"]),
    related=st.booleans(),
    groups=st.sampled_from([0, 0, 1, 2, 5, 45]),
    ordered=st.booleans(),
)
def test_any_table_gets_a_whole_verdict(rows, kinds, target, related, groups, ordered):
    x = draws(rows, 6, seed=rows)
    columns = {f"x{index}": COLUMNS[kind](x[index]) for index, kind in enumerate(kinds)}
    y = COLUMNS[target](x[0] if related else x[5])
    found = verdict_on(table(y, np.arange(rows) % groups if groups else None, ordered, **columns))
    assert found.outcome in OUTCOMES
    assert list(found.verdict) == list(columns)
    for judgement in found.verdict.values():
        assert judgement.role in ROLES and 0 < judgement.p <= 1 and 0 <= judgement.effect <= 1
        assert (judgement.follows in found.drivers) == (judgement.role == "stand-in")
    sizes = [len(subset.inputs) for subset in found.subsets]
    assert sizes == sorted(set(sizes))
    assert all(np.isfinite(subset.rmse) for subset in found.subsets)
    assert (found.conclusion.recommended is None) == (found.outcome != "drivers")
    if enough := found.conclusion.recommended:
        assert set(found.subsets[enough - 1].inputs) <= set(found.drivers)


def test_a_law_among_many_correlated_columns_is_not_diffuse(shared_data):
    rules = {"max_column_missing": 50, "max_row_missing": 30, "impute": "group-mean", "impute_by": "hdi_group"}
    result = analyze(shared_data / "case" / "hdr2014.csv", "gdp_per_capita", exclude="gni_per_capita*", **rules)
    assert result.report.outcome == "drivers"
    assert set(result.drivers[:2]) == {"gdp_billions", "population_millions"}
    assert result.report.conclusion.r2 > 0.99


@pytest.mark.parametrize("slip", [4.9e12, -1e300])
def test_a_cell_off_the_scale_of_the_target_is_named_and_changes_no_role(slip):
    a, b, c, noise = draws(120, 4)
    y = 3 * a + 2 * b + 0.05 * noise
    y[5] = slip
    found = verdict_on(table(y, a=a, b=b, c=c))
    assert roles(found) == {"a": "driver", "b": "driver", "c": "noise"}
    assert found.conclusion.r2 > 0.99
    assert found.warnings == ["The tests leave out row 6, where y is far outside the range of all other rows."]


def test_a_few_events_rule_nothing_out():
    a, b = draws(200, 2)
    found = verdict_on(table(1.0 * (np.arange(200) % 50 == 0), a=a, b=b))
    assert found.outcome == "too-few-rows"
    assert "all but 4 with the same value" in found.conclusion.summary


def test_ten_rows_of_noise_are_not_fitted_exactly():
    tables = (draws(10, 5, seed) for seed in range(20))
    assert sum(bool(verdict_on(Dataset.of(x[1:].T, x[0])).drivers) for x in tables) <= 1


def test_a_target_that_only_the_groups_explain_is_said_to_differ_between_them():
    groups = np.arange(200) % 20
    (a, noise), (offset,) = draws(200, 2), draws(20, 1, seed=1)[:, groups]
    assert "differs between the groups" in verdict_on(table(5 * offset + noise, groups=groups, a=a)).conclusion.summary
