"""How fast and in how much memory a large CSV becomes a prepared dataset, beside a bare `polars.read_csv`.

    python benchmarks/reading.py [--rows 100000 1000000] [--columns 50] [--styles full short gaps] [--repeats 3]

Targets at 1,000,000 × 50: at most 3 times the time of Polars, a peak of at most 4 times the final array, and about
ten times the cost for ten times the rows. Each reading has a process of its own. Times leave out imports, and the
peak is the whole process's. It takes about two minutes, and 1 GB in the temporary folder.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from varimp_tui.core.settings.all import make_settings
from varimp_tui.data.prepare.training_rows import load

STYLES = {
    "full": "17 digits",
    "short": "4 decimals",
    "gaps": "4 decimals, 2% NA, a category",
    "european": "4 decimals, semicolons, decimal commas",
}


def write(path: Path, rows: int, columns: int, style: str) -> None:
    """In parts, since a child process starts with its parent's peak of memory."""
    rng = np.random.default_rng(0)
    names = [*(f"x{number}" for number in range(1, columns)), "y"]
    with path.open("wb") as file:
        for start in range(0, rows, 10_000):
            values = rng.normal(size=(min(10_000, rows - start), columns))
            if style == "gaps":
                values[rng.random(values.shape) < 0.02] = np.nan
            frame = pl.DataFrame(values, schema=names, orient="row").fill_nan(None)
            if style == "gaps":
                frame = frame.with_columns(x1=pl.Series(rng.choice(["north", "east", "south"], len(values))))
            frame.write_csv(
                file,
                include_header=start == 0,
                float_precision=None if style == "full" else 4,
                null_value="NA",
                **polars_dialect(style),
            )


def polars_dialect(style: str) -> dict:
    return {"separator": ";", "decimal_comma": True} if style == "european" else {}


def read_once(reader: str, path: str, style: str) -> None:
    """Polars is told the dialect; varimp has to find it."""
    settings = make_settings(target="y")
    wall, cpu = time.perf_counter(), time.process_time()
    if reader == "polars":
        pl.read_csv(path, null_values="NA" if style == "gaps" else None, **polars_dialect(style))
    else:
        load(path, settings)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(json.dumps([time.perf_counter() - wall, time.process_time() - cpu, peak]))


def measure(reader: str, path: Path, style: str, repeats: int) -> list[float]:
    """The median wall seconds, CPU seconds and peak bytes."""
    command = [sys.executable, __file__, "--once", reader, str(path), style]
    return np.median([json.loads(subprocess.check_output(command)) for _ in range(repeats)], axis=0).tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--columns", type=int, default=50)
    parser.add_argument("--styles", nargs="+", choices=STYLES, default=list(STYLES))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--data", help="Accepted like the other benchmarks; these tables are generated.")
    parser.add_argument("--once", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.once:
        read_once(*options.once)
        return
    print("| File | Rows | MB | Polars s | varimp s | Time ratio | CPU ratio | Peak MB | Peak / array |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for style in options.styles:
            for rows in options.rows:
                write(path, rows, options.columns, style)
                bare_wall, bare_cpu, _ = measure("polars", path, style, options.repeats)
                wall, cpu, peak = measure("varimp", path, style, options.repeats)
                print(
                    f"| {STYLES[style]} | {rows:,} | {path.stat().st_size / 1e6:.0f} | {bare_wall:.2f} | {wall:.2f} "
                    f"| {wall / bare_wall:.1f} | {cpu / bare_cpu:.1f} | {peak / 1e6:.0f} "
                    f"| {peak / (8 * rows * options.columns):.1f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
