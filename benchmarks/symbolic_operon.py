"""Operon, the peer of the symbolic benchmark. Needs `pip install pyoperon`."""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from pyoperon.sklearn import SymbolicRegressor
from symbolic_problems import Problem


def _regressor(seconds: float, seed: int, more_symbols: str = "", **effort: int) -> SymbolicRegressor:
    return SymbolicRegressor(
        allowed_symbols=f"add,sub,mul,div,square,sqrt,exp,log,sin,cos,{more_symbols}constant,variable",
        objectives=["r2", "length"],
        max_length=30,
        max_time=int(seconds),
        generations=10**7,
        max_evaluations=10**12,
        n_threads=1,
        random_state=seed,
        **effort,
    )


def front_predictions(problem: Problem, seconds: float) -> Iterator[np.ndarray]:
    """For the test rows, from each model of two searches: on the target and, if it has one sign, on its logarithm."""
    train, sign = problem.train, np.sign(problem.train.y[0])
    x, fresh = (np.asfortranarray(rows.x / np.median(np.abs(train.x), axis=0)) for rows in (train, problem.test))
    scale = np.median(np.abs(train.y))
    views = [(train.y / scale, lambda values: values)]
    if (train.y * sign > 0).all():
        views.append((np.log(sign * train.y / scale), lambda values: sign * np.exp(values)))
    for y, undo in views:
        model = _regressor(seconds, problem.number, "pow,tanh,", population_size=1000, optimizer_iterations=10)
        # pyoperon raises if a model on its front overflows in single precision.
        with np.errstate(all="ignore"), suppress(ValueError):
            model.fit(x, y)
            for member in model.pareto_front_:
                yield scale * undo(model.evaluate_model(member["tree"], fresh).astype(np.float64))


def run_operon(problem: Problem, seconds: float) -> dict[str, Any]:
    """On a law, the best test error of any model on its front; on a table, that of its most accurate model."""
    train, test = problem.train, problem.test
    # A shift would hide a law's form, so only tables are centred.
    x_shift, y_shift = (0.0, 0.0) if problem.law else (train.x.mean(axis=0), train.y.mean())
    x_scale, y_scale = train.x.std(axis=0), train.y.std()
    model = _regressor(seconds, problem.number, population_size=500, optimizer_iterations=5)
    start = time.perf_counter()
    model.fit(np.asfortranarray((train.x - x_shift) / x_scale), (train.y - y_shift) / y_scale)
    wall = time.perf_counter() - start

    def squared_error(member: dict[str, Any]) -> float:
        predicted = model.evaluate_model(member["tree"], np.asfortranarray((test.x - x_shift) / x_scale))
        return float(np.mean((predicted * y_scale + y_shift - test.y) ** 2))

    row = {"wall": wall, "stats": {key: value for key, value in model.stats_.items() if isinstance(value, int | float)}}
    if problem.law:
        return row | {"error": float(np.nanmin(list(map(squared_error, model.pareto_front_))) / test.y.var())}
    best = min(model.pareto_front_, key=lambda member: member["mean_squared_error"])
    return row | {"rmse": squared_error(best) ** 0.5, "formula": best["model"]}
