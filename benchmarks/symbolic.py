"""The symbolic search beside Operon: one core, and the same time for both.

    python benchmarks/symbolic.py --data ../shared/data [--parts feynman,tables] [--sides varimp] [--results FOLDER]

Minutes for varimp, which stops once it has a law, and for Operon: feynman 2 and 17, noisy (1% noise) 16 and 17,
idle (10 added noise columns) 3 and 17, tables 3 and 3. newton (under 1), gdp (5) and memory (10) are varimp's alone.
With --results, each side's rows are kept as SIDE_PART.jsonl, and a side that is not run is read from there.
"""

import argparse
import json
import statistics
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import symbolic_problems as problems
from symbolic_problems import Problem
from threadpoolctl import threadpool_limits

from varimp_tui.core.arrays import Arrays
from varimp_tui.core.results.importance import ranking
from varimp_tui.core.settings.all import make_settings
from varimp_tui.core.work import SerialWork, Task
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.expression.refit import refit
from varimp_tui.symbolic.stage import run as run_symbolic
from varimp_tui.symbolic.stage import warm_up
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.tree import Expression, size, variables

Row = dict[str, Any]
SECONDS = {"feynman": 10, "noisy": 10, "idle": 10, "tables": 10, "newton": 5, "gdp": 30, "memory": 600}
WITH_PEER = ("feynman", "noisy", "idle", "tables")


class WatchedWork(SerialWork):
    """Notes the process's memory after each task."""

    def __init__(self, data: Dataset, clock: Callable[[], float]) -> None:
        super().__init__(data)
        self._clock, self._start = clock, clock()
        self.megabytes: list[float] = []

    def elapsed(self) -> float:
        return self._clock() - self._start

    def map(self, tasks: Iterable[Task]) -> Iterator[Arrays]:
        for result in super().map(tasks):
            self.megabytes.append(psutil.Process().memory_info().rss / 1e6)
            yield result


def error_of(tree: Expression, data: Dataset) -> float:
    """1 − R²; NaN if the formula is undefined on a row."""
    return float(np.mean((data.y - evaluate(tree, data.x, data.inputs)) ** 2) / data.y.var())


def problems_of(part: str, folder: Path) -> Iterable[Problem]:
    if part in ("feynman", "noisy", "idle"):
        return problems.feynman(folder, noise=0.01 * (part == "noisy"), idle=10 * (part == "idle"))
    if part == "memory":
        return [next(problems.tables(folder))]
    return problems.newton() if part == "newton" else problems.gdp(folder) if part == "gdp" else problems.tables(folder)


def run_varimp(problem: Problem, clock: Callable[[], float], **given: Any) -> Row:
    work = WatchedWork(problem.train, clock)
    findings = run_symbolic(problem.train, make_settings(seed=problem.number, **given), work).findings
    wall, report = work.elapsed(), findings.symbolic
    tree = parse(report.chosen.formula, problem.train.names)
    error = error_of(tree, problem.test)
    row = {
        "wall": wall,
        "formula": report.chosen.formula,
        "error": error,
        "rmse": (error * problem.test.y.var()) ** 0.5,
        "cascades": report.cascades,
        "evaluations": report.evaluations,
        "leaders": ranking(findings.importance["symbolic.fitness-front"])[:2],
        "megabytes": [round(work.megabytes[int(share * (len(work.megabytes) - 1))]) for share in (0.1, 0.5, 1)],
    }
    if problem.law:
        row |= {"short": size(tree) <= 2 * size(problem.law), "is_law": is_the_law(tree, problem)}
    return row


def is_the_law(tree: Expression, problem: Problem) -> bool:
    """Whether the formula, with constants refitted to clean rows, is the law to rounding, also beyond the ranges.

    An identity holds everywhere and an approximation does not. Unlike a symbolic comparison, this always ends.
    """
    test = problem.test
    tree = refit(tree, test).tree
    x = test.x * np.random.default_rng(0).uniform(0.5, 2.0, test.x.shape)
    ours, true = (evaluate(formula, x, test.inputs) for formula in (tree, problem.law))
    defined = np.isfinite(true)
    agrees = np.isclose(ours[defined], true[defined], rtol=1e-7, atol=0).mean() > 0.9
    return bool(agrees and error_of(tree, test) <= 1e-18 and set(variables(tree)) == set(variables(problem.law)))


def measure(side: str, part: str, options: argparse.Namespace, peer: list[Row]) -> Iterator[Row]:
    seconds = options.seconds or SECONDS[part]
    sizes = {(row["name"], row["split"]): size(parse(row["formula"])) for row in peer if part == "tables"}
    for problem in problems_of(part, options.data):
        if (options.only and problem.name not in options.only) or problem.number % options.every:
            continue
        if side == "operon":
            from symbolic_operon import run_operon

            row = run_operon(problem, seconds)
        else:
            clock = time.process_time if options.cpu_time else time.perf_counter
            limit = sizes.get((problem.name, problem.number), 50)
            row = run_varimp(problem, clock, time=seconds, max_size=limit, search=options.search)
        row = {"name": problem.name, "split": problem.number, **row}
        figure = f"{row['error']:.1e}" if problem.law else f"{row['rmse']:.4g}"
        print(side, part, problem.name, f"{row['wall']:.1f} s", figure, row.get("formula", ""), file=sys.stderr)
        yield row


def count(rows: list[Row], holds: Callable[[Row], bool]) -> str:
    return f"{sum(map(holds, rows))} of {len(rows)}" if rows else "-"


def median(rows: Iterable[Row], figure: Callable[[Row], float]) -> str:
    figures = list(map(figure, rows))
    return f"{statistics.median(figures):.4g}" if figures else "-"


def summary(part: str, ours: list[Row], peer: list[Row], folder: Path) -> Iterator[tuple[str, str, str]]:
    """What was measured, with varimp's figure and Operon's."""
    if part == "tables":
        rows = {problem.name: problem.train.rows for problem in problems.tables(folder)}
        for name in problems.TABLES:
            sides = [[row for row in side if row["name"] == name] for side in (ours, peer)]
            yield f"{name}: median test RMSE", *(median(side, lambda row: row["rmse"]) for side in sides)
            yield f"{name}: median nodes", *(median(side, lambda row: size(parse(row["formula"]))) for side in sides)

        def peer_speed(row: Row) -> float:
            """Operon counts passes, not nodes, so each is taken to be over a tree of the greatest length."""
            passes = row["stats"]["residual_evaluations"] + row["stats"]["jacobian_evaluations"]
            return passes * 30 * rows[row["name"]] / row["wall"] / 1e6

        speed = median(ours, lambda row: row["evaluations"] / row["wall"] / 1e6)
        yield "million node evaluations a second (Operon: at most)", speed, median(peer, peer_speed)
    elif part == "gdp":
        pair = {"gdp_billions", "population_millions"}
        yield "both are in the formula", count(ours, lambda row: pair <= set(variables(parse(row["formula"])))), "-"
        yield "they lead symbolic.fitness-front", count(ours, lambda row: pair == set(row["leaders"])), "-"
    elif part == "memory":
        yield "MB after a tenth, half and all of the tasks", " ".join(str(row["megabytes"]) for row in ours), "-"
    else:
        # With noise no fit is exact; a tenth of the noise's share of the variance is asked for instead.
        bound = 1e-5 if part == "noisy" else 1e-9
        yield (
            f"1 − R² ≤ {bound:g} (varimp: the chosen formula, at most twice the law's size; Operon: any)",
            count(ours, lambda row: row["error"] <= bound and row["short"]),
            count(peer, lambda row: row["error"] <= bound),
        )
        yield "the true law", count(ours, lambda row: row["is_law"]), "-"
    yield "median seconds", *(median(side, lambda row: row["wall"]) for side in (ours, peer))
    yield "most seconds", *(f"{max(row['wall'] for row in side):.1f}" if side else "-" for side in (ours, peer))


def rows_of(side: str, part: str, options: argparse.Namespace, peer: list[Row]) -> list[Row]:
    path = options.results / f"{side}_{part}.jsonl" if options.results else None
    if side not in options.sides or (side == "operon" and part not in WITH_PEER):
        return [json.loads(line) for line in path.read_text().splitlines()] if path and path.exists() else []
    rows = list(measure(side, part, options, peer))
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return rows


def main() -> None:
    def words(text: str) -> list[str]:
        return text.split(",")

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder with feynman.csv, case/ and real/")
    parser.add_argument("--parts", type=words, default=list(SECONDS), help=f"of {','.join(SECONDS)}")
    parser.add_argument("--sides", type=words, default=["varimp", "operon"], help="those to run; none only reports")
    parser.add_argument("--results", type=Path, help="a folder for each side's rows")
    parser.add_argument("--only", type=words, help="names of laws or tables")
    parser.add_argument("--every", type=int, default=1, help="run every nth law, split or seed")
    parser.add_argument("--seconds", type=float, help="in place of each part's own")
    parser.add_argument("--search", default="ordinal", help="varimp's search mode")
    parser.add_argument("--cpu-time", action="store_true", help="time varimp in CPU seconds, on a busy machine")
    options = parser.parse_args()
    if "varimp" in options.sides:
        warm_up(make_settings())
    lines = ["| Part | Measure | varimp | Operon |", "|---|---|---|---|"]
    with threadpool_limits(1):
        for part in options.parts:
            peer = rows_of("operon", part, options, [])
            ours = rows_of("varimp", part, options, peer)
            lines += [f"| {part} | {' | '.join(cells)} |" for cells in summary(part, ours, peer, options.data)]
    print("\n".join(lines))


if __name__ == "__main__":
    main()
