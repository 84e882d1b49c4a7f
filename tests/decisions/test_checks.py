"""A run on new rows, and one input's slope."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.special import expit

import varimp_tui as varimp
from varimp_tui.views.result.effects import phrases

A, B, OWN, NOISE = np.random.default_rng(7).normal(size=(4, 500))
KIND = np.random.default_rng(6).choice(["p", "q", "r"], 500, p=[0.5, 0.3, 0.2])
TABLE = pl.DataFrame({"a": A, "b": B, "echo": A + OWN / 2, "kind": KIND, "y": 3 * A - B + 2 * (KIND == "r") + NOISE})
OLD, NEW = TABLE[:400], TABLE[400:]


@pytest.fixture(scope="module")
def result():
    return varimp.analyze(OLD.with_columns(note=pl.lit("x")), "y", methods="verdict", workers=1)


def test_an_unchanged_process_holds_with_the_figures_of_predict(result):
    found, predicted = result.check(NEW), result.predict_table(NEW, interval=0.9)
    errors = NEW["y"] - predicted["prediction"]
    assert (found.holds, found.rows, found.shifted) == (True, 100, [])
    assert (found.rmse, found.bias) == pytest.approx(((errors**2).mean() ** 0.5, errors.mean()))
    assert found.coverage == ((predicted["lower"] <= NEW["y"]) & (NEW["y"] <= predicted["upper"])).mean()
    assert found.promised.r2 == result.report.conclusion.drivers_r2


def test_a_shift_of_the_target_and_growing_errors_are_seen(result):
    assert "runs 1." in (found := result.check(NEW.with_columns(pl.col("y") + 1.2))).summary
    assert not found.holds
    noisier = result.check(NEW.with_columns(pl.col("y") + 2 * OWN[:100]))
    assert noisier.summary.startswith("The model no longer holds: on 100 new rows, it is typically off by 2.")


def test_inputs_may_shift_while_the_run_holds(result):
    moved = NEW.filter(pl.col("kind") != "p").with_columns(pl.col("b") + 1, pl.col("y") - 1)
    found = result.check(moved)
    assert (found.holds, found.shifted, found.shifts["kind"].now) == (True, ["b", "kind"], "q")


@pytest.mark.filterwarnings("error")
def test_a_level_that_the_run_never_saw_is_a_shift(result):
    assert result.check(NEW.with_columns(kind=pl.lit("z"))).shifted == ["kind"]


def test_only_added_rows_with_a_target_are_scored(result):
    grown = TABLE.with_columns(y=pl.when(pl.int_range(500) < 490).then("y"))
    assert (result.check(grown).rows, result.check(grown).rmse) == (90, pytest.approx(result.check(NEW[:90]).rmse))
    assert "looks better than it is" in result.check(OLD).warnings[0]
    with pytest.raises(varimp.VarimpError, match='lacks the target, "y"'):
        result.check(NEW.drop("y"))


def test_classes_of_0_and_1_are_checked_and_have_a_slope():
    table = TABLE.with_columns(y=1 * (np.random.default_rng(0).random(500) < expit(3 * A)))
    result = varimp.analyze(table[:400], "y", methods="verdict", workers=1)
    assert result.check(table[400:]).accuracy == np.mean(result.predict(table[400:]) == table[400:, "y"].to_numpy())
    assert result.check(table[400:]).holds
    assert not result.check(table[400:].with_columns(y=1 - pl.col("y"))).holds
    slope = result.why("a").slope
    assert slope.low < np.mean(expit(3 * A + 1.5) - expit(3 * A - 1.5)) < slope.high
    assert result.why("a", label=0).slope.value == pytest.approx(-slope.value)


@pytest.mark.parametrize(("name", "room"), [("a", 1), ("echo", 0.2)])
def test_a_slope_is_that_of_least_squares_with_the_drivers_held(result, name, room):
    columns = [OLD[each] for each in dict.fromkeys([name, "a", "b"])]
    design = np.column_stack([*columns, *(OLD["kind"] == level for level in "pqr")])
    slopes, (squares,), *_ = np.linalg.lstsq(design, OLD["y"])
    half = stats.t.ppf(0.95, 394) * np.sqrt(squares / 394 * np.linalg.inv(design.T @ design)[0, 0])
    found = result.why(name)
    assert found.role == result.report.verdict[name].role
    # A driver's slope is that of a curve, which has more freedom than a line.
    assert found.slope.value == pytest.approx(slopes[0], abs=room * half)
    assert found.slope.high - found.slope.low == pytest.approx(2 * half, rel=0.25)


def test_a_category_has_levels_and_a_column_that_is_no_input_a_reason(result):
    found = result.why("KIND")
    assert (found.against, found.slope) == ("p", found.levels["r"])
    assert found.levels["r"].low < 2 < found.levels["r"].high
    assert (result.why("note").role, result.why("note").slope) == ("unused", None)
    for name, said in ("y", "is the target"), ("ecko", 'Did you mean "echo"'):
        with pytest.raises(varimp.VarimpError, match=said):
            result.why(name)


def test_a_column_that_a_note_has_no_room_to_name_still_gets_its_reason(tmp_path):
    constants = {f"c{at}": pl.lit(1.0) for at in range(9)}
    table = OLD.with_columns(**constants, w=pl.col("a").abs() + 1)
    result = varimp.analyze(table, "y", methods="verdict", workers=1, weights="w", exclude="echo")
    assert result.why("c8").reason == 'Set aside as constant: "c0", "c1", "c2" and 6 more.'
    assert result.why("w").reason == "It holds the weights of the rows."
    assert result.why("echo").reason == "It is not among the inputs."
    result.save(tmp_path / "run")
    assert varimp.load(tmp_path / "run").why("c8") == result.why("c8")


def test_three_levels_are_all_named_in_rising_order(result):
    low, middle = sorted("pq", key={each.at: each.value for each in result.report.effects["kind"].curve}.get)
    assert phrases(result.report, "kind")[0].startswith(f"{low} → {middle} → r: rises by 2.")


def test_few_errors_that_grow_with_the_value_give_intervals_that_do():
    random = np.random.default_rng(0)
    x = np.linspace(0, 10, 22)
    found = varimp.analyze({"x": x, "y": np.exp(x + random.normal(0, 0.05, 22))}, "y", methods="verdict", workers=1)
    table = found.predict_table({"x": [1.0, 9.0]}, interval=0.9)
    assert ((table["upper"] - table["lower"]) / table["prediction"]).to_list() == pytest.approx([0.2, 0.2], abs=0.12)


def test_a_setting_may_move_by_less_than_a_fortieth_of_its_range(result):
    found = result.optimize(maximize="a", subject_to="y <= 1")
    low, high = found.leeway["a"]
    assert high == found.at["a"] and high - low == pytest.approx(found.tolerance, rel=0.35)
