"""Forest importances where inputs are correlated: the plain shuffle, a growing candidate set, the conditional
shuffle that `forest.conditional` uses, and the alternative to it, Sobol-MDA (Bénard, Da Veiga and Scornet, 2022).

    python benchmarks/forest_correlated.py

Takes about half a minute. Each figure is the mean over fresh draws of the table. A pair of a driver and a
non-driver is in order if the driver scores higher.
"""

import argparse
import time
from itertools import pairwise

import numba
import numpy as np

from varimp_tui.core.scoring import shares
from varimp_tui.core.settings.all import make_settings
from varimp_tui.core.settings.forest import ForestSettings
from varimp_tui.core.work import SerialWork
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.examples.catalog import BUILTINS, make
from varimp_tui.forest.plan import make_plan
from varimp_tui.forest.stage import run as run_forest
from varimp_tui.forest.stage import warm_up
from varimp_tui.forest.stream import tree_seeds

TREES = 250
SCENARIOS = ["linear-proxies", "linear-correlated", "newton-proxies", "curved-proxies", "summed-proxy"]


def scenario(name: str, seed: int) -> tuple[Dataset, np.ndarray]:
    """A table, and which of its inputs are drivers. The last two are not from the thesis."""
    if name in BUILTINS:
        columns = make(name, seed)
        y = columns.pop(BUILTINS[name].target)
        drivers = np.isin(list(columns), BUILTINS[name].drivers)
        return Dataset.of(np.column_stack(list(columns.values())), y), drivers
    random = np.random.default_rng(seed)
    x = random.uniform(-1, 1, (500, 10))
    y = 3 * x[:, 0] ** 2 + 2 * x[:, 1] + x[:, 2] + random.normal(0, 0.2, 500)
    if name == "curved-proxies":
        x[:, 3], x[:, 4] = x[:, 0] ** 2 + 0.3 * x[:, 3], np.tanh(2 * x[:, 1]) + 0.5 * x[:, 4]
    else:
        x[:, 3] = 2 * x[:, 1] + x[:, 2] + 0.7 * x[:, 3]
    return Dataset.of(x, y), np.arange(10) < 3


def ours(data: Dataset, measure: str, **settings) -> tuple[np.ndarray, float]:
    chosen = ForestSettings(trees=TREES, conditional=measure == "forest.conditional", **settings)
    found = run_forest(data, chosen, SerialWork(data)).findings
    return np.array([score.score for score in found.importance[measure].values()]), found.forest.r2


def sobol_mda(data: Dataset) -> tuple[np.ndarray, float]:
    """The rise in the forest's out-of-bag error when its trees are projected along one input."""
    plan = make_plan(data, ForestSettings())
    batch = plan.grow(tree_seeds((1, 0), range(TREES)))
    trees, inputs = batch.trees, len(data.inputs)
    marks = np.random.default_rng(0).integers(2**62, size=len(trees.column))
    totals = np.zeros((inputs + 1, data.rows))
    for (root, _), left_out in zip(pairwise(trees.roots), batch.left_out, strict=True):
        # The extra round projects along no input, which gives the forest itself.
        for ignored in range(inputs + 1):
            cells = _cells(trees.column, trees.right, trees.value, marks, root, data.x, ignored, batch.depth)
            totals[ignored] += _cell_means(cells, plan.target.y, left_out)
    errors = np.mean((totals / batch.left_out.sum(axis=0) - plan.target.y) ** 2, axis=1)
    return errors[:-1] - errors[-1], 1 - errors[-1] / plan.target.y.var()


@numba.njit
def _cells(column, right, value, marks, root, x, ignored, depth):
    """Depths × rows: a hash of the nodes that a row reaches when splits on `ignored` send it both ways."""
    cells = np.zeros((depth + 2, len(x)), np.int64)
    pending = np.empty((depth + 2, 2), np.int64)
    for row in range(len(x)):
        pending[0, 0], pending[0, 1], count = root, 0, 1
        while count:
            count -= 1
            node, level = pending[count, 0], pending[count, 1]
            cells[level, row] += marks[node]
            for side in range(2 if column[node] >= 0 else 0):
                if column[node] == ignored or side == (x[row, column[node]] >= value[node]):
                    pending[count, 0], pending[count, 1] = right[node] if side else node + 1, level + 1
                    count += 1
        for level in range(1, len(cells)):
            cells[level, row] += cells[level - 1, row]
    return cells


@numba.njit
def _cell_means(cells, y, left_out):
    """For each row out of the bag, the mean of the bag's rows in the deepest cell that has any."""
    means = np.zeros(len(y))
    for level in cells:
        order, start = np.argsort(level), 0
        while start < len(y):
            end, total, count = start, 0.0, 0
            while end < len(y) and level[order[end]] == level[order[start]]:
                total += y[order[end]] * (not left_out[order[end]])
                count += not left_out[order[end]]
                end += 1
            for place in range(start, end if count else start):
                means[order[place]] = total / count
            start = end
    return means * left_out


METHODS = {
    "shuffle": lambda data: ours(data, "forest.shuffle"),
    "shuffle, growing candidates": lambda data: ours(data, "forest.shuffle", grow_candidates=True),
    "conditional shuffle": lambda data: ours(data, "forest.conditional"),
    "Sobol-MDA": sobol_mda,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scenarios", nargs="+", choices=SCENARIOS, default=SCENARIOS)
    parser.add_argument("--draws", type=int, default=4)
    options = parser.parse_args()
    warm_up(make_settings())
    sobol_mda(Dataset.of(np.eye(9), np.arange(9)))

    print("| Scenario | Measure | Non-drivers' share, % | Pairs in order, % | Largest share, % | R² | CPU s |")
    print("|---" * 7 + "|")
    for name in options.scenarios:
        for method, measure in METHODS.items():
            figures = []
            for seed in range(options.draws):
                data, drivers = scenario(name, seed)
                start = time.process_time()
                scores, r2 = measure(data)
                pairs = 100 * np.mean(scores[drivers, None] > scores[~drivers])
                figures.append(
                    (shares(scores)[~drivers].sum(), pairs, shares(scores).max(), r2, time.process_time() - start)
                )
            print(
                "| {} | {} | {:.1f} | {:.0f} | {:.0f} | {:.3f} | {:.2f} |".format(
                    name, method, *np.mean(figures, axis=0)
                )
            )


if __name__ == "__main__":
    main()
