"""How each built-in table is made."""

from __future__ import annotations

import csv
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.paths import shipped
from varimp_tui.data.examples import jobs

GRAVITY = 6.67428e-11
WEIGHTS = (10, 10, 5, 1)


def generate(name: str, seed: int) -> Arrays:
    if name in GENERATORS:
        return GENERATORS[name](np.random.default_rng(seed))
    with (shipped("datasets") / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return {header: _typed(cells) for header, *cells in zip(*csv.reader(file), strict=True)}


def _typed(cells: list[str]) -> Array:
    if cells[0][0].isalpha():
        return np.array(cells)
    return np.array([float(cell or "nan") for cell in cells])


def _numbered(x: Array) -> Arrays:
    return {f"x{number}": column for number, column in enumerate(x, 1)}


def _mixed(rng: Generator, source: Array, share: float, copies: int = 1) -> Array:
    """`share` of the source, and uniform noise for the rest. Each row of the source gives `copies` rows."""
    repeated = np.repeat(np.atleast_2d(source), copies, axis=0)
    return share * repeated + (1 - share) * rng.random(repeated.shape)


def _grid(*axes: Array) -> Array:
    return np.array([axis.ravel() for axis in np.meshgrid(*axes, indexing="ij")])


def _linear(x: Array, weights: tuple[int, ...] = WEIGHTS) -> Arrays:
    return {**_numbered(x), "y": np.sum([weight * x[at] for at, weight in enumerate(weights)], axis=0)}


def _linear_imbalanced(rng: Generator) -> Arrays:
    x = rng.random((10, 900))
    x[0, rng.permutation(900)[:800]] *= 0.1
    return _linear(x)


def _linear_proxies(rng: Generator) -> Arrays:
    x = rng.random((10, 500))
    return _linear(np.vstack([x, _mixed(rng, x[0], 0.9, copies=10)]))


def _linear_correlated(rng: Generator) -> Arrays:
    x = rng.random((10, 500))
    x[[1, 3, 4, 5]] = _mixed(rng, x[2], 0.5, copies=4)
    return _linear(x, (10,) * 6 + (1,))


def _linear_noisy(rng: Generator) -> Arrays:
    x = rng.random((10, 500))
    return {**_linear(x), **_numbered(_mixed(rng, x, 0.5))}


def _bodies(rng: Generator, rows: int) -> Array:
    """Two masses in [0, 1] and their distance in [1, 2]."""
    return rng.random((3, rows)) + np.array([[0], [0], [1]])


def _gravitation(bodies: Array, others: Array, measured: Array | None = None) -> Arrays:
    m1, m2, r = bodies
    shown = dict(zip(("m1", "m2", "r"), bodies if measured is None else measured, strict=True))
    return {**shown, **_numbered(others), "F": GRAVITY * m1 * m2 / r**2}


def _newton(rng: Generator, rows: int, idle: int) -> Arrays:
    return _gravitation(_bodies(rng, rows), rng.random((idle, rows)))


def _newton_imbalanced(rng: Generator) -> Arrays:
    bodies = _bodies(rng, 250)
    # The thesis does not say how many rows crowd together; this leaves the 50 of the plain problem.
    bodies[0, rng.permutation(250)[:200]] = rng.uniform(0.45, 0.55, 200)
    return _gravitation(bodies, rng.random((10, 250)))


def _newton_noisy(rng: Generator) -> Arrays:
    bodies = _bodies(rng, 200)
    return _gravitation(bodies, rng.random((10, 200)), measured=_mixed(rng, bodies, 0.7))


def _newton_proxies(rng: Generator) -> Arrays:
    bodies = _bodies(rng, 150)
    return _gravitation(bodies, _mixed(rng, bodies, 0.7, copies=10))


def _ball(x: Array) -> Arrays:
    return {**_numbered(x), "y": 10 / (5 + ((x - 3) ** 2).sum(axis=0))}


def _sine(_: Generator) -> Arrays:
    x1, x2 = _grid(np.linspace(0, 2 * np.pi, 11), np.linspace(1, 5, 11))
    return {"x1": x1, "x2": x2, "y": x2 * np.sin(x1)}


def _salustowicz(_: Generator) -> Arrays:
    x1, x2 = _grid(np.linspace(0.05, 10, 100), np.linspace(0.05, 10.05, 100))
    cos, sin = np.cos(x1), np.sin(x1)
    return {"x1": x1, "x2": x2, "y": np.exp(-x1) * x1**3 * cos * sin * (cos * sin**2 - 1) * (x2 - 5)}


def _picture(_: Generator) -> Arrays:
    """A face against a shaded wall: smooth slopes, sharp edges and small details. x1 runs right and x2 up."""
    x1, x2 = _grid(np.arange(150.0), np.arange(150.0))

    def oval(across: float, up: float, half_width: float, half_height: float) -> Array:
        return ((x1 - across) / half_width) ** 2 + ((x2 - up) / half_height) ** 2 <= 1

    grey = 0.05 + 0.25 * x1 / 149
    for region, shade in (
        (oval(75, 0, 64, 36), 0.9),  # coat
        (oval(75, 38, 14, 24), 0.45),  # neck
        (oval(75, 99, 44, 43), 0.8),  # hair
        (oval(75, 82, 35, 42), 0.15 + 0.25 * (x1 - 40) / 70),  # face
        (oval(60, 93, 9, 6) | oval(90, 93, 9, 6), 0.0),  # eyes
        (oval(60, 93, 4, 5) | oval(90, 93, 4, 5), 1.0),  # pupils
        (oval(75, 77, 4, 7), 0.5),  # nose
        (oval(75, 66, 19, 14) & ~oval(75, 72, 23, 13), 0.85),  # smile
    ):
        grey = np.where(region, shade, grey)
    return {"x1": x1, "x2": x2, "y": grey}


def _ramp(_: Generator) -> Arrays:
    """The thesis gives its model of the colours (Table 4.2), not its samples: these are that model's, rounded."""
    i = np.linspace(0, 1, 20)
    return {"i": i, "green": np.round(49.667 + 20669.4 * i**2 / (540 * i**4 + 9.536))}


def _xor(rng: Generator) -> Arrays:
    x = rng.integers(2, size=(10, 500)).astype(np.float64)
    return {**_numbered(x), "y": (x[0] - x[1]) ** 2}


GENERATORS: dict[str, Callable[[Generator], Arrays]] = {
    "linear": lambda rng: _linear(rng.random((10, 500))),
    "linear-imbalanced": _linear_imbalanced,
    "linear-weak": lambda rng: _linear(rng.random((10, 500)), (10,) * 8 + (1,)),
    "linear-proxies": _linear_proxies,
    "linear-correlated": _linear_correlated,
    "linear-noisy": _linear_noisy,
    "newton": partial(_newton, rows=50, idle=0),
    "newton-spurious": partial(_newton, rows=50, idle=50),
    "newton-spurious-500": partial(_newton, rows=500, idle=50),
    "newton-imbalanced": _newton_imbalanced,
    "newton-noisy": _newton_noisy,
    "newton-proxies": _newton_proxies,
    "ball": lambda rng: _ball(rng.uniform(0.05, 6.05, (5, 1024))),
    "ball-grid": lambda _: _ball(_grid(*[np.linspace(0.05, 6.05, 4)] * 5)),
    "sine": _sine,
    "salustowicz": _salustowicz,
    "picture": _picture,
    "ramp": _ramp,
    "xor": _xor,
    "moulding": jobs.moulding,
    "reaction": jobs.reaction,
    "dryer": jobs.dryer,
    "curing": jobs.curing,
}
