"""The experiments to run next."""

from itertools import product

import numpy as np
import polars as pl
import pytest

import varimp_tui as varimp
from varimp_tui.api.decisions import goal_of
from varimp_tui.api.suggestions import suggest
from varimp_tui.data.dataset import Dataset
from varimp_tui.decisions.surfaces import Surfaces
from varimp_tui.views.reports.delimited import csv_like

A, B, C, NOISE = np.random.default_rng(3).uniform(0, 10, (4, 200)).round(2)


def analyzed(table):
    return varimp.analyze(table, "y", methods="verdict", workers=1)


def hill(rows):
    return 80 - (rows["a"] - 7) ** 2 - (rows["b"] - 3) ** 2


def test_two_rounds_from_a_dozen_rows_come_to_the_top():
    table = pl.DataFrame({"a": A, "y": hill({"a": A, "b": B}) + NOISE / 5, "b": B, "c": C})[:12]
    for _ in range(2):
        runs = analyzed(table).suggest(4, maximize="y")
        assert (runs.columns, runs["y"].null_count(), runs.n_unique()) == (table.columns, 4, 4)
        table = pl.concat([table, runs.with_columns(y=hill(runs) + 1)], how="vertical_relaxed")
    assert hill(table[12:]).max() > 79.7 > hill(table[:12]).max()


def test_suggested_runs_meet_the_conditions():
    result = analyzed({"a": A, "b": B, "y": hill({"a": A, "b": B}) + NOISE / 5})
    runs = result.suggest(3, maximize="y", subject_to="a <= 5")
    assert runs["a"].to_list() == [5] * 3
    assert runs["b"].to_numpy() == pytest.approx([3] * 3, abs=1)


def test_a_condition_that_cannot_be_met_is_named_and_the_goal_still_leads():
    result = analyzed({"a": A, "b": B, "y": hill({"a": A, "b": B}) + NOISE / 5})
    runs, notes = suggest(result, 2, goal_of(result, "y", None, ["a >= 20"]))
    assert runs["b"].to_numpy() == pytest.approx([3, 3], abs=1)
    assert "None of them is expected to meet a >= 20" in notes[1]


def test_a_filled_in_sheet_reads_as_the_table_does(tmp_path):
    signs = [*product((-1, 1), repeat=3)]
    rows = [
        f"A;{a};{b},5%;{10 + c} kg;{str(9 + 3 * a + NOISE[at]).replace('.', ',')}" for at, (a, b, c) in enumerate(signs)
    ]
    (path := tmp_path / "lab.csv").write_text("\n".join(["site;a;b;c;y", *rows, ""]))
    result = analyzed(path)
    added = csv_like(result.stored.recipe, result.suggest(4, subject_to="a == 1")).splitlines()[1:]
    assert {row.rpartition(";")[0].replace("kg", " kg") for row in added} == {
        row.rpartition(";")[0] for row in rows[4:]
    }
    path.write_text(path.read_text() + "".join(f"{row}12\n" for row in added))
    data = analyzed(path).stored.data
    assert (data.rows, data.names, data.gaps) == (12, ["a", "b", "c"], None)


def test_twins_are_parted():
    table = pl.DataFrame({"a": A, "twin": A + C / 500, "b": B, "y": A + B + NOISE / 3})
    result = analyzed(table)
    assert result.report.verdict["a"].interchangeable == ["twin"]
    runs = result.suggest(4)
    assert ((runs["a"] - runs["twin"]).abs() > 4.9).all()
    after = analyzed(pl.concat([table, runs.with_columns(y=runs["a"] + runs["b"] + 1.7)], how="vertical_relaxed"))
    assert (sorted(after.drivers), after.report.verdict["a"].interchangeable) == (["a", "b"], [])


def test_surfaces_of_many_rows_have_the_mean_and_the_error_of_least_squares():
    data = Dataset.of(A[:, None], 2 * A + NOISE)
    slopes = np.polyfit(A, Surfaces(data, [0], data.y, 1000).draws(data.x).T, 1)[0]
    (slope, _), covariance = np.polyfit(A, data.y, 1, cov=True)
    assert slopes.mean() == pytest.approx(slope, abs=0.02)
    assert slopes.std() == pytest.approx(covariance[0, 0] ** 0.5, rel=0.1)
