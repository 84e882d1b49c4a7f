"""Known targets planted on the inputs of real tables, whose correlations and tails are then real. For `verdict.py`."""

from collections.abc import Callable
from functools import cache, partial
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl
from numpy.random import Generator
from scipy import stats
from verdict_scenarios import Case, Scenario

TABLES = (
    *(f"real/{name}" for name in ("abalone", "auto_mpg", "california_housing", "communities_crime", "concrete")),
    *("real/ozone", "regress/diabetes", "regress/diamonds", "regress/bike_daily", "case/tower"),
    *("classify/sonar", "classify/spam", "classify/wine"),
)
MOST_COLUMNS = 60
CURVES = (
    lambda z: z,
    lambda z: z,
    lambda z: z**2,
    lambda z: np.tanh(2 * z),
    lambda z: np.sin(2 * z),
    lambda z: np.maximum(z, 0),
    lambda z: np.exp(z / 2),
)


def _events(rng: Generator, signal: np.ndarray, share: float) -> np.ndarray:
    odds = 3 * signal + rng.logistic(size=len(signal))
    return np.where(odds > np.quantile(odds, 1 - share), "yes", "no")


def _number(rng: Generator, signal: np.ndarray) -> np.ndarray:
    return signal + rng.choice([0.3, 0.6]) * rng.normal(size=len(signal))


def _zero_heavy(rng: Generator, signal: np.ndarray) -> np.ndarray:
    latent = _number(rng, signal)
    return np.where(latent > np.quantile(latent, 0.75), np.exp(latent), 0.0)


TARGETS: dict[str, Callable[[Generator, np.ndarray], np.ndarray]] = {
    "number": _number,
    "count": lambda rng, signal: rng.poisson(np.exp(1 + 0.8 * np.minimum(signal, 5))).astype(float),
    "zero-heavy": _zero_heavy,
    "heavy-tailed": lambda rng, signal: signal + 0.3 * rng.standard_t(2, len(signal)),
    "skewed": lambda rng, signal: np.exp(_number(rng, signal)),
    "class": partial(_events, share=0.5),
    "rare-class": partial(_events, share=0.08),
    "weighted": _number,
    "gaps": _number,
}


@cache
def _numbers_of(path: Path) -> np.ndarray:
    """Columns × rows: the numeric inputs, in the rows that have them all."""
    table = pl.read_csv(path, infer_schema_length=None, null_values=["NA", "?", ""])[:, :-1].select(
        pl.selectors.numeric()
    )
    whole = [column.name for column in table if column.null_count() < 0.1 * len(table) and column.n_unique() > 1]
    return table.select(whole).drop_nulls().to_numpy().astype(float).T


def _are_found(y: np.ndarray, terms: list[tuple[set[int], np.ndarray]], rows: np.ndarray, width: int) -> bool:
    """Whether least squares on the target's ranks needs each owner's terms, by an F test at 0.01 over all inputs."""
    ranks = stats.rankdata(y[rows])

    def misfit(dropped: int | None) -> tuple[float, int]:
        design = np.column_stack([np.ones(len(y)), *(term for owners, term in terms if dropped not in owners)])[rows]
        slopes, _, rank, _ = np.linalg.lstsq(design, ranks)
        return np.sum((ranks - design @ slopes) ** 2), len(ranks) - rank

    least, freedom = misfit(None)
    return all(
        stats.f.sf((squares - least) / max(more - freedom, 1) / (least / freedom), more - freedom, freedom)
        < 0.01 / width
        for squares, more in map(misfit, set().union(*(owners for owners, _ in terms)))
    )


def _surface(z: np.ndarray) -> list[tuple[set[int], np.ndarray]]:
    """What a test that knows the drivers, but not how they act, would fit: a quartic in each, and their products."""
    curves = [({at}, column**power) for at, column in enumerate(z) for power in range(1, 5)]
    return [*curves, *(({one, two}, z[one] * z[two]) for one, two in combinations(range(len(z)), 2))]


def planted(folder: Path, kind: str, rng: Generator) -> Case:
    """Three or four columns drive the target, each by a curve or two of them by their product."""
    x = _numbers_of(folder / f"{rng.choice(TABLES)}.csv")
    x = x[rng.permutation(len(x))[:MOST_COLUMNS]][:, rng.permutation(x.shape[1])[: rng.choice([200, 500, 1000])]]
    x = x[np.ptp(x, axis=1) > 0]
    rows = x.shape[1]
    drivers = rng.choice([at for at, column in enumerate(x) if len(set(column)) >= 10], rng.integers(3, 5), False)
    z = np.clip(stats.zscore(x[drivers], axis=1), -3, 3)
    terms = [CURVES[rng.integers(len(CURVES))](column) for column in z]
    if rng.random() < 0.5:
        terms = [z[0] * z[1], *terms[2:]]
    signal = stats.zscore(sum(rng.choice([-1, 1]) * rng.uniform(0.6, 1) * stats.zscore(term) for term in terms))
    y = TARGETS[kind](rng, signal)
    gaps = rng.random(x.shape) < (0.15 if kind == "gaps" else 0)
    columns = {f"x{at + 1}": column for at, column in enumerate(np.where(gaps, np.nan, x))}
    made = Case({**columns, "y": y}, [{f"x{at + 1}"} for at in drivers])
    whole = ~gaps[drivers].any(axis=0)
    made.is_findable = _are_found(y, _surface(z), whole, len(x))
    made.has_clear_terms = _are_found(y, [({at}, term) for at, term in enumerate(terms)], whole, len(x))
    if kind == "weighted":
        made.columns["w"], made.settings["weights"] = rng.lognormal(0, 0.5, rows), "w"
    return made


def scenarios(folder: Path) -> dict[str, Scenario]:
    return {f"planted-{kind}": partial(planted, folder, kind) for kind in TARGETS}
