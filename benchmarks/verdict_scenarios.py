"""Generated tables whose drivers are known, for `verdict.py`.

`THESIS` holds the 13 scenarios of §5.1, `HARD` the cases that mislead importance measures, `RANDOM` laws put
together by chance, `NOISE` targets that nothing predicts, and `SERIES` unrelated time series.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from varimp_tui.data.examples import catalog as builtin


@dataclass
class Case:
    columns: dict[str, np.ndarray]
    # The right answer takes exactly one name from each of these sets.
    drivers: list[set[str]]
    # Inputs that count either way.
    optional: set[str] = field(default_factory=set)
    settings: dict[str, object] = field(default_factory=lambda: {"target": "y"})
    # Whether a test that is told the drivers finds them all, and whether one does that is told how each acts too.
    is_findable: bool = True
    has_clear_terms: bool = True

    def is_right(self, named: list[str]) -> bool:
        counted = set(named) - self.optional
        return len(counted) == len(self.drivers) and all(len(counted & either) == 1 for either in self.drivers)

    def is_misled(self, named: list[str], stand_ins: list[str], twins: dict[str, list[str]]) -> bool:
        """Whether a false driver is named with no true one as its twin, or a true one is a stand-in with no twin."""
        true = self.optional.union(*self.drivers)
        return any(not true & {name, *twins.get(name, ())} for name in named) or any(
            either <= set(stand_ins) and not any(map(twins.get, either)) for either in self.drivers
        )


Scenario = Callable[[Generator], Case]
HARD: dict[str, Scenario] = {}
NOISE: dict[str, Scenario] = {}
SERIES: dict[str, Scenario] = {}


def among(family: dict[str, Scenario]) -> Callable[[Scenario], Scenario]:
    def register(scenario: Scenario) -> Scenario:
        family[scenario.__name__.replace("_", "-")] = scenario
        return scenario

    return register


def case(x: np.ndarray, y: np.ndarray, drivers: int, **more: np.ndarray) -> Case:
    """The first `drivers` rows of `x` drive `y`. Added columns come first, so that order cannot favour the truth."""
    columns = {**more, **{f"x{index + 1}": column for index, column in enumerate(x)}, "y": y}
    return Case(columns, [{f"x{index + 1}"} for index in range(drivers)])


def noisy(rng: Generator, signal: np.ndarray, share: float) -> np.ndarray:
    """`signal` plus normal noise whose deviation is this share of its own."""
    return signal + share * signal.std() * rng.normal(size=len(signal))


def chained(rng: Generator, inputs: int, rows: int, correlation: float) -> np.ndarray:
    """Standard normal columns, each correlated with the one before."""
    shocks = rng.normal(size=(inputs, rows))
    shocks[1:] *= np.sqrt(1 - correlation**2)
    return lfilter([1], [1, -correlation], shocks, axis=0)


def drifting(rng: Generator, count: int, rows: int, memory: float) -> np.ndarray:
    return lfilter([1], [1, -memory], rng.normal(size=(count, rows + 200)))[:, 200:]


def friedman(x: np.ndarray) -> np.ndarray:
    return 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]


def thesis(name: str) -> Scenario:
    def draw(rng: Generator) -> Case:
        known = builtin.BUILTINS[name]
        optional = {"x4"} if name == "linear-noisy" else set()
        drivers = [{driver} for driver in known.drivers if driver not in optional]
        return Case(builtin.make(name, int(rng.integers(2**31))), drivers, optional, {"target": known.target})

    return draw


THESIS = {
    name: thesis(name)
    for name in (
        *("linear" + kind for kind in ("", "-imbalanced", "-weak", "-proxies", "-correlated", "-noisy")),
        *("newton" + kind for kind in ("", "-spurious", "-spurious-500", "-imbalanced", "-noisy", "-proxies")),
        "ball",
    )
}


# Interactions


@among(HARD)
def product(rng):
    x = rng.normal(size=(20, 400))
    return case(x, noisy(rng, x[0] * x[1], 0.5), 2)


@among(HARD)
def xor(rng):
    x = rng.uniform(-1, 1, (10, 500))
    return case(x, noisy(rng, np.sign(x[0] * x[1]) + 0.5 * x[2], 0.3), 3)


@among(HARD)
def parity_of_three(rng):
    x = rng.integers(0, 2, (12, 500)).astype(float)
    return case(x, noisy(rng, x[:3].sum(axis=0) % 2, 0.5), 3)


@among(HARD)
def checkerboard(rng):
    x = rng.uniform(0, 1, (10, 800))
    return case(x, noisy(rng, np.floor(4 * x[:2]).sum(axis=0) % 2, 0.3), 2)


@among(HARD)
def friedman_first(rng):
    x = rng.uniform(0, 1, (20, 300))
    return case(x, friedman(x) + rng.normal(size=300), 5)


@among(HARD)
def ripple(rng):
    x = rng.uniform(-2, 2, (10, 600))
    return case(x, noisy(rng, np.cos(3 * np.hypot(x[0], x[1])) + 0.2 * x[2], 0.3), 3)


# Thresholds


@among(HARD)
def steps(rng):
    x = rng.uniform(0, 1, (10, 500))
    return case(x, 3.0 * (x[0] > 0.3) + 2.0 * (x[1] > 0.85) + 0.5 * (x[2] > 0.5) + 0.5 * rng.normal(size=500), 3)


@among(HARD)
def all_three_high(rng):
    x = rng.uniform(0, 1, (12, 500))
    return case(x, (x[:3] > 0.5).all(axis=0).astype(float), 3)


@among(HARD)
def regimes(rng):
    x = rng.normal(size=(10, 500))
    return case(x, noisy(rng, np.where(x[0] > 0.5, 2 * x[1], np.abs(x[2])), 0.3), 3)


@among(HARD)
def step_with_proxies(rng):
    x = rng.uniform(0, 1, (8, 500))
    proxies = {f"p{index}": noisy(rng, x[index % 2], 0.3) for index in range(4)}
    return case(x, noisy(rng, 2.0 * (x[0] > 0.6) + 1.0 * (np.abs(x[1] - 0.5) < 0.2), 0.3), 2, **proxies)


# Heavy noise and weak drivers


@among(HARD)
def heavy_noise(rng):
    x = rng.normal(size=(15, 600))
    return case(x, noisy(rng, x[0] + x[1] + x[2], 2.0), 3)


@among(HARD)
def heavy_noise_curved(rng):
    x = rng.uniform(-2, 2, (10, 800))
    return case(x, noisy(rng, 1.5 * np.sin(2 * x[0]) + x[1] ** 2 + x[2], 1.7), 3)


@among(HARD)
def weak_beside_strong(rng):
    x = rng.normal(size=(10, 1000))
    return case(x, 5 * np.tanh(2 * x[0]) + 3 * x[1] * x[2] + 0.2 * x[3] + rng.normal(size=1000), 4)


@among(HARD)
def uneven_noise(rng):
    x = rng.uniform(0, 1, (10, 600))
    return case(x, 2 * x[0] + 2 * x[1] + 2 * x[2] ** 2 * rng.normal(size=600), 2)


@among(HARD)
def yes_or_no(rng):
    x = rng.normal(size=(10, 600))
    return case(x, (1.5 * x[0] - x[1] + x[2] ** 2 - 1 > rng.logistic(size=600)).astype(float), 3)


@among(HARD)
def counts(rng):
    x = rng.normal(size=(10, 500))
    return case(x, rng.poisson(np.exp(0.8 * x[0] + 0.5 * x[1] + 0.3 * x[2])).astype(float), 3)


@among(HARD)
def fifty_rows(rng):
    x = rng.uniform(0, 1, (10, 50))
    return case(x, noisy(rng, 2 * x[0] + 8 * (x[1] - 0.5) ** 2 + 1.5 * x[2], 0.3), 3)


@among(HARD)
def many_drivers(rng):
    x = rng.normal(size=(30, 500))
    return case(x, noisy(rng, np.linspace(1, 2, 15) @ x[:15], 0.4), 15)


# Outliers


@among(HARD)
def outliers(rng):
    x = rng.uniform(0, 1, (10, 500))
    y = noisy(rng, np.array([10, 10, 5, 1]) @ x[:4], 0.1)
    return case(x, y + (rng.random(500) < 0.03) * rng.normal(0, 60, 500), 4)


@among(HARD)
def one_sided_outliers(rng):
    x = rng.uniform(0, 1, (10, 400))
    return case(x, friedman(x) + rng.normal(size=400) + 500 * (rng.random(400) < 0.08), 5)


@among(HARD)
def cauchy_noise(rng):
    x = rng.normal(size=(10, 500))
    return case(x, 2 * x[0] + x[1] * x[2] + 0.5 * rng.standard_cauchy(500), 3)


@among(HARD)
def sensor_glitches(rng):
    x = rng.normal(size=(10, 500))
    y = noisy(rng, 2 * x[0] + np.abs(x[1]) + 0.5 * x[2], 0.25)
    return case(np.where(rng.random(x.shape) < 0.01, 999.0, x), y, 3)


# Categories


def labels(codes: np.ndarray) -> np.ndarray:
    return np.array([f"level {code}" for code in codes])


def with_drivers(made: Case, *names: str) -> Case:
    made.drivers += [{name} for name in names]
    return made


@among(HARD)
def zigzag_category(rng):
    x, kind = rng.normal(size=(6, 500)), rng.integers(0, 12, 500)
    y = noisy(rng, x[0] + 0.5 * (-1.0) ** kind, 0.7)
    return with_drivers(case(x, y, 1, kind=labels(kind), lot=labels(rng.integers(0, 40, 500))), "kind")


@among(HARD)
def category_sets_slope(rng):
    x, kind = rng.normal(size=(8, 500)), rng.integers(0, 4, 500)
    y = noisy(rng, np.array([1, -1, 2, -2])[kind] * x[0] + 0.5 * x[1], 0.4)
    return with_drivers(case(x, y, 2, kind=labels(kind), site=labels(rng.integers(0, 5, 500))), "kind")


@among(HARD)
def category_proxies(rng):
    x, kind = rng.normal(size=(6, 500)), rng.integers(0, 6, 500)
    effect = np.array([0, 2, -1, 1, -2, 0.5])[kind]
    bands = labels(np.digitize(x[0], [-1, 0, 1]))
    made = case(x, noisy(rng, x[0] + effect, 0.4), 1, band=bands, reading=noisy(rng, effect, 0.5), kind=labels(kind))
    return with_drivers(made, "kind")


@among(HARD)
def rare_switch(rng):
    x, alarm = rng.normal(size=(8, 600)), (rng.random(600) < 0.03).astype(float)
    return with_drivers(case(x, x[0] + 4 * alarm + 0.5 * rng.normal(size=600), 1, alarm=alarm), "alarm")


# Near-duplicates and correlation


@among(HARD)
def near_duplicate(rng):
    x = rng.normal(size=(9, 500))
    made = case(x, noisy(rng, 2 * x[0] + np.sin(2 * x[1]) + 0.5 * x[2], 0.3), 3, twin=noisy(rng, x[0], 0.045))
    made.drivers[0].add("twin")
    return made


@among(HARD)
def exact_copies(rng):
    x = rng.uniform(1, 3, (8, 400))
    made = case(x, noisy(rng, x[0] * x[1] + x[2], 0.2), 3, copy=x[0].copy(), fahrenheit=32 + 1.8 * x[1])
    made.drivers[0].add("copy")
    made.drivers[1].add("fahrenheit")
    return made


@among(HARD)
def correlated_chain(rng):
    x = chained(rng, 20, 500, 0.9)[np.r_[3, 5, 12, 0:3, 4, 6:12, 13:20]]
    return case(x, noisy(rng, x[0] - x[1] + 0.5 * x[2] ** 2, 0.5), 3)


@among(HARD)
def common_factor(rng):
    x = 2 * rng.normal(size=500) + rng.normal(size=(15, 500))
    return case(x, noisy(rng, x[0] + x[1] + 3 * np.tanh(x[2]), 0.3), 3)


# Skewed and non-linear proxies


@among(HARD)
def square_proxy(rng):
    x = rng.uniform(-2, 2, (8, 500))
    return case(x, noisy(rng, x[0] ** 2 + x[1], 0.3), 2, proxy=noisy(rng, x[0] ** 2, 0.2))


@among(HARD)
def sine_proxy(rng):
    x = rng.normal(0, 1.5, (8, 500))
    law = np.sin(2 * x[0])
    return case(x, noisy(rng, law + 0.5 * x[1], 0.25), 2, proxy=noisy(rng, law, 0.15))


@among(HARD)
def skewed_proxies(rng):
    x = rng.lognormal(size=(7, 500))
    proxies = {f"p{index}": x[index % 2] * rng.lognormal(0, 0.3, 500) for index in range(4)}
    return case(x, x[0] + 2 * np.log(x[1]) + 0.3 * np.sqrt(x[0]) * rng.normal(size=500), 2, **proxies)


@among(HARD)
def product_proxy(rng):
    x = rng.uniform(-1, 2, (8, 500))
    return case(x, noisy(rng, x[0] * x[1] + x[2], 0.25), 3, proxy=noisy(rng, x[0] * x[1], 0.3))


@among(HARD)
def sum_proxy(rng):
    x = rng.normal(size=(8, 500))
    total = x[:3].sum(axis=0)
    return case(x, noisy(rng, total, 0.4), 3, proxy=noisy(rng, total, 0.25))


@among(HARD)
def step_proxy(rng):
    x = rng.uniform(0, 1, (8, 500))
    law = np.floor(3 * x[0]) % 2
    return case(x, noisy(rng, law + x[1], 0.2), 2, proxy=noisy(rng, law, 0.3))


@among(HARD)
def multiplicative(rng):
    x = rng.lognormal(size=(10, 300))
    y = x[0] * np.sqrt(x[1]) / x[2] ** 0.3 * rng.lognormal(0, 0.5, 300)
    return case(x, y, 3, proxy=x[0] ** 2 * rng.lognormal(0, 0.8, 300))


# More columns than rows


@among(HARD)
def wide_linear(rng):
    x = rng.normal(size=(1000, 100))
    return case(x, noisy(rng, np.array([3, -2.5, 2, 2, -1.5]) @ x[:5], 0.25), 5)


@among(HARD)
def wide_curved(rng):
    x = rng.uniform(0, 1, (500, 200))
    return case(x, friedman(x) + rng.normal(size=200), 5)


@among(HARD)
def wide_correlated(rng):
    x = chained(rng, 300, 80, 0.7)
    x = x[np.r_[10, 100, 200, np.delete(np.arange(300), [10, 100, 200])]]
    return case(x, noisy(rng, 2 * x[0] - 2 * x[1] + 1.5 * x[2], 0.35), 3)


@among(HARD)
def wide_product(rng):
    x = rng.normal(size=(300, 150))
    return case(x, noisy(rng, 2 * x[0] * x[1] + x[2], 0.3), 3)


# Rows that belong together


@among(HARD)
def batches(rng):
    batch = np.repeat(np.arange(40), 12)
    x = np.vstack([rng.normal(size=(5, 480)), rng.normal(size=(5, 40))[:, batch]])
    y = x[0] + 0.5 * x[1] ** 2 + 1.5 * rng.normal(size=40)[batch] + 0.5 * rng.normal(size=480)
    made = case(x, y, 2, batch=labels(batch))
    made.settings["group_by"] = "batch"
    return made


@among(HARD)
def repeated_rows(rng):
    x = rng.normal(size=(10, 120))
    return case(np.repeat(x, 5, axis=1), np.repeat(noisy(rng, x[0] + x[1], 0.6), 5), 2)


def in_time(x: np.ndarray, y: np.ndarray, drivers: int = 0) -> Case:
    made = case(x, y, drivers)
    made.settings["ordered"] = True
    return made


@among(HARD)
def related_series(rng):
    x = drifting(rng, 10, 600, 0.95)
    return in_time(x, x[0] + 3 * np.tanh(x[1] / 2) + 0.7 * drifting(rng, 1, 600, 0.9)[0], 2)


# Laws drawn at random


EFFECTS = (
    lambda a, b, c: a,
    lambda a, b, c: a**2,
    lambda a, b, c: np.abs(a - 0.4),
    lambda a, b, c: np.sin(3 * a),
    lambda a, b, c: np.exp(a),
    lambda a, b, c: 1.0 * (a > 0.6),
    lambda a, b, c: np.floor(1.5 * a) % 2,
    lambda a, b, c: a * b,
    lambda a, b, c: np.maximum(a, b),
    lambda a, b, c: np.sin(2 * a) * np.cos(2 * b),
    lambda a, b, c: 1.0 * ((a > 0) ^ (b > 0)),
    lambda a, b, c: 1.0 * ((a > 0) & (b < 0.3)),
    lambda a, b, c: np.sin(2 * (a + b)),
    lambda a, b, c: a * b * c,
    lambda a, b, c: np.where(a > 0, b, c),
)
ARITIES = (1,) * 7 + (2,) * 6 + (3,) * 2
SCALES = (lambda a: a, lambda a: a, np.exp, lambda a: np.round(a, 1))


def random_law(rng: Generator, rows: int, idle: int, noise: float, proxies: int) -> Case:
    """A sum of two or three effects of like size. A proxy follows a driver, its square, or a whole effect."""
    sources, parts = [], []
    for effect in rng.choice(len(EFFECTS), rng.integers(2, 4)):
        drawn = rng.normal(size=(3, rows)) if rng.random() < 0.5 else rng.uniform(-1.7, 1.7, (3, rows))
        part = EFFECTS[effect](*drawn)
        parts.append(rng.uniform(0.6, 1) * part / part.std())
        sources += list(drawn[: ARITIES[effect]])
    followed = [*sources, *sources, *(source**2 for source in sources), *parts, *parts]
    more = {
        f"p{index}": noisy(rng, followed[rng.integers(len(followed))], rng.uniform(0.25, 0.6))
        for index in range(proxies)
    }
    # Rounding would make a proxy worth having.
    scales = SCALES[:-1] if proxies else SCALES
    x = np.array([scales[rng.integers(len(scales))](column) for column in (*sources, *rng.normal(size=(idle, rows)))])
    return case(x, noisy(rng, np.sum(parts, axis=0), noise), len(sources), **more)


RANDOM: dict[str, Scenario] = {
    "any-law": lambda rng: random_law(rng, 500, 8, 0.3, 0),
    "any-law-noisy": lambda rng: random_law(rng, 800, 8, 1.0, 0),
    "any-law-small": lambda rng: random_law(rng, 200, 8, 0.2, 0),
    "any-law-proxies": lambda rng: random_law(rng, 500, 5, 0.2, 4),
    "any-law-proxies-exact": lambda rng: random_law(rng, 500, 5, 0.0, 4),
}


def correlated_inputs(rng: Generator) -> Case:
    """Neighbours in a chain, or all inputs, correlate at 0.8."""
    rows = int(rng.choice([100, 200, 500]))
    chain, shared = chained(rng, 20, rows, 0.8), (2 * rng.normal(size=rows) + rng.normal(size=(20, rows))) / 5**0.5
    x = rng.permutation(chain if rng.random() < 0.5 else shared)
    return case(x, noisy(rng, x[0] + x[1] + np.tanh(2 * x[2]), rng.choice([0.3, 0.6])), 3)


# Nothing to find


def table_shape(rng: Generator) -> tuple[int, int]:
    """Inputs and rows."""
    return [(10, 500), (20, 200), (10, 60), (100, 80)][rng.integers(4)]


@among(NOISE)
def independent(rng):
    x = rng.uniform(size=table_shape(rng))
    return case(x, rng.normal(size=x.shape[1]), 0)


@among(NOISE)
def correlated(rng):
    x = chained(rng, *table_shape(rng), 0.9)
    return case(x, rng.normal(size=x.shape[1]), 0)


@among(NOISE)
def skewed(rng):
    x = rng.lognormal(0, 1.5, table_shape(rng))
    return case(x, rng.lognormal(0, 1.5, x.shape[1]), 0)


@among(NOISE)
def sparse_counts(rng):
    x = rng.poisson(0.2, table_shape(rng)).astype(float)
    return case(x, rng.negative_binomial(0.5, 0.3, x.shape[1]).astype(float), 0)


@among(NOISE)
def replicates(rng):
    x, times = rng.normal(size=(8, rng.choice([30, 60]))), rng.integers(2, 6)
    y = np.repeat(rng.normal(size=x.shape[1]), times)
    return case(np.repeat(x, times, axis=1), noisy(rng, y, 0.2), 0)


@among(SERIES)
def autoregressive(rng):
    series = drifting(rng, 9, 400, rng.choice([0.8, 0.95, 0.99]))
    return in_time(series[1:], series[0])


@among(SERIES)
def random_walks(rng):
    series = drifting(rng, 9, 400, 1.0)
    return in_time(series[1:], series[0])


@among(SERIES)
def smoothed_walks(rng):
    series = lfilter(np.ones(15), [1], drifting(rng, 9, 420, 0.98))[:, 20:]
    return in_time(series[1:], series[0])


@among(SERIES)
def walks_read_with_noise(rng):
    series = drifting(rng, 9, 400, 1.0) + 2 * rng.normal(size=(9, 400))
    return in_time(series[1:], series[0])


def twelve_rare_rows(rng):
    """Of 300. The one driver tells them from the rest with an AUC of 0.94."""
    x, is_rare = rng.normal(size=(6, 300)), np.arange(300) % 25 == 0
    columns = {f"x{at + 1}": line + 2.2 * is_rare * (at == 0) for at, line in enumerate(x)}
    return Case({**columns, "y": np.where(is_rare, "yes", "no")}, [{"x1"}])


FAMILIES = {
    "thesis": THESIS,
    "hard": HARD,
    "random": RANDOM,
    "correlated": {"correlated-inputs": correlated_inputs},
    "noise": NOISE,
    "series": SERIES,
    "rare": {"twelve-rare-rows": twelve_rare_rows},
}
