"""How often the chosen formula is the law that measured rows came from, with default settings, on one core.

    python benchmarks/laws.py --data ../shared/data [--parts many,few] [--half aside] [--every 3] [--side operon]

A law takes about two seconds, and ten with Operon. The textbook laws are in textbook_laws.csv: the search was
tuned on the half marked `tuning`. A formula is *close* if it is within the part's tolerance on 95% of fresh rows. It
has the law's *form* if, refitted to clean rows, it is the law to 1e-6, with no idle column, no constant that vanishes,
and at most four more nodes. `--side law` fits the true form, which shows what the rows allow.
"""

import argparse
import sys
import time
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np
from law_problems import TEXTBOOK, Measurement, drawn, empirical
from symbolic_problems import Problem
from threadpoolctl import threadpool_limits

from varimp_tui.core.settings.all import make_settings
from varimp_tui.core.work import SerialWork
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.expression.refit import refit
from varimp_tui.symbolic import stage
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.printing import to_text
from varimp_tui.syntax.tree import Constant, Expression, size, subtrees, variables

PARTS = {
    "many": Measurement(1000, 0.03),
    "many-constant": Measurement(1000, 0.03, constant=True),
    "many-wild": Measurement(1000, 0.03, wild=0.02),
    "few": Measurement(30, 0.03, idle=1),
    "few-constant": Measurement(30, 0.03, constant=True, idle=1),
    "few-wild": Measurement(30, 0.03, wild=0.02, idle=1),
    "srsd": Measurement(1000),
    "srsd-idle": Measurement(1000, idle=3),
    "srsd-1%": Measurement(1000, 0.01),
    "srsd-10%": Measurement(1000, 0.1),
    "empirical": Measurement(0, 0.1),
}


def problems_of(part: str, draw: int, options: argparse.Namespace) -> Iterable[Problem]:
    if part == "empirical":
        return empirical(options.data, draw)
    laws = options.data / "laws" / "srsd.csv" if part.startswith("srsd") else TEXTBOOK
    return islice(drawn(laws, PARTS[part], draw, options.half), options.first, None, options.every)


def is_close(predicted: np.ndarray, problem: Problem, tolerance: float) -> bool:
    return bool(np.mean(np.abs(predicted - problem.test.y) <= tolerance * np.abs(problem.test.y)) >= 0.95)


def has_the_form(tree: Expression, problem: Problem) -> bool:
    if set(variables(tree)) != set(variables(problem.law)) or size(tree) > size(problem.law) + 4:
        return False
    clean = refit(tree, problem.test, "relative").tree
    before, after = ([node.value for node in subtrees(each) if isinstance(node, Constant)] for each in (tree, clean))
    vanished = any(abs(new) < 1e-4 * abs(old) for old, new in zip(before, after, strict=True))
    return not vanished and is_close(evaluate(clean, problem.test.x, problem.test.inputs), problem, 1e-6)


def solve(problem: Problem, side: str, tolerance: float) -> tuple[bool, bool, bool, str]:
    """Whether the formula is close, whether it has the law's form, whether any on the front has, and its text."""
    if side == "operon":
        from symbolic_operon import front_predictions

        return any(is_close(values, problem, tolerance) for values in front_predictions(problem, 5)), False, False, ""
    if side == "law":
        front = [chosen := refit(problem.law, problem.train, "auto").tree]
    else:
        found = stage.run(problem.train, make_settings(seed=problem.number), SerialWork(problem.train)).findings
        chosen, front = parse(found.symbolic.chosen.formula), [parse(model.formula) for model in found.symbolic.front]
    close = is_close(evaluate(chosen, problem.test.x, problem.test.inputs), problem, tolerance)
    form = has_the_form(chosen, problem)
    return close, form, form or any(has_the_form(tree, problem) for tree in front), to_text(chosen, 5)


def main() -> None:
    def words(text: str) -> list[str]:
        return text.split(",")

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder with laws/srsd.csv and empirical/")
    parser.add_argument("--parts", type=words, default=list(PARTS), help=f"of {','.join(PARTS)}".replace("%", "%%"))
    parser.add_argument("--side", choices=["varimp", "operon", "law"], default="varimp")
    parser.add_argument("--half", choices=["tuning", "aside"], help="of the textbook laws; by default both")
    parser.add_argument("--only", type=words, help="names of laws")
    parser.add_argument("--every", type=int, default=1, help="run every nth law")
    parser.add_argument("--first", type=int, default=0, help="the law to count from")
    parser.add_argument("--draws", type=words, default=["1"], help="seeds of the rows and of the search")
    options = parser.parse_args()
    if options.side == "varimp":
        stage.warm_up(make_settings())
    print(
        "| Part | Tables | Close | The law's form | That form on the front | Mean seconds |\n|---|--:|--:|--:|--:|--:|"
    )
    with threadpool_limits(1):
        for part in options.parts:
            rows = []
            for problem in (each for draw in options.draws for each in problems_of(part, int(draw), options)):
                if options.only and problem.name not in options.only:
                    continue
                began = time.perf_counter()
                *marks, text = solve(problem, options.side, 0.01 if PARTS[part].noise else 1e-6)
                rows.append([*marks, time.perf_counter() - began])
                letters = "".join(letter if mark else "-" for letter, mark in zip("CFO", marks, strict=True))
                print(part, problem.name, letters, f"{rows[-1][-1]:.1f} s", text, file=sys.stderr, flush=True)
            *counts, seconds = np.sum(rows, axis=0)
            print(
                "|", " | ".join([part, *(f"{n:.0f}" for n in (len(rows), *counts)), f"{seconds / len(rows):.1f}"]), "|"
            )


if __name__ == "__main__":
    main()
