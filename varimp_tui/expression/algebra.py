"""Simplifying with SymPy, which may run for ever or be wrong: it works in its own process, and is checked."""

import json
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from varimp_tui.core.errors import FormulaError
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.evaluation import Columns, columns_of, sensitivities, values_of
from varimp_tui.expression.simplify import simplify
from varimp_tui.syntax.parser import parse
from varimp_tui.syntax.printing import to_text
from varimp_tui.syntax.tree import Expression, Level, Variable, size, subtrees

SECONDS = 8.0
_POINTS = 400


class Simplified(NamedTuple):
    tree: Expression
    # Whether SymPy was stopped at the time limit, so that a simpler form may exist.
    timed_out: bool


def simplify_deeply(
    tree: Expression, data: Dataset | None = None, seconds: float = SECONDS, stop: threading.Event | None = None
) -> Simplified:
    """The smallest of our own form and those of SymPy's that give the same numbers. `stop` ends the wait early."""
    own = simplify(tree)
    answers, timed_out = _ask_sympy(own, seconds, stop or threading.Event())
    columns = _test_points(own, data)
    smaller = [answer for answer in map(simplify, answers) if size(answer) < size(own)]
    return Simplified(min([own, *(a for a in smaller if agrees(own, a, columns))], key=size), timed_out)


def agrees(tree: Expression, other: Expression, columns: Columns) -> bool:
    """Whether `other` matches `tree`, within what rounding explains, on the points where `tree` is defined."""
    rows = max((len(column) for column in columns.values()), default=1)
    expected, found = values_of(tree, columns, rows), values_of(other, columns, rows)
    with np.errstate(all="ignore"):
        # To first order, a rounding error in a subtree reaches the result in proportion to this.
        exposure = sum(np.nan_to_num(np.abs(value * slope)) for _, value, slope in sensitivities(tree, columns))
        close = np.abs(found - expected) <= 1e-11 * exposure
    defined = np.isfinite(expected)
    return bool(defined.any() and close[defined].all())


def _test_points(tree: Expression, data: Dataset | None) -> Columns:
    """Points of several sizes, half of them positive throughout, and some of the data's own rows."""
    random = np.random.default_rng(0)
    own_rows = columns_of(tree, data.x[:: max(1, data.rows // _POINTS)], data.inputs) if data else {}
    sizes = 10 ** random.uniform(-1, 1.5, _POINTS)
    columns = {}
    for leaf in dict.fromkeys(node for node in subtrees(tree) if isinstance(node, Variable | Level)):
        points = sizes * random.uniform(np.resize([-1, 0], _POINTS), 1)
        drawn = random.integers(0, 2, _POINTS) if isinstance(leaf, Level) else points
        columns[leaf] = np.concatenate([drawn, own_rows.get(leaf, [])], dtype=float)
    return columns


def _ask_sympy(tree: Expression, seconds: float, stop: threading.Event) -> tuple[list[Expression], bool]:
    # Not multiprocessing, which cannot start under the app's replaced stderr. -P keeps the user's folder off the path.
    command = [sys.executable, "-P", "-m", "varimp_tui.expression.sympy_bridge"]
    request: bytes | None = json.dumps({"formula": to_text(tree), "seconds": seconds}).encode()
    deadline = time.monotonic() + seconds
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        try:
            while child.returncode is None and time.monotonic() < deadline and not stop.is_set():
                with suppress(subprocess.TimeoutExpired):
                    child.communicate(request, timeout=0.1)
                request = None
            timed_out = child.returncode is None
        finally:
            child.kill()
        output, _ = child.communicate()
    answers = []
    for line in output.splitlines():
        # The last line may be cut short, and an expansion may be past the parser's limits.
        with suppress(ValueError, FormulaError):
            answers.append(parse(json.loads(line)))
    return answers, timed_out
