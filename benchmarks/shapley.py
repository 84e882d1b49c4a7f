"""CPU seconds for the exact Shapley values of a forest, beside the `shap` package on a forest of the same size.

    python benchmarks/shapley.py

Needs the package `shap`. Its forest is scikit-learn's, with the same bags, candidates and leaf size, and the ratio is
corrected for the difference in the number of nodes. Both times include preparing the explainer. Takes a minute.
"""

import time

import numpy as np
import shap
from sklearn.ensemble import RandomForestRegressor

from varimp_tui.core.settings.forest import ForestSettings
from varimp_tui.data.dataset import Dataset
from varimp_tui.forest.contributions import Explainer
from varimp_tui.forest.fit import fit_forest

# Rows, inputs, trees, and rows explained.
CASES = ((500, 10, 1000, 200), (5000, 25, 100, 200), (50_000, 10, 20, 100), (200, 2000, 300, 200), (5000, 25, 100, 1))


def row(rows: int, inputs: int, trees: int, explained: int) -> str:
    random = np.random.default_rng(0)
    x = random.random((rows, inputs))
    y = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + random.normal(size=rows)
    data = Dataset.of(x, y)
    ours = fit_forest(data, ForestSettings(replace=True, in_bag=1), trees=trees).forest
    theirs = RandomForestRegressor(trees, max_features=1 / 3, min_samples_split=4, random_state=0).fit(x, y)
    nodes = len(ours.trees.column), sum(tree.tree_.node_count for tree in theirs.estimators_)
    seconds = []
    for explain in (
        lambda: Explainer(ours, data).contributions(x[:explained]),
        lambda: shap.TreeExplainer(theirs).shap_values(x[:explained], check_additivity=False),
    ):
        began = time.process_time()
        explain()
        seconds.append(time.process_time() - began)
    ratio = seconds[1] / nodes[1] / (seconds[0] / nodes[0])
    sizes = f"{rows:,} × {inputs:,} | {trees} | {nodes[0]:,}; {nodes[1]:,} | {explained}"
    return f"| {sizes} | {seconds[0]:.2f} | {seconds[1]:.2f} | {ratio:.1f} |"


def main() -> None:
    row(50, 5, 2, 2)
    print(
        f"| Table | Trees | Nodes: ours; shap's | Rows explained | varimp | shap | Times as fast |\n|---|{'--:|' * 6}"
    )
    for case in CASES:
        print(row(*case), flush=True)


if __name__ == "__main__":
    main()
