"""Logs in time and repeated units, from a table to a prediction."""

import runpy

import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter

import varimp_tui as varimp
from varimp_tui.api.choice import choose
from varimp_tui.core.errors import VarimpError
from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.prepare.new_rows import apply_recipe
from varimp_tui.data.prepare.training_rows import load
from varimp_tui.runs.catalog import find_run

pytestmark = pytest.mark.filterwarnings("ignore:.*outside the training")

FEED, HEAT, IDLE, WANDER = lfilter([0.4], [1, -0.9], np.random.default_rng(4).normal(size=(4, 800)))
HOURS = np.delete(np.arange(40, 800), slice(300, 340))
Y = 2 * np.roll(FEED, 6) - lfilter([0.22], [1, -0.78], np.roll(HEAT, 2)) + 0.15 * WANDER + np.arange(800) / 400
STAMPS = np.datetime64("2026-03-01T00", "ms") + np.arange(800) * np.timedelta64(1, "h")
WHOLE = pl.DataFrame({"at": STAMPS, "feed": FEED, "heat": HEAT, "idle": IDLE, "y": Y})[HOURS]
LOG, NEXT = WHOLE[:-100], WHOLE[-100:]


def analyzed(table, **settings):
    return varimp.analyze(table, "y", methods="verdict", workers=1, **settings)


def delays_in(table, **settings):
    found = load(table, make_settings(target="y", **settings))
    return {each.name: tuple(each.delay) for each in found.data.inputs if any(each.delay)}


@pytest.fixture(scope="module")
def result():
    return analyzed(LOG)


def test_the_answer_has_the_delays_in_the_tables_units(result):
    report = result.report
    assert (report.data.order, set(result.drivers)) == ("at", {"feed", "heat", "at"})
    assert {name: effect.delay for name, effect in report.effects.items()} == {"feed": 6, "heat": 2, "at": 0}
    assert report.effects["heat"].settling == 4
    assert "6 hours later" in str(result) and "Hours later" in result.export(format="html")


def test_the_next_rows_join_on_in_any_order_also_after_saving(result, tmp_path):
    found = varimp.load(result.save(tmp_path / "run")).predict_table(NEXT, interval=0.9)
    assert np.abs(found["prediction"] - NEXT["y"]).max() < 0.7
    assert NEXT["y"].is_between(found["lower"], found["upper"]).mean() > 0.75 and found["outside"].mean() < 0.2
    assert result.predict(NEXT.reverse())[::-1] == pytest.approx(found["prediction"].to_numpy())
    assert result.predict(WHOLE)[-100:] == pytest.approx(found["prediction"].to_numpy())


def test_a_row_without_enough_history_says_so(result):
    with pytest.warns(UserWarning, match="6 rows without enough history"):
        assert result.predict_table(NEXT[30:])["outside"][:6].all()


def test_the_reduced_table_is_the_files_own(tmp_path):
    shuffled = LOG.sample(fraction=1, shuffle=True, seed=1)
    analyzed(shuffled, effects=False).export(tmp_path / "table.csv", format="table")
    assert pl.read_csv(tmp_path / "table.csv")["feed"].to_numpy() == pytest.approx(shuffled["feed"].to_numpy())


@pytest.mark.parametrize(
    "table",
    [
        LOG.reverse(),
        LOG.sample(fraction=1, shuffle=True, seed=0),
        LOG.drop("at").with_columns(step=HOURS[:-100]),
        LOG.with_columns(pl.col("at").dt.date(), time=pl.col("at").dt.time()),
        LOG.with_columns(y=pl.when(pl.int_range(len(LOG)) % 3 == 0).then("y")),
        pl.concat(
            [LOG.with_columns(line=pl.lit("a")), LOG.with_columns(-pl.col("feed", "heat", "y"), line=pl.lit("b"))]
        ).sort("at"),
    ],
    ids=["newest first", "shuffled", "steps", "date and time apart", "a lab value every third hour", "two lines"],
)
def test_the_order_is_found_however_the_log_is_written(table):
    assert delays_in(table)["feed"] == (6, 0)


def test_the_flags_set_the_order_and_the_longest_delay():
    assert not delays_in(LOG, ordered=False) and not delays_in(LOG, exclude="at") and not delays_in(LOG, max_delay=0)
    assert not delays_in(LOG.drop("at")) and delays_in(LOG.drop("at"), ordered=True)["feed"] == (6, 0)
    assert delays_in(LOG.drop("at").with_columns(k=HOURS[:-100]).reverse(), order_by="k")["feed"] == (6, 0)
    assert delays_in(LOG, max_delay=4)["feed"][0] <= 4
    with pytest.raises(VarimpError, match="must hold dates, times or numbers"):
        delays_in(LOG.with_columns(k=pl.lit("a")), order_by="k")


def test_a_time_that_is_not_among_the_inputs_gives_the_order_and_is_not_kept():
    found = load(LOG, make_settings(target="y", inputs="feed,heat"))
    assert [each.delay.steps for each in found.data.inputs] == [6, 2]
    assert (found.recipe.history.times, found.omitted["times"][0], found.data.times[0]) == ([], 0, 0.25)
    assert apply_recipe(found.recipe, NEXT).x[6:, 0] == pytest.approx(FEED[HOURS[-94:] - 6])


def test_lag_in_a_derived_column_follows_the_time_into_new_rows():
    found = load(LOG.reverse(), make_settings(target="y", column="late=lag(2*feed, 6)", inputs="late", ordered=False))
    late, lacking = found.data.x[::-1, 0], found.data.gaps[::-1, 0]
    assert np.flatnonzero(lacking).tolist() == [*range(6), *range(300, 306)]
    assert late[~lacking] == pytest.approx(2 * FEED[HOURS[:-100] - 6][~lacking])
    found = load(LOG, make_settings(target="y", column="late=lag(2*feed, 6)", ordered=False))
    assert apply_recipe(found.recipe, NEXT, ["late"]).x[:, -1] == pytest.approx(2 * FEED[HOURS[-100:] - 6])


def test_a_table_with_a_date_but_no_memory_is_no_log():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 200))
    report = analyzed({"at": STAMPS[:200], "a": a, "b": b, "y": a + noise}).report
    assert (report.data.order, report.effects["a"].delay, report.data.inputs) == (None, None, ["a", "b"])


@pytest.mark.parametrize("key", ["y", "a"])
def test_a_sorted_table_is_not_taken_for_a_series(key):
    a, b, noise = np.random.default_rng(0).normal(size=(3, 400))
    table = pl.DataFrame({"a": a, "b": a + b, "y": np.sin(2 * a) + a + b + noise / 3}).sort(key)
    assert not load(table, make_settings(target="y")).data.serial


def test_classes_that_are_listed_in_blocks_are_not_taken_for_a_series():
    random = np.random.default_rng(0)
    kind = np.append(np.repeat(np.arange(3), 25), random.integers(3, size=25))
    x = 4 * random.normal(size=(6, 3))[:, kind] + random.normal(size=(6, 100))
    table = dict(zip("abcdef", x, strict=True)) | {"y": np.array(list("pqr"))[kind]}
    assert not load(table, make_settings(target="y")).data.serial


def test_walks_without_a_time_drive_nothing_and_get_no_lags():
    walks = np.random.default_rng(1).normal(size=(4, 300)).cumsum(axis=1)
    report = analyzed(dict(zip("abcy", walks, strict=True))).report
    assert (report.outcome, report.data.order) == ("nothing", None)


def test_a_unit_has_its_level_and_an_effect_is_the_one_within_units():
    random = np.random.default_rng(2)
    unit, (level, built, height) = np.arange(240) // 6, random.normal(size=(3, 40))
    load_ = 2 * level[unit] + 0.5 * random.normal(size=240)
    table = {"plant": [f"p{each}" for each in unit], "load": load_, "built": built[unit], "height": height[unit]}
    y = 5 * level[unit] - load_ + 0.5 * random.normal(size=240)
    found = analyzed(table | {"y": y})
    (leg,) = found.report.effects["load"].legs
    assert set(found.drivers) == {"plant", "load"}
    assert leg.change / (leg.end - leg.start) == pytest.approx(-1, abs=0.25)
    assert np.std(found.predict(table) - y) < 0.55


def test_a_column_that_is_adjusted_for_is_held_and_its_follower_gets_a_slope():
    a, b, own, idle, noise = np.random.default_rng(3).normal(size=(5, 300))
    table = {"a": a, "b": b, "follower": a + 0.3 * own, "idle": idle, "y": 2 * a + b - 0.1 * own + noise}
    found = analyzed(table, adjust_for="a,idle")
    verdict = found.report.verdict
    assert [verdict[name].role for name in ("a", "idle", "b")] == ["adjusted", "adjusted", "driver"]
    design = np.column_stack([np.ones(300), a, b, idle, table["follower"]])
    weights, squares = np.linalg.lstsq(design, table["y"])[:2]
    error = np.sqrt(np.linalg.inv(design.T @ design)[-1, -1] * squares[0] / 295)
    slope = verdict["follower"].slope
    assert [slope.value, slope.high - slope.value] == pytest.approx([weights[-1], 1.645 * error], abs=0.04)
    assert found.explain(table).sum_horizontal().to_numpy() == pytest.approx(found.predict(table))
    with pytest.raises(VarimpError, match="is the target"):
        analyzed(table, adjust_for="y")


@pytest.fixture(scope="module")
def with_formula(tmp_path_factory):
    result = varimp.analyze(LOG, "y", methods="symbolic", cascades=2, workers=1, holdout=0.1)
    return result.save(tmp_path_factory.mktemp("log") / "run")


@pytest.fixture
def exported(tmp_path):
    def predict(result, rows):
        result.export(tmp_path / "formula.py")
        return runpy.run_path(str(tmp_path / "formula.py"))["predict"](rows.to_dict())

    return predict


def test_the_formula_shows_its_lags_and_its_export_computes_what_predict_does(with_formula, exported):
    result = varimp.load(with_formula)
    assert "lag(feed, 6)" in result.formula and "lag(heat, 2, 4)" in result.formula
    rows = WHOLE.sample(fraction=1, shuffle=True, seed=2)
    with pytest.warns(UserWarning, match="history"):
        predicted = result.predict(rows, model="formula")
    computed = exported(result, rows)
    assert np.isnan(computed).sum() == 2 * 18
    assert computed[~np.isnan(computed)] == pytest.approx(predicted[~np.isnan(computed)])


def test_a_formula_of_your_own_may_have_other_lags(with_formula, exported, tmp_path):
    folder = find_run(str(varimp.load(with_formula).save(tmp_path / "copy")))
    choose(folder, "2*lag(feed, 5) + heat + lag(idle, 1)")
    result, rows = varimp.load(folder.path), HOURS[-100:]
    lines = np.column_stack([FEED[rows - 5], HEAT[rows], IDLE[rows - 1], np.ones(100)])
    with pytest.warns(UserWarning, match="no band"):
        predicted = result.predict(NEXT, model="formula")
    assert lines @ np.linalg.lstsq(lines, predicted)[0] == pytest.approx(predicted)
    assert exported(result, NEXT)[5:] == pytest.approx(predicted[5:])
    with pytest.raises(VarimpError, match="one delay only"):
        choose(folder, "feed - lag(feed, 1)")


def test_a_typed_formula_sets_the_delays_of_its_inputs():
    assert delays_in(LOG.drop("at"), formula="lag(feed, 3) + heat", max_delay=0) == {"feed": (3, 0)}


def test_the_python_export_works_out_a_lag_in_a_derived_column(exported):
    given = {"column": "change=feed - lag(feed, 6)", "inputs": "change", "ordered": False}
    result = varimp.analyze(LOG, "y", methods="symbolic", cascades=1, workers=1, **given)
    assert exported(result, NEXT)[6:] == pytest.approx(result.predict(NEXT)[6:])


@pytest.mark.parametrize("form", ["%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M"])
def test_even_steps_tell_the_day_from_the_month(form):
    assert delays_in(LOG[:200].with_columns(pl.col("at").dt.strftime(form)))["feed"] == (6, 0)
