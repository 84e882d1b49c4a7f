"""Operon, the peer of the symbolic benchmark. Needs `pip install pyoperon`."""

import time
from typing import Any

import numpy as np
from pyoperon.sklearn import SymbolicRegressor
from symbolic_problems import Problem


def run_operon(problem: Problem, seconds: float) -> dict[str, Any]:
    """On a law, the best test error of any model on its front; on a table, that of its most accurate model."""
    train, test = problem.train, problem.test
    # A shift would hide a law's form, so only tables are centred.
    x_shift, y_shift = (0.0, 0.0) if problem.law else (train.x.mean(axis=0), train.y.mean())
    x_scale, y_scale = train.x.std(axis=0), train.y.std()
    model = SymbolicRegressor(
        allowed_symbols="add,sub,mul,div,square,sqrt,exp,log,sin,cos,constant,variable",
        objectives=["r2", "length"],
        max_length=30,
        population_size=500,
        optimizer_iterations=5,
        max_time=int(seconds),
        generations=10**7,
        max_evaluations=10**12,
        n_threads=1,
        random_state=problem.number,
    )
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
