import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.infer.table import read_table


def report(sizes, label, seed=0):
    """Regions of shops, each with a total, and one over all. `price` is averaged. And the shops alone."""
    random, rows, shops = np.random.default_rng(seed), [], []

    def total(name, parts):
        staff, sales, price = np.transpose([part[1:] for part in parts])
        return name, staff.sum(), sales.sum().round(2), price.mean().round(2)

    for region, size in enumerate(sizes):
        own = [
            (
                f"shop {region}.{at}",
                *random.uniform((2, 50, 1), (90, 900, 5)).round(2) // (1, 0.01, 0.01) / (1, 100, 100),
            )
            for at in range(size)
        ]
        rows, shops = [*rows, *own, total(label, own)], shops + own
    rows.append(total("Gesamt", shops))
    return "shop,staff,sales,price\n" + "".join(",".join(map(str, row)) + "\n" for row in rows), [*map(tuple, shops)]


@pytest.mark.parametrize("label", ["Zwischensumme", "小計", ""])
@pytest.mark.parametrize("sizes", [(4, 3, 5), (6, 5, 2, 4, 1, 3)])
def test_totals_are_skipped_in_any_language(read, sizes, label):
    content, shops = report(sizes, label)
    assert read(content).frame.rows() == shops
    assert read(content, skip_footer=0).rows == len(shops) + len(sizes) + 1


def test_a_sum_with_the_label_of_its_parts_is_a_case():
    columns = {"site": ["a"] * 6, "x": [101.5, 230.25, 17.5, 349.25, 40, 2], "y": [11, 52, 30, 93, 7, 8]}
    assert read_table(columns, make_settings()).rows == 6
    assert read_table(columns | {"site": [*"aaabaa"]}, make_settings()).rows == 5


def test_a_series_that_doubles_has_no_totals():
    columns = {"day": [f"day {at}" for at in range(25)], "cells": [1, *2 ** np.arange(24)]}
    assert read_table(columns, make_settings()).rows == 25


@given(st.integers(0, 10**6), st.sampled_from([0.3, 3, 50]), st.integers(1, 4), st.booleans())
def test_rows_that_add_up_by_chance_stay(seed, mean, width, is_signed):
    cells = np.random.default_rng(seed).poisson(mean, (width, 200)) - is_signed * round(mean)
    columns = {"name": [f"row {at}" for at in range(200)], **dict(zip("abcd", cells, strict=False))}
    assert read_table(columns, make_settings()).rows == 200
