"""Whether a default run gives the formula that a person would write, on one core.

    python benchmarks/curves.py --data ../shared/data [--parts nist,curves] [--only Rat42] [--methods symbolic]

nist, curves: at most 1.5 times the published form's squared error, at most two more numbers, and no sine unless it has
one. Every printed number counts, on both sides, and a constant that differs by group counts once for each level.
faults: within 5% of the law's range, on the rows and a quarter of their range beyond. drawn, aside: curves from
classic_curves.csv with 3% noise, judged as nist is against the true form refitted; nothing was tuned on `aside`.
plain: lines, powers and logarithms with 5% noise get no other shape. noise: a constant. concrete: at most 110
characters and an RMSE under 7.8. All are judged as the answer prints them.
"""

import argparse
import csv
import json
import re
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

import varimp_tui as varimp
from varimp_tui.core.results.symbolic import USUAL_DIGITS, Model
from varimp_tui.data.dataset import Dataset, Input
from varimp_tui.expression.evaluation import evaluate
from varimp_tui.expression.refit import refit
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.tree import Constant, subtrees, variables
from varimp_tui.views.result.formula import rounded

FAULTS = {
    "unix_decay": ("temp", "unix_time", "21 + 60*exp(-(unix_time - 1700000000)/900)"),
    "year_growth": ("sales", "year", "40*exp(0.15*(year - 1995))"),
    "narrow_peak": ("counts", "nm", "50 + 1200/(1 + ((nm - 632.8)/0.05)**2)"),
    "batches": (
        "rate",
        "c",
        '(batch == "A")*10*c/(2 + c) + (batch == "B")*14*c/(3.5 + c) + (batch == "C")*8*c/(1 + c)'
        ' + (batch == "D")*12*c/(5 + c)',
    ),
}


class Case(NamedTuple):
    name: str
    table: pl.DataFrame
    target: str
    # From the printed formula: whether it passes, and the figures behind that.
    judge: Callable[[str], tuple[bool, str]]


def values(formula: str, table: pl.DataFrame) -> np.ndarray:
    inputs, columns = [], []
    for column in table:
        levels = () if column.dtype.is_numeric() else tuple(column.unique(maintain_order=True))
        inputs.append(Input(column.name, "category" if levels else "number", levels))
        columns.append([levels.index(cell) for cell in column] if levels else column.to_numpy())
    return evaluate(parse(formula), np.array(columns, dtype=float).T, inputs)


def numbers_in(formula: str) -> int:
    return sum(isinstance(node, Constant) for node in subtrees(parse(formula)))


def published_numbers(formula: str, table: pl.DataFrame, levels: int) -> int:
    return numbers_in(formula) + levels * len(set(variables(parse(formula))) - set(table.columns))


def as_published(
    table: pl.DataFrame, target: str, form: str, rss: float, levels: int, scale: Any, formula: str
) -> tuple[bool, str]:
    ratio = float(np.sum((scale(table[target].to_numpy()) - scale(values(formula, table))) ** 2)) / rss
    extra = numbers_in(formula) - published_numbers(form, table, levels)
    has_sine, may_have = (bool(re.search(r"\b(sin|cos)\(", text)) for text in (formula, form))
    return ratio <= 1.5 and extra <= 2 and has_sine <= may_have, f"error x{ratio:.2f}, numbers {extra:+d}"


def published(part: str, data: Path) -> Iterator[Case]:
    folder = data / "published" / part
    for name, truth in json.loads((folder / "truth.json").read_text()).items():
        if name == "Lanczos1":
            continue
        table, group = pl.read_csv(folder / f"{name}.csv", infer_schema_length=None), truth.get("group")
        rss, scale = truth.get("rss") or truth["rss_by_group"] or truth["rss_pooled"], np.asarray
        if name == "animals":
            # As the collection's README asks: a few huge species decide the fit on the raw scale.
            rss, scale = truth["log_fit"]["rss"], np.log
        levels = table[group].n_unique() if group else 1
        judge = partial(as_published, table, truth["target"], truth["formula"], rss, levels, scale)
        yield Case(name, table, truth["target"], judge)


def as_the_law(table: pl.DataFrame, along: str, law: str, formula: str) -> tuple[bool, str]:
    beyond = table.with_columns(pl.col(along) + (pl.col(along).max() - pl.col(along).min()) / 4)
    misses = [
        float(np.max(np.abs(values(formula, rows) - values(law, rows))) / np.ptp(values(law, rows)))
        for rows in (table, pl.concat([table, beyond], how="vertical_relaxed"))
    ]
    return all(miss <= 0.05 for miss in misses), f"off by {misses[0]:.1%} of the range, and {misses[1]:.1%} beyond"


def faults(data: Path) -> Iterator[Case]:
    for name, (target, along, law) in FAULTS.items():
        table = pl.read_csv(data / "faults" / "formulas" / f"{name}.csv", infer_schema_length=None)
        yield Case(name, table, target, partial(as_the_law, table, along, law))


def drawn(half: str, _: Path) -> Iterator[Case]:
    with Path(__file__).with_name("classic_curves.csv").open() as file:
        laws = list(csv.DictReader(file))
    for index, law in enumerate(laws):
        if law["half"] != half:
            continue
        random, rows = np.random.default_rng(index), int(law["rows"])
        x = np.linspace(float(law["low"]), float(law["high"]), rows)
        table = pl.DataFrame({"x": random.permutation(x), "z": random.uniform(1, 5, rows)})
        clean = values(law["formula"], table)
        table = table.with_columns(y=clean + 0.03 * clean.std() * random.normal(size=rows))
        dataset = Dataset.of(table["x", "z"].to_numpy(), table["y"].to_numpy(), ["x", "z"])
        fitted = evaluate(refit(parse(law["formula"]), dataset).tree, dataset.x, dataset.inputs)
        rss = float(np.sum((dataset.y - fitted) ** 2))
        yield Case(law["name"], table, "y", partial(as_published, table, "y", law["formula"], rss, 1, np.asarray))


def noise(_: Path) -> Iterator[Case]:
    for index in range(40):
        random, rows = np.random.default_rng(index), (8, 15, 30, 100)[index % 4]
        table = pl.DataFrame({f"x{at}": random.uniform(0, 10, rows) for at in range(1 + index % 3)})
        table = table.with_columns(y=random.normal(10 * (index % 5), 1, rows))
        yield Case(f"noise {index}", table, "y", lambda formula: (not variables(parse(formula)), ""))


def plain(_: Path) -> Iterator[Case]:
    laws = ("2*x + 5", "3*x", "0.5*x**2", "4*sqrt(x)", "3*log(x) + 2", "20/x", "x**2 - 6*x + 12", "2*x**1.5")
    for index in range(24):
        random, rows, law = np.random.default_rng(index), (12, 30, 200)[index % 3], laws[index % 8]
        table = pl.DataFrame({"x": random.uniform(1, 10, rows)})
        clean = values(law, table)
        table = table.with_columns(y=clean + 0.05 * clean.std() * random.normal(size=rows))
        yield Case(f"{law} on {rows}", table, "y", partial(is_plain, law))


def is_plain(law: str, formula: str) -> tuple[bool, str]:
    is_line_or_power = not re.search(r"exp|sin|max|min|\(x [-+]|[-+] x\b.*\)|\(1 \+", formula)
    return is_line_or_power and numbers_in(formula) <= numbers_in(law) + 1, ""


def concrete(data: Path) -> Iterator[Case]:
    table = pl.read_csv(data / "real" / "concrete.csv", infer_schema_length=None)
    target = table.columns[-1]

    def judge(formula: str) -> tuple[bool, str]:
        rmse = float(np.sqrt(np.mean((table[target].to_numpy() - values(formula, table)) ** 2)))
        return len(formula) <= 110 and rmse < 7.8, f"{len(formula)} characters, RMSE {rmse:.2f}"

    yield Case("concrete", table, target, judge)


PARTS: dict[str, Callable[[Path], Iterator[Case]]] = {
    "nist": partial(published, "nist"),
    "curves": partial(published, "curves"),
    "faults": faults,
    "drawn": partial(drawn, "tuning"),
    "aside": partial(drawn, "aside"),
    "plain": plain,
    "noise": noise,
    "concrete": concrete,
}


def printed(model: Model) -> str:
    """With the fewest digits that the answer would show."""
    return rounded(model.formula, model.digits or USUAL_DIGITS)


def main() -> None:
    def words(text: str) -> list[str]:
        return text.split(",")

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder with published/, faults/ and real/")
    parser.add_argument("--parts", type=words, default=list(PARTS), help=f"of {','.join(PARTS)}")
    parser.add_argument("--only", type=words, help="names of tables")
    parser.add_argument("--methods", type=words, help="by default, those of a default run")
    options = parser.parse_args()
    settings = {"methods": options.methods} if options.methods else {}
    print("| Part | Tables | Passed | Mean CPU seconds | Missed |\n|---|--:|--:|--:|---|")
    with threadpool_limits(1), np.errstate(all="ignore"):
        for part in options.parts:
            cases = [case for case in PARTS[part](options.data) if not options.only or case.name in options.only]
            missed, began = [], time.process_time()
            for case in cases:
                report = varimp.analyze(case.table, target=case.target, workers=1, **settings).report
                passes, figures = case.judge(formula := printed(report.symbolic.chosen))
                missed += [case.name] * (not passes)
                print("ok  " if passes else "MISS", case.name, figures, formula[:200], file=sys.stderr, flush=True)
            if cases:
                seconds = (time.process_time() - began) / len(cases)
                print(f"| {part} | {len(cases)} | {len(cases) - len(missed)} | {seconds:.1f} | {', '.join(missed)} |")


if __name__ == "__main__":
    main()
