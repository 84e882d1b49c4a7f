"""Whether directions, sizes, bands and pairs are right, on generated tables whose drivers have correlated proxies.

    python benchmarks/effects.py

Each table goes through the verdict, so the effects are of the drivers that a user would get. The truth is the
law's own accumulated local effect on 100,000 fresh rows, between the table's percentiles. Takes about
15 CPU minutes.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, ndtr
from verdict import without_engines

from varimp_tui.core.results.report import Findings
from varimp_tui.core.settings.all import make_settings
from varimp_tui.core.work import SerialWork
from varimp_tui.data.dataset import Dataset
from varimp_tui.effects.stage import run as run_effects

# The method was developed on draws below this one.
FIRST_DRAW = 2000
# Each takes a standard normal variable.
MARGINS = (lambda z: z, lambda z: 1 + 4 * ndtr(z), lambda z: np.exp(z / 2), lambda z: np.round(20 + 3 * z))
# Each takes an input in standard units.
SHAPES = (
    lambda s: s,
    lambda s: np.tanh(1.5 * s),
    lambda s: np.exp(np.minimum(s, 4) / 2),
    lambda s: np.maximum(s, 0),
    lambda s: 1.0 * (s > 0.2),
    lambda s: np.minimum((s - 0.2) ** 2, 9),
    lambda s: np.sin(2.5 * s),
)
PAIRS = (
    lambda a, b: a * b,
    lambda a, b: a * (b > 0),
    lambda a, b: np.maximum(a, b),
    lambda a, b: np.sin(a * b),
    lambda a, b: np.exp(a / 3) / (1.5 + np.tanh(b)),
    lambda a, b: 1.0 * ((a > 0) & (b > 0)),
)
KINDS = ("plain", "uneven noise", "wild cells", "groups", "classes", "gaps")
DRIVERS, FRESH = 4, 100_000


@dataclass
class Table:
    data: Dataset
    # The expected target of rows of the drivers, and a large sample of such rows.
    law: Callable[[np.ndarray], np.ndarray]
    fresh: np.ndarray


def table(draw: int, kind: str, has_pair: bool, rows: int, noise: float) -> Table:
    """x1 to x4 drive, correlated at 0 or 0.5; x5 and x6 follow two of them at 0.9; x7 and x8 are idle."""
    random = np.random.default_rng([draw, has_pair, KINDS.index(kind)])
    tie = random.choice([0, 0.5])
    z = np.sqrt(tie) * random.normal(size=(FRESH, 1)) + np.sqrt(1 - tie) * random.normal(size=(FRESH, DRIVERS))
    z = np.hstack([z, 0.9 * z[:, :2] + 0.44 * random.normal(size=(FRESH, 2)), random.normal(size=(FRESH, 2))])
    x = np.column_stack([MARGINS[random.integers(len(MARGINS))](column) for column in z.T])
    means, deviations = x[:, :DRIVERS].mean(axis=0), x[:, :DRIVERS].std(axis=0)
    shapes, pair = [SHAPES[at] for at in random.integers(len(SHAPES), size=DRIVERS)], PAIRS[random.integers(len(PAIRS))]

    def parts(rows: np.ndarray) -> np.ndarray:
        s = ((rows[:, :DRIVERS] - means) / deviations).T
        return np.array([*(shape(one) for shape, one in zip(shapes, s, strict=True)), pair(s[0], s[1])])

    own = parts(x)
    weights = np.append(random.uniform(0.7, 1.5, DRIVERS) * random.choice([-1, 1], DRIVERS), 1.5 * has_pair)
    weights /= own.std(axis=1)
    centre, unit = (weights @ own).mean(), (weights @ own).std()

    def law(rows: np.ndarray) -> np.ndarray:
        total = (weights @ parts(rows) - centre) / unit
        return expit(3 * total) if kind == "classes" else total

    rows *= 3 if kind == "classes" else 1
    cells, errors = x[:rows].copy(), noise * random.normal(size=rows)
    groups = np.arange(rows) // 10
    if kind == "uneven noise":
        errors *= np.exp(z[:rows, 0] / 2 - 0.25)
    if kind == "wild cells":
        errors[: rows // 50] *= 30
    if kind == "groups":
        errors = (errors + noise * random.normal(size=rows)[groups]) / np.sqrt(2)
        cells[:, 1] = cells[groups * 10, 1]
    data = Dataset.of(cells, 1.0 * (random.random(rows) < law(cells)) if kind == "classes" else law(cells) + errors)
    gaps = np.asfortranarray(random.random(cells.shape) < 0.1)
    changes = {
        "classes": {"classes": ("no", "yes")},
        "groups": {"groups": groups},
        "gaps": {"gaps": gaps, "x": np.asfortranarray(np.where(gaps, cells.mean(axis=0), cells))},
    }
    if kind == "groups":
        x[:, 1] = np.roll(x[:, 1], 1)
    return Table(replace(data, **changes.get(kind, {})), law, x)


def true_curve(drawn: Table, column: int, places: np.ndarray) -> np.ndarray:
    """Centred on the table's own rows."""
    known, x = drawn.data.x[:, column], drawn.fresh
    known = known if drawn.data.gaps is None else known[~drawn.data.gaps[:, column]]
    edges = np.unique(np.concatenate([places, known[:: max(1, len(known) // 100)], [known.min(), known.max()]]))
    x = x[(edges[0] <= x[:, column]) & (x[:, column] <= edges[-1])]
    totals, counts = np.zeros((2, len(edges) - 1))
    for side in "left", "right":
        bins = np.clip(np.searchsorted(edges, x[:, column], side) - 1, 0, len(edges) - 2)
        lower, upper = x.copy(), x.copy()
        lower[:, column], upper[:, column] = edges[bins], edges[bins + 1]
        totals += np.bincount(bins, drawn.law(upper) - drawn.law(lower), len(totals))
        counts += np.bincount(bins, minlength=len(totals))
    curve = np.append(0, np.cumsum(totals / np.maximum(counts, 1)))
    return np.interp(places, edges, curve) - np.interp(known, edges, curve).mean()


def true_directions(curve: np.ndarray) -> set[str]:
    """A turn of under 5% of the size is none, one of over 20% must be told, and between them either will do."""
    found = set()
    for least in np.array([0.05, 0.1, 0.15, 0.2]) * np.ptp(curve):
        signs, low, high = [], curve[0], curve[0]
        for value in curve:
            low, high = min(low, value), max(high, value)
            for sign, move in (1, value - low), (-1, high - value):
                if move > least and signs[-1:] != [sign]:
                    signs, low, high = [*signs, sign], value, value
                    break
        found.add({(1,): "rises", (-1,): "falls", (1, -1): "peak", (-1, 1): "valley"}.get(tuple(signs), "mixed"))
    return found


def effects_of(data: Dataset) -> Findings:
    settings, work = make_settings(), SerialWork(data)
    return run_effects(data, settings, work, without_engines(data, settings), None, None).findings


def row(kind: str, draws: range, options: argparse.Namespace) -> str:
    right, errors, covered, size_covered, first, listed = [], [], [], [], [], []
    for draw in draws:
        for has_pair in False, True:
            drawn = table(draw, kind, has_pair, options.rows, options.noise)
            found = effects_of(drawn.data)
            pairs = [set(pair.inputs) for pair in found.interactions]
            first += [pairs[:1] == [{"x1", "x2"}]] * has_pair
            listed += [bool(pairs)] * (not has_pair)
            for column, name in enumerate(drawn.data.names[:DRIVERS] * (not has_pair or options.with_pairs)):
                if name not in found.effects:
                    continue
                effect, known = found.effects[name], drawn.data.x[:, column]
                known = known if drawn.data.gaps is None else known[~drawn.data.gaps[:, column]]
                inner = np.quantile(known, np.linspace(0.05, 0.95, 91), method="inverted_cdf")
                truth = true_curve(drawn, column, np.append(inner, [point.at for point in effect.curve]))
                size = np.ptp(truth[: len(inner)])
                right.append(effect.direction in true_directions(truth[: len(inner)]))
                errors.append(abs(effect.size / size - 1))
                size_covered.append(effect.size_low <= size <= effect.size_high)
                at_points = zip(effect.curve, truth[len(inner) :], strict=True)
                covered += [point.low <= value <= point.high for point, value in at_points]
    shares = [np.mean(each) for each in (right, np.array(errors) <= 0.1, covered, size_covered, first, listed)]
    cells = [f"{shares[0]:.1%}", f"{np.median(errors):.1%}", *(f"{share:.0%}" for share in shares[1:])]
    return f"| {kind} | {len(right)} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--draws", type=int, default=60)
    parser.add_argument("--first", type=int, default=FIRST_DRAW)
    parser.add_argument("--rows", type=int, default=500, help="three times as many for classes")
    parser.add_argument("--noise", type=float, default=0.3, help="in deviations of the law")
    parser.add_argument("--only", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--with-pairs", action="store_true", help="also judge the curves of tables that have a pair")
    options = parser.parse_args()
    heads = "Drivers | Direction right | Size: median error | Within 10% | Band covers | Size's band covers"
    print(f"| Tables | {heads} | True pair first | Additive, yet a pair |\n|---|{'--:|' * 8}")
    for kind in options.only:
        print(row(kind, range(options.first, options.first + options.draws), options), flush=True)


if __name__ == "__main__":
    main()
