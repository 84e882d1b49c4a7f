"""Whether `optimize`, `suggest` and `check` decide well, on processes whose truth is known.

    python benchmarks/decisions.py --data DATA [--first 1000] [published optima rounds settling checks time]

Runs use `--methods verdict`, whose model is the one that these commands ask. Each part takes a few CPU minutes at most.
The peer of `optimize` is a full quadratic by least squares, and that of `suggest` is runs drawn at random.
"""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import tempfile
import time
import warnings
from dataclasses import dataclass
from itertools import combinations_with_replacement
from pathlib import Path

import numpy as np
import polars as pl
from app import terminal
from logs import NEXT_ROWS, plant_log
from scipy.special import expit

import varimp_tui as varimp
from varimp_tui.core.arrays import Array

# Each has its best at `top`, or at an end.
CURVES = (
    lambda u, top: -4 * (u - top) ** 2,
    lambda u, top: np.exp(-(((u - top) / 0.3) ** 2)),
    lambda u, top: u if top > 0.5 else -u,
    lambda u, top: u / (u + 0.3 * top),
)
SEARCHED_POINTS = 200_000


def analyzed(table, target="y"):
    return varimp.analyze(table, target, methods="verdict", workers=1, progress=False)


@dataclass
class Process:
    """Settings from 0 to 1 are shown in units of their own. The last `idle` do nothing."""

    random: np.random.Generator
    active: int
    idle: int

    def __post_init__(self) -> None:
        random, self.width = self.random, self.active + self.idle
        self.curves = [CURVES[at] for at in random.choice(len(CURVES), self.active, p=[0.4, 0.3, 0.15, 0.15])]
        self.tops, self.sizes = random.uniform(0.15, 0.85, self.active), random.uniform(0.6, 1.4, self.active)
        self.twist = random.choice([0, 1]) * random.normal()
        self.lows, self.spans = random.uniform(1, 100, self.width).round(), 10 ** random.uniform(0, 2, self.width)
        self.names = [f"x{at + 1}" for at in range(self.width)]
        self.noise = random.uniform(0.1, 0.3) * self.truth(random.random((2000, self.width))).std()

    def truth(self, u: Array) -> Array:
        parts = zip(self.sizes, self.curves, u.T, self.tops, strict=False)
        alone = sum(size * curve(line, top) for size, curve, line, top in parts)
        return 50 + 10 * (alone + self.twist * (u[:, 0] - 0.5) * (u[:, 1] - 0.5))

    def table(self, u: Array) -> pl.DataFrame:
        y = self.truth(u) + self.noise * self.random.normal(size=len(u))
        return pl.DataFrame((self.lows + self.spans * u).round(3), self.names, orient="row").with_columns(y=y.round(3))

    def uniform(self, rows: int) -> Array:
        return self.random.random((rows, self.width))

    def settings(self, named) -> Array:
        return (np.column_stack([named[name] for name in self.names]) - self.lows) / self.spans


def quadratic(u: Array) -> Array:
    return np.column_stack([a * b for a, b in combinations_with_replacement([np.ones(len(u)), *u.T], 2)])


def optimum(seed: int) -> tuple[bool, bool, bool]:
    """Whether ours is near the best and its interval covers the truth; and whether the peer's is near.

    Odd seeds have a budget on two settings, which costs the best settings some of their value.
    """
    random = np.random.default_rng([seed, 1])
    process = Process(random, int(random.integers(2, 5)), int(random.integers(4)))
    u, points = process.uniform(round(60 * 10 ** random.random())), process.uniform(SEARCHED_POINTS)
    table, conditions = process.table(u), []
    if seed % 2:
        budget = max(0.7 * points[process.truth(points).argmax(), :2].sum(), 0.4)
        points = points[points[:, :2].sum(axis=1) <= budget]
        shares = (f"({process.names[at]} - {process.lows[at]})/{process.spans[at]}" for at in (0, 1))
        conditions = [f"{' + '.join(shares)} <= {budget}"]
    found = analyzed(table).optimize(maximize="y", subject_to=conditions)
    chosen, truths = process.settings(found.at), process.truth(points)
    truth, least = process.truth(chosen)[0], truths.max() - 0.05 * np.ptp(table["y"].to_numpy())
    is_allowed = not conditions or chosen[0, :2].sum() <= budget + 1e-9
    by_peer = truths[(quadratic(points) @ np.linalg.lstsq(quadratic(u), table["y"].to_numpy())[0]).argmax()]
    return truth >= least and is_allowed, found.lower <= truth <= found.upper, by_peer >= least


def rounds_toward_a_goal(seed: int) -> bool:
    """Whether the best of twelve suggested runs is truly better than the best of twelve random ones."""
    random = np.random.default_rng([seed, 2])
    process = Process(random, int(random.integers(2, 4)), int(random.integers(2)))
    table = process.table(process.uniform(12))
    for _ in range(3):
        table = pl.concat([table, process.table(process.settings(analyzed(table).suggest(4, maximize="y")))])
    return process.truth(process.settings(table[12:])).max() > process.truth(process.uniform(12)).max()


def rounds_to_settle(seed: int) -> tuple[int, int]:
    """After twelve suggested runs, and twelve random ones: the inputs that have their true role, with no twin.

    Of six inputs two or three act. In odd seeds, an idle one followed one of those in the first twelve runs.
    """
    random = np.random.default_rng([seed, 3])
    process = Process(random, active := int(random.integers(2, 4)), 6 - active)
    u = process.uniform(12)
    u[:, -1] = np.clip(u[:, 0] + 0.02 * random.normal(size=12), 0, 1) if seed % 2 else u[:, -1]
    table = first = process.table(u)
    for _ in range(3):
        table = pl.concat([table, process.table(process.settings(analyzed(table).suggest(4)))])

    def settled(rows: pl.DataFrame) -> int:
        judged = [*map(analyzed(rows).report.verdict.get, process.names)]
        right = [["driver"]] * active + [["noise", "stand-in"]] * process.idle
        return sum(one.role in roles and not one.interchangeable for one, roles in zip(judged, right, strict=True))

    return settled(table), settled(pl.concat([first, process.table(process.uniform(12))]))


def checked(seed: int, kind: str) -> tuple[bool, bool, bool]:
    """On 100 new rows: an alarm, an input said to have shifted, and an alarm once the target is one deviation up."""
    random = np.random.default_rng([seed, 4])
    if kind == "logs":
        table = plant_log(seed, 800, 6)[0][: 100 - NEXT_ROWS]
    else:
        process = Process(random, int(random.integers(2, 5)), 3)
        table = process.table(u := process.uniform(100 + round(50 * 10 ** random.random())))
        level = (process.truth(u) - process.truth(u).mean()) / process.truth(u).std()
        targets = {
            "numbers": table["y"],
            "heavy tails": level + 0.3 * random.standard_t(3, len(u)),
            "classes": np.where(random.random(len(u)) < expit(3 * level), "yes", "no"),
        }
        table = table.with_columns(y=targets[kind])
    result, new = analyzed(table[:-100]), table[-100:]
    if not result.drivers:
        return False, False, np.nan
    found = result.check(new)
    if kind == "classes":
        return not found.holds, bool(found.shifted), np.nan
    shifted = new.with_columns(pl.col("y") + result.report.conclusion.by_drivers.rmse)
    return not found.holds, bool(found.shifted), not result.check(shifted).holds


def published(data: Path, seeds: range) -> None:
    truth = json.loads((data / "published/doe/truth.json").read_text())["chemreact"]
    found = analyzed(data / "published/doe/chemreact.csv", truth["target"]).optimize(maximize=truth["target"])
    print(f"chemreact: {found.at}; published {truth['optimum']['at']}")
    table = pl.read_csv(data / "real/concrete.csv", infer_schema_length=None)
    found = analyzed(table, "strength").optimize(minimize="cement", subject_to="strength >= 40 and age == 28")
    masses, mass = table[:, :7].sum_horizontal(), sum(found.at[name] for name in table.columns[:7])
    print(f"concrete: {found.at}, {found.prediction:.1f} MPa")
    print(f"Its mass is {mass:.0f}; the table's are {masses.min():.0f} to {masses.max():.0f}")


def optima(data: Path, seeds: range) -> None:
    found = np.array([optimum(seed) for seed in seeds])
    for title, rows in ("No condition", found[seeds[0] % 2 :: 2]), ("A budget", found[1 - seeds[0] % 2 :: 2]):
        near, covered, by_peer = rows.sum(axis=0)
        print(f"{title}: of {len(rows)}, {near} are near the best (a quadratic: {by_peer}), and {covered} covered")


def rounds(data: Path, seeds: range) -> None:
    print(f"Suggested runs end nearer than random ones in {sum(map(rounds_toward_a_goal, seeds))} of {len(seeds)}")


def settling(data: Path, seeds: range) -> None:
    ours, by_chance = np.transpose([rounds_to_settle(seed) for seed in seeds])
    print(f"Of six inputs, suggested runs settle {ours.mean():.2f} and random ones {by_chance.mean():.2f}")
    print(f"More in {np.sum(ours > by_chance)} of {len(seeds)} trials, and fewer in {np.sum(ours < by_chance)}")


def checks(data: Path, seeds: range) -> None:
    print("| Process | False alarms | An input said to have shifted | Shifts seen |\n|---|--:|--:|--:|")
    for kind in "numbers", "heavy tails", "classes", "logs":
        shares = np.nanmean(np.array([checked(seed, kind) for seed in seeds], float), axis=0)
        print(f"| {kind} | {' | '.join(f'{share:.0%}' for share in shares)} |", flush=True)


def timed(data: Path, seeds: range) -> None:
    table = data / "real/concrete.csv"
    goal = ["--minimize", "cement", "--subject-to", "strength >= 40 and age == 28"]
    with tempfile.TemporaryDirectory() as folder:
        run = str(varimp.analyze(table, "strength", progress=False).save(Path(folder, "run")))
        commands = (
            ["optimize", *goal],
            ["suggest"],
            ["suggest", *goal],
            ["check", table],
            ["why", "water"],
            ["compare", run],
        )
        for name, *rest in commands:
            seconds = []
            for _ in range(5):
                began = time.perf_counter()
                subprocess.run(["varimp", name, run, *rest], check=True, capture_output=True)
                seconds.append(time.perf_counter() - began)
            print(f"{name}{' toward a goal' * (rest == goal)}: {statistics.median(seconds):.2f} s")
        with terminal(["varimp", run], (80, 24)) as screen:
            screen.arrival_of("[Answer]", 20)
            screen.answer_time("b", "90% interval")
            waits = []
            for key in "llllllhhhhhh" * 2:
                began = time.perf_counter()
                screen.child.send(key)
                waits.append(1000 * (screen.listen(0.4)[-1][0] - began))
        print(f"A key in the profiler: {statistics.median(waits):.0f} ms, and {max(waits):.0f} at most")


def main() -> None:
    parts = {each.__name__: each for each in (published, optima, rounds, settling, checks)} | {"time": timed}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--first", type=int, default=1000, help="the methods were developed on draws below 1000")
    parser.add_argument("--draws", type=int, default=100)
    parser.add_argument("parts", nargs="*", default=list(parts))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in arguments.parts:
        parts[name](arguments.data, range(arguments.first, arguments.first + arguments.draws))


if __name__ == "__main__":
    main()
