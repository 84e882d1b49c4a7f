"""The problems of the symbolic benchmark. Both sides get the same draws and splits."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.tree import Expression

TABLES = ("case/tower", "real/concrete", "real/airfoil", "real/yacht", "real/california_housing")
SEED = 2011


class Problem(NamedTuple):
    name: str
    # The split, draw or seed.
    number: int
    train: Dataset
    test: Dataset
    law: Expression | None = None


def feynman(folder: Path, noise: float = 0.0, idle: int = 0) -> Iterator[Problem]:
    """1000 rows to learn from, with noise as a share of the target's deviation, and 1000 clean rows to test on."""
    with (folder / "feynman.csv").open() as file:
        laws = list(csv.DictReader(file))
    for index, law in enumerate(laws):
        random = np.random.default_rng([SEED, index])
        ranges = [part.split(":") for part in law["ranges"].split()]
        columns = {name: random.uniform(float(low), float(high), 2000) for name, low, high in ranges}
        columns |= {f"idle{number}": random.uniform(1, 5, 2000) for number in range(idle)}
        whole = Dataset.of(np.column_stack(list(columns.values())), np.zeros(2000), list(columns))
        tree = parse(law["formula"], columns)
        y = evaluate(tree, whole.x, whole.inputs)
        noisy = y[:1000] + noise * y[:1000].std() * random.normal(size=1000)
        train, test = Dataset.of(whole.x[:1000], noisy, whole.names), Dataset.of(whole.x[1000:], y[1000:], whole.names)
        yield Problem(law["name"], index, train, test, tree)


def tables(folder: Path) -> Iterator[Problem]:
    """Three random splits of each table, with a tenth of the rows to test on."""
    for name in TABLES:
        table = np.genfromtxt(folder / f"{name}.csv", delimiter=",", skip_header=1)
        table = table[np.isfinite(table).all(axis=1)]
        for split in range(3):
            test, train = np.split(np.random.default_rng([SEED, split]).permutation(len(table)), [len(table) // 10])
            yield Problem(name, split, *(Dataset.of(table[rows, :-1], table[rows, -1]) for rows in (train, test)))


def newton() -> Iterator[Problem]:
    """The law of gravitation in 50 rows, among 50 idle columns."""
    names = ["m1", "m2", "r", *(f"x{number + 1}" for number in range(50))]
    law = parse("6.67428e-11*m1*m2/r**2")
    for draw in range(20):
        x = np.random.default_rng([SEED, draw]).random((1050, 53))
        x[:, 2] += 1
        y = 6.67428e-11 * x[:, 0] * x[:, 1] / x[:, 2] ** 2
        yield Problem("newton", draw, Dataset.of(x[:50], y[:50], names), Dataset.of(x[50:], y[50:], names), law)


def gdp(folder: Path) -> Iterator[Problem]:
    """GDP per capita among the development indicators, prepared as in the thesis's §6.1, under ten seeds."""
    from varimp_tui.data.prepare.training_rows import load

    settings = make_settings(
        target="gdp_per_capita",
        exclude=("gni_per_capita*", "antenatal_coverage", "country"),
        max_column_missing="50",
        max_row_missing="30",
        impute="group-mean",
        impute_by="hdi_group",
    )
    data = load(str(folder / "case" / "hdr2014.csv"), settings).data
    return (Problem("gdp_per_capita", seed, data, data) for seed in range(1, 11))
