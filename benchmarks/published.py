"""Whether a default run names the drivers that others have published for a table.

    python benchmarks/published.py --data DATA

`doe` is 26 textbook experiments, and `designs` is as many generated ones as `--draws` asks for. `surfaces` are
response surfaces with many weak terms, and `flat` ones have none. `hiv` is resistance to seven drugs by mutation, and
`chamber` is a light tunnel whose wiring is known. `signs` has the directions on concrete, under five seeds, and on two
mixtures. Takes about 15 minutes; `--methods verdict` leaves out the formulas: two.
"""

import argparse
import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from published_designs import Experiment, designed_experiment, response_surface

from varimp_tui import analyze

# The method was developed on draws below this one.
FIRST_DRAW = 1000


def run(table: object, target: str, options: argparse.Namespace, **settings: object):
    return analyze(
        table, target, progress=False, **settings, **({"methods": options.methods} if options.methods else {})
    )


def truths(options: argparse.Namespace, folder: str) -> Iterator[tuple[Path, dict]]:
    place = options.data / "published" / folder
    for name, truth in json.loads((place / "truth.json").read_text()).items():
        yield place / truth.get("file", f"{name}.csv"), truth


def tally(cases: Iterator[tuple[str, list[str], list[str], list[str]]], options: argparse.Namespace) -> str:
    """Each case has its name, the inputs named, the true ones, and those that count neither way."""
    exact, false = [], []
    for name, named, true, either in cases:
        missed, wrong = set(true) - set(named), set(named) - {*true, *either}
        exact.append(not missed and not wrong)
        false.append(bool(wrong))
        if options.detail and not exact[-1]:
            print(f"  {name}: missed {sorted(missed)}, false {sorted(wrong)}", flush=True)
    return f"exact in {sum(exact)} of {len(exact)}, a false driver in {sum(false)}"


def doe(options: argparse.Namespace) -> str:
    cases = (
        (path.stem, run(path, truth["target"], options).drivers, truth["drivers"], truth["maybe"])
        for path, truth in truths(options, "doe")
    )
    return tally(cases, options)


def generated(draw: Callable[[int], Experiment], options: argparse.Namespace) -> str:
    drawn = map(draw, range(options.first, options.first + options.draws))
    return tally(((one.name, run(one.table, "y", options).drivers, one.active, []) for one in drawn), options)


def designs(options: argparse.Namespace) -> str:
    return generated(designed_experiment, options)


def surfaces(options: argparse.Namespace) -> str:
    return generated(response_surface, options)


def flat(options: argparse.Namespace) -> str:
    return generated(partial(response_surface, is_flat=True), options)


def chamber(options: argparse.Namespace) -> str:
    def cases():
        for path, truth in truths(options, "chamber"):
            named = run(path, truth["target"], options, inputs=truth["inputs"]).drivers
            yield truth["target"], named, [one for one in truth["drivers"] if one not in truth["weak"]], truth["weak"]

    return tally(cases(), options)


def hiv(options: argparse.Namespace) -> str:
    listed = others = 0
    for path, truth in truths(options, "hiv"):
        positions = {int(name[1:].partition("_")[0]) for name in run(path, truth["target"], options).drivers}
        listed += len(positions.intersection(truth["positions"]))
        others += len(positions.difference(truth["positions"]))
    return f"{listed} listed positions and {others} others ({others / max(listed + others, 1):.0%})"


def signs(options: argparse.Namespace) -> str:
    def directions(path: Path, seed: int) -> dict[str, str]:
        effects = run(path, "strength", options, seed=seed).report.effects
        return {name: effect.direction for name, effect in effects.items()}

    wanted = {"cement": "rises", "slag": "rises", "age": "rises", "water": "falls"}
    found = [directions(options.data / "real" / "concrete.csv", seed) for seed in range(1, 6)]
    mixtures = [directions(path, 1) for path in sorted((options.data / "faults" / "answers").glob("mixture*.csv"))]
    if options.detail:
        print(*found, *mixtures, sep="\n")
    right = sum(wanted.items() <= each.items() for each in found)
    mixed = sum(each == {"cement": "rises", "ash": "rises"} for each in mixtures)
    return f"concrete right under {right} of 5 seeds, and {mixed} of {len(mixtures)} mixtures"


def main() -> None:
    parts = {part.__name__: part for part in (doe, designs, surfaces, flat, hiv, chamber, signs)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder with published/, real/ and faults/")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--methods", nargs="+")
    parser.add_argument("--draws", type=int, default=104)
    parser.add_argument("--first", type=int, default=FIRST_DRAW)
    parser.add_argument("--detail", action="store_true", help="name every miss")
    options = parser.parse_args()
    for name in options.only:
        print(f"{name}: {parts[name](options)}", flush=True)


if __name__ == "__main__":
    main()
