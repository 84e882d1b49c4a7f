"""How the forest scales: with a second worker, with the number of rows, and to a million rows in memory.

    python benchmarks/forest_scaling.py [--only workers|rows|million]

`workers` and `rows` take half a minute each, and `million` two minutes. `workers` needs two idle cores.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import polars as pl
import psutil
from forest import friedman

from varimp_tui.core.settings.all import make_settings
from varimp_tui.core.settings.forest import ForestSettings
from varimp_tui.core.work import SerialWork
from varimp_tui.forest.stage import run as run_forest
from varimp_tui.forest.stage import warm_up


def write_table(rows: int, inputs: int, folder: Path) -> Path:
    data, path = friedman(rows, inputs), folder / "table.parquet"
    pl.DataFrame({**dict(zip(data.names, data.x.T, strict=True)), "y": data.y}).write_parquet(path)
    return path


def run_command(table: Path, trees: int, workers: int) -> dict:
    """Run `varimp run`. Memory is the peak over all its processes, with a shared page counted once."""
    runs = Path(tempfile.mkdtemp(dir=table.parent))
    flags = f"--target y --methods forest --trees {trees} --workers {workers} --json".split()
    command = [sys.executable, "-m", "varimp_tui", "run", str(table), *flags]
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen(
            command, stdout=output, stderr=subprocess.DEVNULL, env={**os.environ, "VARIMP_RUNS": str(runs)}
        )
        start, peak = time.perf_counter(), 0
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(
                    peak, sum(each.memory_full_info().pss for each in [process, *process.children(recursive=True)])
                )
            time.sleep(0.5)
        output.seek(0)
        report = json.load(output)
    if report.get("status") != "finished":
        sys.exit(f"The run did not finish: {report.get('error')}")
    stored = sum(path.stat().st_size for path in runs.rglob("*") if path.is_file())
    return {
        "forest": report["seconds"]["forest"],
        "whole": time.perf_counter() - start,
        "memory": peak,
        "stored": stored,
    }


def workers(folder: Path) -> None:
    table = write_table(20_000, 24, folder)
    one, two = (run_command(table, 1000, count)["forest"] for count in (1, 2))
    print("| Table | Trees | One worker, s | Two workers, s | Ratio |\n" + "|---" * 5 + "|")
    print(f"| 20,000 × 24 | 1000 | {one:.1f} | {two:.1f} | {one / two:.2f} |\n")


def rows(_: Path) -> None:
    print("| Rows × 50 | CPU s a tree | ns for each n log₂ n |\n" + "|---" * 3 + "|")
    for count in (1000, 10_000, 100_000, 1_000_000):
        data, trees = friedman(count, 50), max(3, 1_000_000 // count)
        # The first run sorts the columns, which a forest does only once.
        run_forest(data, ForestSettings(trees=1, conditional=False), SerialWork(data))
        start = time.process_time()
        run_forest(data, ForestSettings(trees=trees, conditional=False), SerialWork(data))
        seconds = (time.process_time() - start) / trees
        print(f"| {count:,} | {seconds:.4f} | {1e9 * seconds / (count * math.log2(count)):.0f} |")
    print()


def million(folder: Path) -> None:
    found = run_command(write_table(1_000_000, 50, folder), trees=50, workers=2)
    print("| Table | Trees | Forest, s | Whole command, s | Peak memory, GB | Run folder, MB |\n" + "|---" * 6 + "|")
    times = f"{found['forest']:.0f} | {found['whole']:.0f}"
    print(f"| 1,000,000 × 50 | 50 | {times} | {found['memory'] / 1e9:.2f} | {found['stored'] / 1e6:.0f} |\n")


PARTS = {"workers": workers, "rows": rows, "million": million}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", choices=PARTS)
    only = parser.parse_args().only
    warm_up(make_settings())
    for part in [PARTS[only]] if only else PARTS.values():
        with tempfile.TemporaryDirectory() as folder:
            part(Path(folder))


if __name__ == "__main__":
    main()
