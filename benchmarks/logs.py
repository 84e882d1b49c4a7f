"""Logs in time and repeated units, with default settings but for the symbolic search, unless `--formulas` is given.

    python benchmarks/logs.py --data DATA [--first 1000] [published unrelated plants units time]

`unrelated` and `plants` take about five CPU minutes each. "An input" leaves out the column of time.
"""

from __future__ import annotations

import argparse
import json
import time
import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.signal import lfilter

import varimp_tui as varimp
from varimp_tui.core.arrays import Array

NEXT_ROWS = 300
SHAPES: list[Callable[[Array], Array]] = [
    lambda z: z,
    lambda z: z,
    lambda z: np.tanh(z),
    lambda z: np.exp(z / 2),
    lambda z: (z - 0.5) ** 2,
]


def analyzed(table: Any, target: str, formulas: bool, **settings: Any) -> Any:
    warnings.simplefilter("ignore")
    methods = {} if formulas else {"methods": "verdict"}
    return varimp.analyze(table, target, workers=1, progress=False, **methods, **settings)


def delays_of(result: Any) -> dict[str, int | None]:
    return {name: getattr(effect, "delay", None) for name, effect in (result.report.effects or {}).items()}


def wandering(random: np.random.Generator, rows: int, memory: float) -> Array:
    values = lfilter([1], [1, -memory], random.normal(size=rows + 200))[200:]
    return np.asarray((values - values.mean()) / values.std())


def unrelated_table(seed: int) -> pl.DataFrame:
    """100 to 1,000 rows of 3 to 10 inputs. Odd seeds have a column of time."""
    random = np.random.default_rng([seed, 1])
    rows, count = round(100 * 10 ** random.random()), random.integers(3, 11)
    memories = random.choice([1, 1, 0.98, 0.9, 0.7], count + 1)
    lines = [
        wandering(random, rows, memory) + random.choice([0, 0.2]) * random.normal(size=rows) for memory in memories
    ]
    days = {"date": np.datetime64("2020-01-01") + np.arange(rows)} if seed % 2 else {}
    return pl.DataFrame(days | {f"x{at}": line for at, line in enumerate(lines[1:])} | {"y": lines[0]})


def plant_log(seed: int, rows: int | None = None, count: int | None = None) -> tuple[pl.DataFrame, dict[str, int]]:
    """With the rows that come next, and each driver's dead time. Half of the drivers also settle slowly."""
    random = np.random.default_rng([seed, 2])
    rows, count = (rows or round(500 * 10 ** random.random())) + NEXT_ROWS, count or int(random.integers(6, 31))
    hours, stops = np.arange(rows), random.integers(50, rows - NEXT_ROWS - 50, random.integers(4))
    hours += sum(int(random.integers(12, 100)) * (np.arange(rows) >= stop) for stop in stops)
    whole = hours[-1] + 101
    x = np.array([wandering(random, whole, random.uniform(0.8, 0.99)) for _ in range(count)])
    x[1::3] = 0.6 * x[::3][: len(x[1::3])] + 0.8 * x[1::3]
    y, delays = np.zeros(whole), {}
    for at in random.choice(count, random.integers(2, 5), replace=False):
        delays[f"x{at}"] = delay = int(random.integers(25)) * (random.random() < 0.7)
        kept = np.exp(-1 / random.uniform(1, 6)) * (random.random() < 0.5)
        effect = lfilter([1 - kept], [1, -kept], np.roll(SHAPES[random.integers(len(SHAPES))](x[at]), delay))
        y += random.choice([-1, 1]) * random.uniform(0.5, 1.5) * effect / effect.std()
    y += random.uniform(0.2, 0.5) * wandering(random, whole, random.uniform(0, 0.9))
    y += random.choice([0, 1]) * random.normal() * 2 * np.arange(whole) / whole
    columns = {f"x{at}": (50 + 5 * line[hours + 100]).round(2) for at, line in enumerate(x)}
    stamps = np.datetime64("2026-01-01T00", "ms") + hours * np.timedelta64(1, "h")
    return pl.DataFrame({"timestamp": stamps, **columns, "y": y[hours + 100].round(3)}), delays


def names_an_input(seed: int, formulas: bool, kind: str = "numbers") -> tuple[bool, bool, bool]:
    """Whether it names an input, or the time, or says that many small effects predict the target."""
    table, random = unrelated_table(seed), np.random.default_rng(seed)
    y = table["y"].to_numpy()
    targets = {
        "numbers": y,
        "classes": 1 * (y + 0.3 * random.logistic(size=len(y)) > 0),
        "counts": random.poisson(np.exp(1 + 0.6 * y)),
    }
    report = analyzed(table.with_columns(y=targets[kind]), "y", formulas, effects=False).report
    return bool(set(report.drivers) - {"date"}), "date" in report.drivers, report.outcome == "diffuse"


def plant_scores(seed: int, formulas: bool) -> tuple[bool, bool, float, float, float]:
    """Whether the drivers are exact, and all their delays too; and on the next rows coverage, R² and the printed R²."""
    table, truth = plant_log(seed)
    result, following = analyzed(table[:-NEXT_ROWS], "y", formulas), table[-NEXT_ROWS:]
    if not result.drivers:
        return False, False, 0.0, 0.0, 0.0
    is_exact, delays = set(result.drivers) - {"timestamp"} == truth.keys(), delays_of(result)
    is_timely = is_exact and all(delays[name] is not None and abs(delays[name] - truth[name]) <= 1 for name in truth)
    return is_exact, is_timely, *scores_on(result, following, "y"), result.report.conclusion.drivers_r2


def scores_on(result: Any, rows: pl.DataFrame, target: str) -> tuple[float, float]:
    found, y = result.predict_table(rows.drop(target), interval=0.9), rows[target].to_numpy()
    covered = np.mean((found["lower"].to_numpy() <= y) & (y <= found["upper"].to_numpy()))
    return float(covered), float(1 - np.mean((y - found["prediction"].to_numpy()) ** 2) / y.var())


def over(seeds: Iterable[int], score: Callable[..., Any], arguments: argparse.Namespace) -> Array:
    with ProcessPoolExecutor(arguments.workers, get_context("spawn")) as pool:
        return np.array(list(pool.map(partial(score, formulas=arguments.formulas), seeds)), float)


def published(arguments: argparse.Namespace) -> None:
    print("| Table | Order | Drivers, with their delays | R² | Published delays |\n|---|---|---|--:|---|")
    for folder in (arguments.data / "published" / name for name in ("unrelated", "lagged")):
        for name, truth in json.loads((folder / "truth.json").read_text()).items():
            report = (result := analyzed(folder / f"{name}.csv", truth["target"], arguments.formulas)).report
            order, r2 = getattr(report.data, "order", None), report.conclusion.drivers_r2 or 0
            print(f"| {name} | {order} | {delays_of(result)} | {r2:.2f} | {truth.get('lags', '')} |")
    folder = arguments.data / "faults" / "answers"
    print("random_walks:", analyzed(folder / "random_walks.csv", "y", arguments.formulas).report.outcome)
    result = analyzed(folder / "plant.csv", "purity", arguments.formulas)
    covered, r2 = scores_on(result, pl.read_csv(folder / "plant_next.csv"), "purity")
    print(f"plant: {delays_of(result)}; on the next rows R² {r2:.3f}, and {covered:.0%} covered")


def unrelated(arguments: argparse.Namespace) -> None:
    for kind, draws in ("numbers", 200), ("classes", 100), ("counts", 100):
        seeds = np.arange(arguments.first, arguments.first + (arguments.draws or draws))
        found = over(seeds.tolist(), partial(names_an_input, kind=kind), arguments)
        for what, line in zip(("name an input", "name the time", "are diffuse"), found.T, strict=True):
            print(f"Of {len(seeds)} unrelated tables of {kind}, {line.sum():.0f} {what}: {seeds[line > 0].tolist()}")


def plants(arguments: argparse.Namespace) -> None:
    seeds = np.arange(arguments.first, arguments.first + (arguments.draws or 100))
    exact, timely, covered, r2, printed = over(seeds.tolist(), plant_scores, arguments).T
    print(f"Exact drivers in {exact.sum():.0f} of {len(seeds)} plant logs; not in {seeds[exact == 0].tolist()}")
    print(f"All delays within a step in {timely.sum():.0f} of those; not in {seeds[exact > timely].tolist()}")
    print(f"90% intervals cover {covered.mean():.1%}; median R² {np.median(r2):.2f}, printed {np.median(printed):.2f}")


def units(arguments: argparse.Namespace) -> None:
    print("| Panel | Drivers | Slopes | Published, within units |\n|---|---|---|---|")
    folder = arguments.data / "published" / "panel"
    for name, truth in json.loads((folder / "truth.json").read_text()).items():
        result = analyzed(folder / f"{name}.csv", truth["target"], arguments.formulas)
        legs = {one: effect.legs for one, effect in result.report.effects.items() if one in truth["slopes_within"]}
        slopes = {
            one: round(sum(leg.change for leg in each) / (each[-1].end - each[0].start), 2)
            for one, each in legs.items()
            if each
        }
        print(f"| {name} | {result.drivers} | {slopes} | {truth['slopes_within']} |")


def timed(arguments: argparse.Namespace) -> None:
    log = plant_log(arguments.first, 10_000 - NEXT_ROWS, 30)[0]
    tables = {"log": log, "shuffled without its time": log.drop("timestamp").sample(fraction=1, shuffle=True, seed=0)}
    for name, table in [*tables.items()] * 2:
        began = time.perf_counter()
        varimp.analyze(table, "y", progress=False)
        print(f"10,000 × 30, {name}: {time.perf_counter() - began:.1f} s")


def main() -> None:
    parts = {"published": published, "unrelated": unrelated, "plants": plants, "units": units, "time": timed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--first", type=int, default=1000)
    parser.add_argument("--draws", type=int)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--formulas", action="store_true")
    parser.add_argument("parts", nargs="*", default=list(parts))
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name](arguments)


if __name__ == "__main__":
    main()
