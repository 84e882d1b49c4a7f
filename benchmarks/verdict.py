"""How often the verdict names exactly the true drivers, and how often it misleads, beside three peers.

    python benchmarks/verdict.py --data DATA --results verdict.jsonl

The tools are `varimp` (a default run), `verdict-alone` (`--methods verdict`), `boruta` (its confirmed inputs after
40 rounds of 200 trees; needs `Rscript` with Boruta and ranger), `lasso` (cross-validated) and `ipss` (with gradient
boosting, at one expected false input; needs the package `ipss`). Without `--data` the planted tables are left out.

A draw takes about five CPU seconds, and a family gets about 100 draws. Each is added to `--results` as it ends and is
not run again, so the script can be stopped, resumed, and run in parts with `--tools`, `--only` and `--draws`.
`--table` prints what there is.
"""

import argparse
import json
import subprocess
import tempfile
import warnings
import zlib
from pathlib import Path

import numpy as np
import verdict_planted
from verdict_scenarios import FAMILIES, Scenario

from varimp_tui.core.results.report import Findings
from varimp_tui.core.settings.all import Settings, make_settings
from varimp_tui.core.work import SerialWork, StageOutput, never
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.prepare.training_rows import load
from varimp_tui.drivers.stage import run as run_drivers
from varimp_tui.forest.stage import run as run_forest
from varimp_tui.symbolic.stage import run as run_symbolic
from varimp_tui.verdict.stage import run as run_verdict

# The method was developed on draws below this one.
FIRST_DRAW = 400
FAMILY_DRAWS, FEWEST_DRAWS = 100, 4

BORUTA = """
arguments <- commandArgs(TRUE); table <- read.csv(arguments[1], header = FALSE); last <- ncol(table)
for (column in as.integer(arguments[-1])) table[[column]] <- factor(table[[column]])
suppressMessages(library(Boruta)); set.seed(1)
found <- Boruta(table[-last], table[[last]], maxRuns = 40, num.trees = 200, num.threads = 1)
cat(which(found$finalDecision == "Confirmed"))
"""


def default_run(data: Dataset, settings: Settings) -> StageOutput:
    work = SerialWork(data)
    drivers, forest = run_drivers(data, settings, work), run_forest(data, settings, work)
    symbolic = run_symbolic(data, settings, SerialWork(data), lambda: drivers)
    return run_verdict(data, settings, work, drivers, lambda: forest, lambda: symbolic)


def without_engines(data: Dataset, settings: Settings) -> StageOutput:
    work = SerialWork(data)
    return run_verdict(data, settings, work, run_drivers(data, settings, work), never, never)


def answer_of(findings: Findings) -> dict:
    verdict = findings.verdict or {}
    return {
        "named": findings.drivers,
        "stand_ins": [name for name, one in verdict.items() if one.role == "stand-in"],
        "twins": {name: one.interchangeable for name, one in verdict.items() if one.interchangeable},
    }


def varimp(data: Dataset, settings: Settings) -> dict:
    return answer_of(default_run(data, settings).findings)


def verdict_alone(data: Dataset, settings: Settings) -> dict:
    return answer_of(without_engines(data, settings).findings)


def boruta(data: Dataset, settings: Settings) -> dict:
    factors = [index for index, column in enumerate(data.inputs, 1) if column.kind == "category"]
    factors += [len(data.inputs) + 1] * bool(data.classes)
    with tempfile.TemporaryDirectory() as folder:
        script, table = Path(folder, "boruta.R"), Path(folder, "table.csv")
        script.write_text(BORUTA)
        np.savetxt(table, np.column_stack([data.x, data.y / data.y.std()]), delimiter=",")
        command = ["Rscript", script, table, *map(str, factors)]
        printed = subprocess.run(command, capture_output=True, text=True, check=True)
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


def ipss(data: Dataset, settings: Settings) -> dict:
    from ipss import ipss as select

    np.random.seed(1)
    with warnings.catch_warnings(action="ignore"):
        chosen = select(np.array(data.x), np.array(data.y), selector="gb", target_fp=1)["selected_features"]
    return {"named": [data.names[index] for index in chosen]}


TOOLS = {"varimp": varimp, "verdict-alone": verdict_alone, "boruta": boruta, "lasso": lasso, "ipss": ipss}
# Each is true or false of a draw, or None if the draw does not count.
MEASURES = {
    "exact": "Exactly the true drivers, where a test that is told them finds all",
    "exact, told terms": "The same, where a test that is also told their exact terms finds all",
    "misled": "A false driver, or a true one called a stand-in, with no twin named",
    "false": "Any false driver",
}


def measure(tool: str, name: str, scenario: Scenario, draw: int) -> dict:
    case = scenario(np.random.default_rng([draw, zlib.crc32(name.encode())]))
    settings = make_settings(case.settings)
    found = TOOLS[tool](load(case.columns, settings).data, settings)
    return {
        "tool": tool,
        "scenario": name,
        "draw": draw,
        "named": found["named"],
        "exact": case.is_right(found["named"]) if case.is_findable else None,
        "exact, told terms": case.is_right(found["named"]) if case.has_clear_terms else None,
        "misled": case.is_misled(found["named"], found.get("stand_ins", []), found.get("twins", {})),
        "false": bool(set(found["named"]).difference(case.optional, *case.drivers)),
    }


def print_tables(families: dict[str, dict[str, Scenario]], records: list[dict], in_detail: bool) -> None:
    def print_row(title: str, names: list[str], key: str) -> None:
        counted = [record for record in records if record["scenario"] in names and record[key] is not None]
        by_tool = [[record[key] for record in counted if record["tool"] == tool] for tool in TOOLS]
        cells = [f"{sum(each)}/{len(each)} ({np.mean(each):.0%})" if each else "" for each in by_tool]
        if counted:
            print(f"| {title} | {' | '.join(cells)} |")

    for key, title in MEASURES.items():
        print(f"\n| {title} | {' | '.join(TOOLS)} |\n|---|{'---:|' * len(TOOLS)}")
        for family, scenarios in families.items():
            for name in scenarios if in_detail else ():
                print_row(name, [name], key)
            print_row(f"**{family}**", list(scenarios), key)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, help="the folder of real tables")
    parser.add_argument("--results", type=Path, help="a file of JSON lines to resume from and add to")
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=list(TOOLS))
    parser.add_argument("--only", nargs="+", metavar="NAME", help=f"scenarios, or planted, {', '.join(FAMILIES)}")
    parser.add_argument("--draws", type=int, help="of each scenario")
    parser.add_argument("--table", action="store_true", help="run nothing")
    parser.add_argument("--detail", action="store_true", help="a row for every scenario")
    options = parser.parse_args()
    families = {"planted": verdict_planted.scenarios(options.data), **FAMILIES} if options.data else FAMILIES

    kept = options.results.read_text().splitlines() if options.results and options.results.exists() else []
    records = [json.loads(line) for line in kept]
    done = {(record["draw"], record["tool"], record["scenario"]) for record in records}
    wanted = [
        (FIRST_DRAW + index, tool, family, name)
        for tool in options.tools
        for family, scenarios in families.items()
        for name in scenarios
        if not options.only or {family, name} & set(options.only)
        for index in range(options.draws or max(FEWEST_DRAWS, -(-FAMILY_DRAWS // len(scenarios))))
    ]
    # Draw by draw, so that a run cut short has covered the scenarios evenly.
    for draw, tool, family, name in [] if options.table else sorted(wanted, key=lambda job: job[0]):
        if (draw, tool, name) not in done:
            records.append(measure(tool, name, families[family][name], draw))
            if options.results:
                with options.results.open("a") as file:
                    print(json.dumps(records[-1]), file=file)
    print_tables(families, records, options.detail)


if __name__ == "__main__":
    main()
