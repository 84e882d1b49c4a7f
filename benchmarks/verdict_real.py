"""The verdict on real tables: does a forest on the drivers alone predict as well as a forest on all inputs?

    python benchmarks/verdict_real.py --data ../shared/data

Takes about four CPU minutes, or one with `--alone`. R² and RMSE are out of bag, from a default forest of 200 trees
with another seed than the run's. A table passes if the drivers come within 0.03 or the outcome is `diffuse`.
"""

import argparse
from pathlib import Path

from verdict import default_run

from varimp_tui.core.results.base import Accuracy
from varimp_tui.core.scoring import accuracy_of
from varimp_tui.core.settings.all import make_settings
from varimp_tui.core.work import SerialWork
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.prepare.training_rows import load
from varimp_tui.forest.fit import fit_forest
from varimp_tui.verdict.stage import run as run_verdict


def refit(data: Dataset, names: list[str]) -> Accuracy:
    columns = [data.names.index(name) for name in names]
    return accuracy_of(data.y, fit_forest(data, make_settings(seed=2011), trees=200, columns=columns).held_out)


def row(path: Path, alone: bool) -> str:
    with path.open() as file:
        settings = make_settings(target=file.readline().strip().split(",")[-1])
    data = load(str(path), settings).data
    found = run_verdict(data, settings, SerialWork(data), None, None).findings if alone else default_run(data, settings)
    with_all = refit(data, data.names).r2
    with_drivers = refit(data, found.drivers).r2 if found.drivers else 0.0
    passes = found.outcome == "diffuse" or (found.outcome == "drivers" and with_all - with_drivers <= 0.03)
    five = next((subset.inputs for subset in found.subsets if len(subset.inputs) == 5), None)
    cells = [path.stem, found.outcome, f"{len(found.drivers)} of {len(data.inputs)}", f"{with_all:.3f}"]
    cells += [f"{with_drivers:.3f}", "yes" if passes else "NO", f"{refit(data, five).rmse:.4g}" if five else ""]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder with case/tower.csv and real/")
    parser.add_argument("--only", nargs="+", metavar="TABLE", help="file names without .csv")
    parser.add_argument("--alone", action="store_true", help="the verdict without the two engines")
    options = parser.parse_args()
    print("| Table | Outcome | Drivers | R², all | R², drivers | Passes | RMSE, best five |")
    print("|---|---|---:|---:|---:|---|---:|")
    for path in [options.data / "case" / "tower.csv", *sorted((options.data / "real").glob("*.csv"))]:
        if not options.only or path.stem in options.only:
            print(row(path, options.alone), flush=True)


if __name__ == "__main__":
    main()
