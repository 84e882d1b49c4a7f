"""The verdict on real tables: does the seed change it, and do its drivers predict as well as all inputs?

    python benchmarks/verdict_real.py --data DATA

Takes about four CPU minutes a seed. "Agree" counts the most seeds that name the same drivers as one of them, twins
aside. The last three columns are of the first seed, from the out-of-bag rows of a default forest of 200 trees.
"""

import argparse
from collections import Counter
from pathlib import Path

from verdict import default_run

from varimp_tui.core.results.base import Accuracy
from varimp_tui.core.results.report import Findings
from varimp_tui.core.scoring import accuracy_of
from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.prepare.training_rows import load
from varimp_tui.forest.fit import fit_forest


def refit(data: Dataset, names: list[str]) -> Accuracy:
    columns = [data.names.index(name) for name in names]
    return accuracy_of(data.y, fit_forest(data, make_settings(seed=2011), trees=200, columns=columns).held_out)


def agree(one: Findings, other: Findings) -> bool:
    def covers(first: Findings, second: Findings) -> bool:
        named = {name for driver in first.drivers for name in (driver, *first.verdict[driver].interchangeable)}
        return all(named & {driver, *second.verdict[driver].interchangeable} for driver in second.drivers)

    return covers(one, other) and covers(other, one)


def row(path: Path, seeds: int) -> str:
    with path.open() as file:
        target = "life_satisfaction" if path.stem == "hdr2014" else file.readline().strip().split(",")[-1]
    data = load(str(path), make_settings(target=target)).data
    found = [default_run(data, make_settings(target=target, seed=seed + 1)).findings for seed in range(seeds)]
    outcomes = ", ".join(f"{name} {times}" for name, times in Counter(one.outcome for one in found).most_common())
    five = next((subset.inputs for subset in found[0].subsets if len(subset.inputs) == 5), None)
    cells = [
        path.stem,
        outcomes,
        f"{', '.join(str(len(one.drivers)) for one in found)} of {len(data.inputs)}",
        str(max(sum(agree(one, other) for other in found) for one in found)),
        f"{refit(data, data.names).r2:.3f}",
        f"{refit(data, found[0].drivers).r2:.3f}" if found[0].drivers else "",
        f"{refit(data, five).rmse:.4g}" if five else "",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder with case/ and real/")
    parser.add_argument("--only", nargs="+", metavar="TABLE", help="file names without .csv")
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    print("| Table | Outcomes | Drivers | Agree | R², all | R², drivers | RMSE, best five |")
    print("|---|---|---:|---:|---:|---:|---:|")
    cases = [options.data / "case" / name for name in ("tower.csv", "hdr2014.csv")]
    for path in [*cases, *sorted((options.data / "real").glob("*.csv"))]:
        if not options.only or path.stem in options.only:
            print(row(path, options.seeds), flush=True)


if __name__ == "__main__":
    main()
