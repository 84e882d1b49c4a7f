"""Tables drawn from known laws, as people would measure them."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from symbolic_problems import Problem

from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.syntax.parser import parse

TEXTBOOK = Path(__file__).with_name("textbook_laws.csv")
FRESH_ROWS = 1000
# What a slipped cell is multiplied by.
SLIPS = (0.01, 0.1, 10, 100)
# The nine tables of Cranmer (2023), each with its law. The constants are only starting values.
EMPIRICAL = {
    "hubble": "480*D",
    "kepler": "365*a**1.5",
    "newton": "6.67e-11*m1*m2/r**2",
    "planck": "log(1.47e-50*nu**3/(exp(4.8e-11*nu/T) - 1))",
    "leavitt": "15.6 - 0.87*log(P)",
    "schechter": "0.1*exp(-4e-9*L)/L**1.2",
    "bode": "0.4 + 0.3*exp(0.693*n)",
    "ideal_gas": "8.314*n*T/V",
    "rydberg": "9.1e-8/(1/n_1**2 - 1/n_2**2)",
}


class Measurement(NamedTuple):
    rows: int
    # As a share of each value or, if `constant`, of the median value.
    noise: float = 0.0
    constant: bool = False
    # The share of the target's cells that have slipped, rounded up.
    wild: float = 0.0
    idle: int = 0


def drawn(path: Path, how: Measurement, draw: int, half: str | None = None) -> Iterator[Problem]:
    """Each law of a file with columns `name, formula, ranges`, and clean fresh rows to test on."""
    with path.open() as file:
        laws = list(csv.DictReader(file))
    for index, law in enumerate(laws):
        if half and law.get("half", half) != half:
            continue
        random, tree = np.random.default_rng([draw, index, how.rows]), parse(law["formula"])
        ranges = [part.split(":") for part in law["ranges"].split()]
        ranges += [[f"idle{number + 1}", "1", "10"] for number in range(how.idle)]
        names, count = [name for name, *_ in ranges], how.rows + FRESH_ROWS
        whole = Dataset.of(np.column_stack([_column(random, 50 * count, *rest) for _, *rest in ranges]), [], names)
        y = evaluate(tree, whole.x, whole.inputs)
        # As SRSD does, which keeps values in single precision.
        kept = np.flatnonzero((np.abs(y) >= 1.2e-38) & (np.abs(y) <= 3.4e38))[:count]
        train, test = np.split(kept if len(kept) == count else np.flatnonzero(np.isfinite(y))[:count], [how.rows])
        sizes = np.median(np.abs(y[train])) if how.constant else y[train]
        measured = y[train] + how.noise * sizes * random.normal(size=how.rows)
        slipped = random.permutation(how.rows)[: int(np.ceil(how.wild * how.rows))]
        measured[slipped] *= random.choice(SLIPS, len(slipped))
        tables = Dataset.of(whole.x[train], measured, names), Dataset.of(whole.x[test], y[test], names)
        yield Problem(law["name"], draw, *tables, tree)


def _column(random: np.random.Generator, count: int, low: str, high: str, *manners: str) -> np.ndarray:
    ends = np.array([float(low), float(high)])
    values = np.exp(random.uniform(*np.log(ends), count)) if "log" in manners else random.uniform(*ends, count)
    if "int" in manners:
        values = random.integers(ends[0], ends[1] + 1, count)
    return values * random.choice([-1.0, 1.0], count) if "signed" in manners else values


def empirical(folder: Path, seed: int) -> Iterator[Problem]:
    """There are no fresh rows, so the test rows are the table's own with the law's values."""
    for name, law in EMPIRICAL.items():
        header, *rows = csv.reader((folder / "empirical" / f"{name}.csv").read_text().splitlines())
        table, tree = np.array(rows, dtype=float), parse(law)
        train = Dataset.of(table[:, :-1], table[:, -1], header[:-1])
        yield Problem(name, seed, train, Dataset.of(train.x, evaluate(tree, train.x, train.inputs), train.names), tree)
