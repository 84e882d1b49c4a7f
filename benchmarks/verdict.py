"""How often the verdict names exactly the true drivers, beside Boruta and the lasso.

    python benchmarks/verdict.py --results verdict.jsonl

The tools are `varimp` (a default run), `verdict-alone` (`--methods verdict`), `boruta` (its confirmed inputs after
40 rounds of 200 trees; needs `Rscript` with Boruta and ranger) and `lasso` (cross-validated). A scenario gets 10
draws, 3 for the two peers, and 50 where there is nothing to find.

All of it takes about 80 CPU minutes for `varimp`, 8 for `verdict-alone`, 40 for Boruta and 2 for the lasso. Each
draw is added to `--results` as it ends and is not run again, so the script can be stopped, resumed, and run in parts
with `--tools`, `--only` and `--draws`. `--table` prints what there is.
"""

import argparse
import json
import subprocess
import tempfile
import warnings
import zlib
from pathlib import Path

import numpy as np
from verdict_scenarios import FAMILIES

from varimp_tui.core.results.report import Findings
from varimp_tui.core.settings.all import Settings, make_settings
from varimp_tui.core.work import SerialWork
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.prepare.training_rows import load
from varimp_tui.forest.stage import run as run_forest
from varimp_tui.symbolic.stage import run as run_symbolic
from varimp_tui.verdict.stage import run as run_verdict

# The method was developed on draws below this one.
FIRST_DRAW = 200
WITHOUT_DRIVERS = ("noise", "series")
PEERS = ("boruta", "lasso")

BORUTA = """
arguments <- commandArgs(TRUE); table <- read.csv(arguments[1], header = FALSE); last <- ncol(table)
for (column in as.integer(arguments[-1])) table[[column]] <- factor(table[[column]])
suppressMessages(library(Boruta)); set.seed(1)
found <- Boruta(table[-last], table[[last]], maxRuns = 40, num.trees = 200, num.threads = 1)
cat(which(found$finalDecision == "Confirmed"))
"""


def default_run(data: Dataset, settings: Settings) -> Findings:
    forest, symbolic = (run(data, settings, SerialWork(data)) for run in (run_forest, run_symbolic))
    return run_verdict(data, settings, SerialWork(data), forest, symbolic).findings


def varimp(data: Dataset, settings: Settings) -> dict:
    findings = default_run(data, settings)
    return {"named": findings.drivers, "outcome": findings.outcome}


def verdict_alone(data: Dataset, settings: Settings) -> dict:
    findings = run_verdict(data, settings, SerialWork(data), None, None).findings
    return {"named": findings.drivers, "outcome": findings.outcome}


def boruta(data: Dataset, settings: Settings) -> dict:
    categories = [str(index) for index, column in enumerate(data.inputs, 1) if column.kind == "category"]
    with tempfile.TemporaryDirectory() as folder:
        script, table = Path(folder, "boruta.R"), Path(folder, "table.csv")
        script.write_text(BORUTA)
        np.savetxt(table, np.column_stack([data.x, data.y / data.y.std()]), delimiter=",")
        printed = subprocess.run(["Rscript", script, table, *categories], capture_output=True, text=True, check=True)
    return {"named": [data.names[int(index) - 1] for index in printed.stdout.split()]}


def lasso(data: Dataset, settings: Settings) -> dict:
    from sklearn.linear_model import LassoCV
    from sklearn.preprocessing import scale

    blocks = [
        values[:, None] == np.unique(values) if column.kind == "category" else values[:, None]
        for column, values in zip(data.inputs, data.x.T, strict=True)
    ]
    owners = np.repeat(data.names, [block.shape[1] for block in blocks])
    with warnings.catch_warnings(action="ignore"):
        weights = LassoCV(cv=5).fit(scale(np.hstack(blocks)), scale(data.y)).coef_
    return {"named": sorted(set(owners[weights != 0].tolist()))}


TOOLS = {"varimp": varimp, "verdict-alone": verdict_alone, "boruta": boruta, "lasso": lasso}


def draw_count(tool: str, family: str) -> int:
    return 3 if tool in PEERS else 50 if family in WITHOUT_DRIVERS else 10


def measure(tool: str, family: str, name: str, draw: int) -> dict:
    case = FAMILIES[family][name](np.random.default_rng([draw, zlib.crc32(name.encode())]))
    settings = make_settings(case.settings)
    found = TOOLS[tool](load(case.columns, settings).data, settings)
    return {"tool": tool, "scenario": name, "draw": draw, "right": case.is_right(found["named"]), **found}


def print_table(records: list[dict]) -> None:
    def row(title: str, names: list[str]) -> str:
        cells = []
        for tool in TOOLS:
            rights = [record["right"] for record in records if record["tool"] == tool and record["scenario"] in names]
            share = f" ({np.mean(rights):.1%})" if rights and len(names) > 1 else ""
            cells.append(f"{sum(rights)}/{len(rights)}{share}" if rights else "")
        return f"| {title} | {' | '.join(cells)} |"

    print(f"| Exactly the true drivers | {' | '.join(TOOLS)} |\n|---|{'---:|' * len(TOOLS)}")
    measured = {record["scenario"] for record in records}
    for family, scenarios in FAMILIES.items():
        if names := [name for name in scenarios if name in measured]:
            print(*(row(name, [name]) for name in names), row(f"**all {family}**", names), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--results", type=Path, help="a file of JSON lines to resume from and add to")
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=list(TOOLS))
    parser.add_argument("--only", nargs="+", metavar="NAME", help=f"scenarios, or families: {', '.join(FAMILIES)}")
    parser.add_argument("--draws", type=int, help="of each scenario")
    parser.add_argument("--table", action="store_true", help="run nothing")
    options = parser.parse_args()

    kept = options.results.read_text().splitlines() if options.results and options.results.exists() else []
    records = [json.loads(line) for line in kept]
    done = {(record["draw"], record["tool"], record["scenario"]) for record in records}
    wanted = [
        (FIRST_DRAW + index, tool, family, name)
        for tool in options.tools
        for family, scenarios in FAMILIES.items()
        for name in scenarios
        if not options.only or {family, name} & set(options.only)
        for index in range(options.draws or draw_count(tool, family))
    ]
    # Draw by draw, so that a run cut short has covered the scenarios evenly.
    for draw, tool, family, name in [] if options.table else sorted(wanted, key=lambda job: job[0]):
        if (draw, tool, name) not in done:
            records.append(measure(tool, family, name, draw))
            if options.results:
                with options.results.open("a") as file:
                    print(json.dumps(records[-1]), file=file)
    print_table(records)


if __name__ == "__main__":
    main()
