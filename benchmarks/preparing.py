"""What preparation decides without a flag: how often it acts where it should, and where it should not.

    python benchmarks/preparing.py [--first 1000] [--draws 100] [KIND ...]

Each table has 60 to 2,000 rows, and a target `y` that follows the inputs `a` and `b`. Takes about a minute.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.prepare.recipe import Prepared
from varimp_tui.data.prepare.training_rows import load

Columns = dict[str, Array]


@dataclass
class Draw:
    random: np.random.Generator
    rows: int

    def table(self, x: Array | None = None, effect: Array | float = 0.0) -> Columns:
        """With the input `x`, whose `effect` has about the deviation of the others'."""
        a, b, c, noise = self.random.normal(size=(4, self.rows))
        y = 20 + a + np.tanh(2 * b) + self.random.uniform(0.2, 1) * noise + effect
        return {"a": a.round(2), "b": b.round(2), "c": c.round(2), **({} if x is None else {"x": x}), "y": y.round(3)}

    def levels(self) -> tuple[int, Array]:
        count = int(self.random.integers(6, min(self.rows // 6, 60)))
        return count, self.random.integers(count, size=self.rows)

    def with_code(self, values: Array, codes: list[float]) -> Columns:
        columns, cells = self.table(values, scaled(values)), self.random.permutation(self.rows)
        cells = cells[: self.random.choice([1, 3, self.rows // 10])]
        columns["x"][cells] = self.random.choice(codes, len(cells))
        return columns


def scaled(values: Array) -> Array:
    return (values - values.mean()) / values.std()


def code_among_measurements(draw: Draw) -> Columns:
    return draw.with_code(
        draw.random.normal(50, 20, draw.rows).round(1), [draw.random.choice([-9999, -999, 9999, 999])]
    )


def code_beyond_a_scale(draw: Draw) -> Columns:
    return draw.with_code(draw.random.integers(1, 6, draw.rows).astype(float), [98, 99])


def code_below_a_skewed_column(draw: Draw) -> Columns:
    return draw.with_code(draw.random.lognormal(9, 1.5, draw.rows).round(), [-9999])


def far_value_of_a_skewed_column(draw: Draw) -> Columns:
    values = draw.random.lognormal(0, draw.random.uniform(0.8, 2), draw.rows)
    return draw.table((values * draw.random.choice([999, 9999]) / values.max()).round())


def far_value_that_fits(draw: Draw) -> Columns:
    values = np.append(draw.random.uniform(1, 100, draw.rows - 1).round(), 999)
    return draw.table(values, values / 30)


def codes(draw: Draw) -> Columns:
    count, level = draw.levels()
    return draw.table(draw.random.choice(90_000, count, False)[level] + 10_000, draw.random.normal(size=count)[level])


def numbered_suppliers(draw: Draw) -> Columns:
    count, level = draw.levels()
    return draw.table(level + 1, draw.random.normal(size=count)[level])


def curve_of_whole_numbers(draw: Draw) -> Columns:
    count, level = draw.levels()
    along, place = level / count, draw.random.uniform(0.2, 0.8)
    curves = along, np.log1p(level), 1.0 * (along > place), np.exp(-(((along - place) / 0.1) ** 2)), np.sin(7 * along)
    return draw.table(level, scaled(curves[draw.random.integers(len(curves))]))


def trend_with_yearly_shocks(draw: Draw) -> Columns:
    count, level = draw.levels()
    return draw.table(level + 1960, scaled(level) + 0.4 * draw.random.normal(size=count)[level])


def traits_of_a_few_recipes(draw: Draw) -> Columns:
    count, level = draw.levels()
    x, other, third = draw.random.integers(100, 400, (3, count))[:, level]
    return draw.table(x, scaled(x * other / third)) | {"other": other, "third": third}


def copy_of_the_target(draw: Draw) -> Columns:
    columns = draw.table()
    return columns | {"x": (2.2 * columns["y"] if draw.random.random() < 0.5 else np.log(columns["y"])).round(4)}


def law_beside_proxies(draw: Draw) -> Columns:
    x, shared = draw.random.uniform(1, 10, draw.rows), draw.random.normal(size=draw.rows) * draw.random.integers(2)
    shapes = x, np.log(x), x**2
    proxies = [scaled(shape) + 0.3 * shared + draw.random.normal(0, 0.5, draw.rows) for shape in shapes]
    return {"x": x, **dict(zip("abc", proxies, strict=True)), "y": 3 * x + 2}


def dates(draw: Draw, is_idle: bool = False) -> Columns:
    days = np.sort(draw.random.integers(1100, size=draw.rows))
    effects = days, np.sin(days / 58.13), 1.0 * (days % 7 > 4)
    effect = 0.0 if is_idle else scaled(effects[draw.random.integers(len(effects))])
    return draw.table((np.datetime64("2022-01-03") + days).astype(str), effect)


def idle_dates(draw: Draw) -> Columns:
    return dates(draw, is_idle=True)


def drift_over_row_numbers(draw: Draw) -> Columns:
    return {"id": np.arange(draw.rows)} | draw.table(effect=scaled(np.arange(draw.rows)))


def row_numbers_of_a_sorted_table(draw: Draw) -> Columns:
    order = np.argsort((columns := draw.table())[draw.random.choice(["a", "y"])])
    return {"id": np.arange(draw.rows)} | {name: column[order] for name, column in columns.items()}


def subtotals(draw: Draw, are_real: bool = True) -> Columns:
    """The totals are labelled as the other rows are, each with a label of its own."""
    width, mean = draw.random.integers(1, 5), draw.random.choice([30, 3000] if are_real else [0.5, 3, 30])
    parts = np.array_split(draw.random.poisson(draw.random.gamma(2, mean / 2, (draw.rows, width + 1))), 6)
    cells = np.vstack([np.vstack([part, *[part.sum(axis=0)] * are_real]) for part in parts])
    names = np.array([f"shop {row}" for row in range(len(cells))])
    return {"name": names, **dict(zip("yabcd", cells.T, strict=False))}


def small_counts(draw: Draw) -> Columns:
    return subtotals(draw, are_real=False)


def _has_gaps(prepared: Prepared, rows: int) -> bool:
    return prepared.data.gaps is not None and np.abs(prepared.data.x[:, 3]).max() not in (98, 99, 999, 9999)


def _is_category(prepared: Prepared, rows: int) -> bool:
    return any(each.kind == "category" for each in prepared.data.inputs)


def _is_aside(prepared: Prepared, rows: int) -> bool:
    return "x" not in prepared.data.names


def _is_used(prepared: Prepared, rows: int) -> bool:
    return bool({"x", "id"} & set(prepared.data.names))


def _are_skipped(prepared: Prepared, rows: int) -> bool:
    return prepared.data.rows == rows


def _is_any_skipped(prepared: Prepared, rows: int) -> bool:
    return prepared.data.rows < rows


# Each kind of table, how to tell that preparation acted, and whether it should.
KINDS: list[tuple[Callable[[Draw], Columns], Callable[[Prepared, int], bool], bool]] = [
    (code_among_measurements, _has_gaps, True),
    (code_beyond_a_scale, _has_gaps, True),
    (code_below_a_skewed_column, _has_gaps, True),
    (far_value_of_a_skewed_column, _has_gaps, False),
    (far_value_that_fits, _has_gaps, False),
    (codes, _is_category, True),
    (numbered_suppliers, _is_category, True),
    (curve_of_whole_numbers, _is_category, False),
    (trend_with_yearly_shocks, _is_category, False),
    (traits_of_a_few_recipes, _is_category, False),
    (copy_of_the_target, _is_aside, True),
    (law_beside_proxies, _is_aside, False),
    (dates, _is_used, True),
    (idle_dates, _is_used, False),
    (drift_over_row_numbers, _is_used, True),
    (row_numbers_of_a_sorted_table, _is_used, False),
    (subtotals, _are_skipped, True),
    (small_counts, _is_any_skipped, False),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=1000)
    parser.add_argument("--draws", type=int, default=100)
    parser.add_argument("kinds", nargs="*")
    arguments, settings = parser.parse_args(), make_settings(target="y")
    print("| Table | Should act | Acts |\n|---|---|--:|")
    for make, has_acted, should in KINDS:
        if arguments.kinds and make.__name__ not in arguments.kinds:
            continue
        acted = 0
        for seed in range(arguments.first, arguments.first + arguments.draws):
            random = np.random.default_rng(seed)
            rows = round(60 * (2000 / 60) ** random.random())
            acted += has_acted(load(make(Draw(random, rows)), settings), rows)
        print(f"| {make.__name__.replace('_', ' ')} | {'yes' if should else 'no'} | {acted} of {arguments.draws} |")


if __name__ == "__main__":
    main()
