"""How the forest scales: with a second worker, with the number of rows, and to a million rows in memory.

    python benchmarks/forest_scaling.py [--only workers|rows|million]

Each part takes about half a minute. `workers` needs two idle cores.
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
from statistics import median

import polars as pl
import psutil
from forest import friedman

from varimp_tui.core.settings.all import make_settings
from varimp_tui.core.settings.forest import ForestSettings
from varimp_tui.core.work import SerialWork
from varimp_tui.forest.stage import run as run_forest
from varimp_tui.forest.stage import warm_up


def write_table(rows: int, inputs: int, folder: Path) -> Path:
    data, path = friedman(rows, inputs), folder / f"{rows}x{inputs}.parquet"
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
            time.sleep(0.2)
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
    print("| Rows × 50 | CPU s for ten trees, with the sorting | Times the last |\n" + "|---" * 3 + "|")
    last = math.nan
    for count in (10_000, 100_000, 1_000_000):
        data, turns = friedman(count, 50), []
        for _ in range(3):
            fresh, start = data.take(), time.process_time()
            run_forest(fresh, ForestSettings(trees=10, conditional=False), SerialWork(fresh))
            turns.append(time.process_time() - start)
        print(f"| {count:,} | {median(turns):.3f} | {median(turns) / last:.1f} |")
        last = median(turns)
    print()


def million(folder: Path) -> None:
    idle = run_command(write_table(100, 50, folder), trees=20_000, workers=2)["memory"]
    found, size = run_command(write_table(1_000_000, 50, folder), trees=50, workers=2), 1_000_000 * 51 * 8
    print(f"1,000,000 × 50, 50 trees: the forest takes {found['forest']:.0f} s, and the command {found['whole']:.0f}.")
    print(f"Memory peaks at {found['memory'] / 1e9:.2f} GB, and at {idle / 1e9:.2f} on a table of 100 rows.")
    print(f"The difference is {(found['memory'] - idle) / size:.1f} times the table.")
    print(f"The run folder takes {found['stored'] / 1e6:.0f} MB.")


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
