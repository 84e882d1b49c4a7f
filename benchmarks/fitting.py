"""`varimp.fit` against NIST's certified answers, and on classic curves in awkward units, beside SciPy's `curve_fit`.

    python benchmarks/fitting.py DATA [nist] [curves] [classic] [groups] [--seed N]

DATA holds `published/nist` and `published/curves`. All parts take about five minutes. `curve_fit` has its defaults and
20,000 evaluations; with no start it begins from ones.
"""

import argparse
import json
import time
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.optimize import curve_fit

import varimp_tui as varimp
from varimp_tui.core.arrays import Array
from varimp_tui.expression.evaluation import values_of
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.tree import Variable

Table = Mapping[str, Array]
# The name, the formula, its constants for x from 0 to 10, and whether its own constants can take up a shift of x.
CLASSIC = [
    ("decay", "c + a*exp(-k*x)", {"c": 2, "a": 7, "k": 0.4}, False),
    ("two decays", "a*exp(-x/s) + b*exp(-x/t)", {"a": 5, "s": 0.5, "b": 2, "t": 6}, False),
    ("exponential", "exp(a + k*x)", {"a": 0.5, "k": 0.3}, True),
    ("Gompertz", "a*exp(-exp(-k*(x - m)))", {"a": 9, "k": 0.8, "m": 4}, True),
    ("logistic", "c + a/(1 + exp(b - k*x))", {"c": 1, "a": 6, "b": 7, "k": 1.2}, True),
    ("Hill", "c + a*x^n/(K^n + x^n)", {"c": 1, "a": 8, "n": 2.5, "K": 3}, False),
    ("Weibull", "a*(1 - exp(-(x/s)^n))", {"a": 5, "s": 4, "n": 2.2}, False),
    ("Haldane", "V*x/(K + x + x^2/I)", {"V": 10, "K": 1, "I": 4}, False),
    ("Bateman", "D*p/(p - q)*(exp(-q*x) - exp(-p*x))", {"D": 8, "p": 1.6, "q": 0.25}, False),
    ("Planck", "a/(x^5*(exp(b/x) - 1))", {"a": 9000, "b": 12}, False),
    ("Arrhenius", "a*exp(-E/x)", {"a": 50, "E": 14}, False),
    ("critical power", "a*(x - c)^n", {"a": 2, "c": -0.5, "n": 0.4}, True),
    ("Lorentz", "c + a/(1 + ((x - m)/w)^2)", {"c": 1, "a": 9, "m": 6.3, "w": 0.2}, True),
    (
        "two peaks",
        "a*exp(-((x - m)/w)^2) + b*exp(-((x - n)/v)^2)",
        {"a": 5, "m": 3, "w": 0.5, "b": 2, "n": 7, "v": 1},
        True,
    ),
    ("sine", "c + a*sin(w*x + p)", {"c": 1, "a": 3, "w": 5.3, "p": 1}, True),
    ("damped wave", "a*exp(-x/t)*cos(2*pi*x/T + p)", {"a": 4, "t": 5, "T": 1.3, "p": 0.6}, False),
    ("step", "c + a*tanh((x - m)/w)", {"c": 3, "a": 2, "m": 6, "w": 0.7}, True),
    ("hinge", "c + a*max(0, x - m)", {"c": 2, "a": 1.5, "m": 6.2}, True),
    ("Morse", "D*(1 - exp(-k*(x - m)))^2 + c", {"D": 4, "k": 0.5, "m": 1.8, "c": -4}, True),
]
# The origin and the unit of x, and the unit of y.
UNITS = {
    "plain": (0, 1, 1),
    "x 1e-30, y 1e30": (0, 1e-30, 1e30),
    "x 1e30, y 1e-30": (0, 1e30, 1e-30),
    "years": (1990, 3, 1),
    "Unix time": (1.7e9, 360, 1),
}


def predicted(formula: str, table: Table, constants: Mapping[str, float]) -> Array:
    columns = {Variable(name): values for name, values in {**table, **constants}.items()}
    return values_of(parse(formula), columns, len(next(iter(table.values()))))


def by_curve_fit(formula: str, table: Table, target: str, start: Mapping[str, float]) -> tuple[float, list[float]]:
    def curve(_: Any, *values: float) -> Array:
        return predicted(formula, table, dict(zip(start, values, strict=True)))

    try:
        values, covariance = curve_fit(curve, None, table[target], list(start.values()), maxfev=20_000)
    except (RuntimeError, ValueError):
        return np.inf, []
    return float(np.sum((table[target] - curve(None, *values)) ** 2)), np.sqrt(np.diag(covariance)).tolist()


def reaches(rss: float, wanted: float, y: Array) -> bool:
    """To six digits, or to what rounding the target to 64 bits may change."""
    return bool(rss <= wanted * (1 + 1e-6) + 2 * np.sqrt(wanted) * np.finfo(float).eps * np.linalg.norm(y))


def digits(errors: list[Any], certified: list[float], in_any_order: bool) -> float:
    """Those that the worst error has right. Without a start, nothing says which of two like terms is the first."""
    if len(errors) != len(certified) or None in errors:
        return 0.0
    order = np.sort if in_any_order else np.array
    return float(-np.log10(np.nan_to_num(np.abs(order(errors) / order(certified) - 1), nan=1).max().clip(1e-11, 1)))


def problems(folder: Path) -> Iterator[tuple[str, dict[str, Any], Table]]:
    for name, truth in json.loads((folder / "truth.json").read_text()).items():
        frame = pl.read_csv(folder / f"{name}.csv", infer_schema_length=None)
        yield name, truth, {column.name: column.cast(float).to_numpy() for column in frame if column.dtype.is_numeric()}


def nist(data: Path, seed: int) -> None:
    print(
        "| Problem | fit, far | curve_fit, far | fit, no start | curve_fit, ones | Seconds |\n|---|--:|--:|--:|--:|--:|"
    )
    totals, times = np.zeros((4, 2), dtype=int), []
    for name, truth, table in problems(data / "published/nist"):
        formula, target, far = truth["formula"], truth["target"], truth["start1"]
        outcomes = []
        for start in far, None:
            began = time.process_time()
            fit = varimp.fit(data / f"published/nist/{name}.csv", formula, target, start=start)
            times.append(time.process_time() - began)
            outcomes.append((fit.rss if fit.converged else np.inf, [fit.constants[each].error for each in far]))
            outcomes.append(by_curve_fit(formula, table, target, start or dict.fromkeys(far, 1.0)))
        cells = []
        for place, (rss, errors) in enumerate(outcomes):
            is_reached = reaches(rss, truth["rss"], table[target])
            right = digits(errors, [truth["certified_sd"][each] for each in far], in_any_order=place >= 2)
            totals[place] += is_reached, is_reached and right >= 3
            cells.append(f"{right:.1f}" if is_reached else "missed")
        print(f"| {name} | {' | '.join(cells)} | {max(times[-2:]):.2f} |", flush=True)
    for title, counts in zip(("Certified error", "And standard errors to three digits"), totals.T, strict=True):
        print(f"| {title} | {' | '.join(map(str, counts))} | |")
    print(f"CPU seconds: median {np.median(times):.2f}, most {max(times):.2f}")


def curves(data: Path, seed: int) -> None:
    print("| Table | Error ÷ reference | By group | Differ | Seconds |\n|---|--:|--:|---|--:|")
    for name, truth, _ in problems(data / "published/curves"):
        began = time.process_time()
        fit = varimp.fit(data / f"published/curves/{name}.csv", truth["formula"], truth["target"], by=truth["group"])
        pooled, grouped = fit.pooled_rss or fit.rss, truth["group"] and f"{fit.rss / truth['rss_by_group']:.6f}"
        cells = [name, f"{pooled / truth['rss_pooled']:.6f}", grouped or "", ", ".join(fit.differ or ())]
        print(f"| {' | '.join(cells)} | {time.process_time() - began:.2f} |", flush=True)


def classic(data: Path, seed: int) -> None:
    """A fit counts if its error is no more than that of the constants that made the rows."""
    random, missed = np.random.default_rng(seed), []
    print("| Units | Curves | fit | curve_fit |\n|---|--:|--:|--:|")
    for title, (origin, x_unit, y_unit) in UNITS.items():
        counts = np.zeros(3, dtype=int)
        for name, formula, constants, may_shift in CLASSIC:
            if origin and not may_shift:
                continue
            x = np.sort(random.uniform(0.05, 10, 80))
            clean = predicted(formula, {"x": x}, constants)
            noise = 0.03 * clean.std() * random.normal(size=len(x))
            table = {"x": origin + x_unit * x, "y": y_unit * (clean + noise)}
            wanted = float(np.sum((y_unit * noise) ** 2))
            is_found = varimp.fit(table, formula, "y").rss <= wanted
            counts += 1, is_found, by_curve_fit(formula, table, "y", dict.fromkeys(constants, 1.0))[0] <= wanted
            missed += [f"{name} ({title})"] * (not is_found)
        print(f"| {title} | {' | '.join(map(str, counts))} |", flush=True)
    print("Missed:", ", ".join(missed) or "none")


def groups(data: Path, seed: int) -> None:
    """Three groups of 12 rows from Michaelis and Menten's curve, which share K."""
    random, x, draws = np.random.default_rng(seed), np.tile(np.geomspace(0.2, 20, 12), 3), 200
    print("| Vmax by group | Vmax differs | K differs | Intervals that cover |\n|---|--:|--:|--:|")
    for heights in (10, 10, 10), (10, 11, 12):
        named, covered = [], []
        for _ in range(draws):
            y = np.repeat(heights, 12) * x / (2 + x) + 0.4 * random.normal(size=len(x))
            fit = varimp.fit({"x": x, "g": np.repeat([*"abc"], 12), "y": y}, "Vmax*x/(K + x)", "y", by="g")
            named += fit.differ
            for height, own in zip(heights, fit.groups.values(), strict=True):
                covered += [own["Vmax"].low <= height <= own["Vmax"].high, own["K"].low <= 2 <= own["K"].high]
        shares = [named.count("Vmax") / draws, named.count("K") / draws, np.mean(covered)]
        print(f"| {heights} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (nist, curves, classic, groups)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seed", type=int, default=1)
    asked = parser.parse_args()
    warnings.simplefilter("ignore")
    for part in asked.parts:
        parts[part](asked.data, asked.seed)
