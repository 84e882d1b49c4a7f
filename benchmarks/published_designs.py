"""Generated experiments in the textbooks' layouts, in natural units and random run order. For `published.py`.

Two to four factors are active, by lines, products and, where there are three levels or more, squares. Each effect is
4 to 12 of its own standard errors, as the clear effects of the published experiments are.
"""

from collections.abc import Iterable
from itertools import combinations, combinations_with_replacement, product
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.linalg import circulant


class Experiment(NamedTuple):
    name: str
    table: dict[str, np.ndarray]
    active: list[str]


def factorial(factors: int, *generators: str, levels: tuple[float, ...] = (-1, 1)) -> np.ndarray:
    """Each generator adds a factor: `abc` is the product of the first three."""
    runs = np.array(list(product(levels, repeat=factors)), dtype=float)
    added = [runs[:, ["abcde".index(letter) for letter in word]].prod(axis=1) for word in generators]
    return np.column_stack([runs, *added])


def plackett_burman(first_run: str, factors: int) -> np.ndarray:
    runs = circulant([1.0 if sign == "+" else -1.0 for sign in first_run])
    return np.vstack([runs, -np.ones(len(runs))])[:, :factors]


def central_composite(factors: int) -> np.ndarray:
    star = 2 ** (factors / 4) * np.eye(factors)
    return np.vstack([factorial(factors), star, -star, np.zeros((4, factors))])


def box_behnken(factors: int) -> np.ndarray:
    edges = [factorial(2) @ np.eye(factors)[list(pair)] for pair in combinations(range(factors), 2)]
    return np.vstack([*edges, np.zeros((3, factors))])


LAYOUTS = {
    "2^3 twice": np.tile(factorial(3), (2, 1)),
    "2^4": factorial(4),
    "2^4 with centre runs": np.vstack([factorial(4), np.zeros((4, 4))]),
    "2^5": factorial(5),
    "2^(5-1)": factorial(4, "abcd"),
    "2^(6-2)": factorial(4, "abc", "bcd"),
    "2^(7-2)": factorial(5, "abcd", "abde"),
    "Plackett-Burman 12": plackett_burman("++-+++---+-", 7),
    "Plackett-Burman 20": plackett_burman("++--++++-+-+----++-", 12),
    "3^3": factorial(3, levels=(-1, 0, 1)),
    "central composite 3": central_composite(3),
    "central composite 4": central_composite(4),
    "Box-Behnken 4": box_behnken(4),
}


def designed_experiment(draw: int) -> Experiment:
    random, name = np.random.default_rng(draw), list(LAYOUTS)[draw % len(LAYOUTS)]
    coded = random.permutation(LAYOUTS[name])
    runs, factors = coded.shape
    active = random.choice(factors, random.integers(2, min(4, factors - 1, runs // 4) + 1), replace=False)
    effects = [coded[:, at] for at in active]
    effects += [coded[:, list(pair)].prod(axis=1) for pair in combinations(active, 2) if random.random() < 0.3]
    effects += [coded[:, at] ** 2 for at in active if "^" not in name[:2] or name == "3^3" if random.random() < 0.4]
    effects = [effect / effect.std() for effect in effects if effect.std()]
    sizes = random.choice([-1, 1], len(effects)) * np.exp(random.uniform(np.log(4), np.log(12), len(effects)))
    return _measured(f"{name}, draw {draw}", coded, sizes / runs**0.5 @ effects, active, random)


def response_surface(draw: int, is_flat: bool = False) -> Experiment:
    """All factors or all but one are active, by most terms of their quadratic, each of 2 to 8 standard errors."""
    random, name = np.random.default_rng(draw), list(LAYOUTS)[-1 - draw % 4]
    coded = random.permutation(LAYOUTS[name])
    runs, factors = coded.shape
    some = random.choice(factors, factors - random.integers(2), replace=False).tolist()
    terms = [*combinations(some, 1), *combinations_with_replacement(some, 2)]
    terms = [list(term) for term in terms if random.random() < 0.7 and not is_flat]
    y = np.zeros(runs)
    for effect in (coded[:, term].prod(axis=1) for term in terms):
        y += random.choice([-2, 2]) * 4 ** random.random() * effect / effect.std() / runs**0.5
    return _measured(f"{name}, draw {draw}", coded, y, {at for term in terms for at in term}, random)


def _measured(name: str, coded: np.ndarray, y: np.ndarray, active: Iterable[int], random: Generator) -> Experiment:
    runs, factors = coded.shape
    y = y + random.normal(size=runs)
    steps = random.choice([0.05, 0.5, 2, 5, 25], factors)
    natural = steps * (random.integers(3, 20, factors) + coded)
    table = {f"x{at + 1}": column.round(4) for at, column in enumerate(natural.T)}
    table["y"] = (random.choice([0.1, 1, 10]) * (random.uniform(20, 80) + y)).round(3)
    return Experiment(name, table, [f"x{at + 1}" for at in active])
