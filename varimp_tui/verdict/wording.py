"""The verdict's summary and warnings."""

from __future__ import annotations

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.results.report import Findings
from varimp_tui.core.text import count, listing, places
from varimp_tui.verdict.outcome import Outcome
from varimp_tui.verdict.sample import Sample
from varimp_tui.verdict.shapes import standardised


def too_few_rows(sample: Sample) -> str:
    groups = sample.data.groups
    rows = count(sample.rows, "row") + ("" if groups is None else f" in {count(int(groups.max()) + 1, 'group')}")
    return f"Too few rows to tell what drives {sample.data.target}: only {rows}."


def summary(target: str, outcome: Outcome, drivers: list[str], recommended: int | None) -> str:
    if outcome.name == "nothing":
        return f"Nothing here predicts {target} better than chance."
    if outcome.name == "diffuse":
        said = f"{target} is predictable (held-out R² {_r2(outcome.best_loss)}), but no small set of inputs suffices."
        return f"{said} The clearest {'is' if len(drivers) == 1 else 'are'} {listing(drivers)}." if drivers else said
    verb = "drives" if len(drivers) == 1 else "drive"
    said = f"{listing(drivers)} {verb} {target} (held-out R² {_r2(outcome.drivers_loss)})."
    if recommended and recommended < len(drivers):
        said += f" {count(recommended, 'input')} {'predicts' if recommended == 1 else 'predict'} nearly as well."
    return said


def fall(effect: float) -> str:
    return f"falls by {effect:.3f}" if effect >= 0.001 else "falls by less than 0.001"


def named(findings: Findings) -> list[str]:
    """The drivers, as the summary calls them."""
    verdict = findings.verdict or {}
    return [f"the absence of {name}" if verdict[name].absence == "only" else name for name in findings.drivers]


def warnings(sample: Sample, errors: Array, outliers: int) -> list[str]:
    """`errors` are those of the drivers' model, and `outliers` counts the rows that lie far from it."""
    data = sample.data
    found = []
    if sample.repeats:
        found.append(f"The verdict counts repeated rows once, which leaves {count(sample.rows, 'row')}.")
    if sample.slips:
        rows = places("line" if data.has_lines else "row", sample.slips)
        found.append(f"The verdict leaves out {rows}, where {data.target} is off the scale of all other rows.")
    if sample.rows + sample.repeats + len(sample.slips) < sample.table_rows:
        found.append(f"The verdict rests on a sample of {count(sample.rows, 'row')}, and may miss a very small effect.")
    if outliers:
        found.append(
            f"{data.target} lies far from what the drivers predict in {count(outliers, 'row')}. "
            "The tests limit the weight of such rows; RMSE and R² count them in full."
        )
    if data.units() is None and errors.std() > 1e-4:
        chance = 4 / np.sqrt(sample.rows)
        # Files are often sorted by class, which makes neighbours alike and does no harm.
        is_sorted = sample.has_classes and np.count_nonzero(np.diff(data.y)) < 10
        if not is_sorted and (_carry(errors) > max(0.3, chance) or _carry(data.y) > max(0.8, chance)):
            found.append(
                f"Neighbouring rows resemble each other in {data.target}. If rows follow in time, pass --ordered; "
                "if they come in batches, --group-by. Otherwise the verdict may be too sure of itself."
            )
    return found


def _carry(values: Array) -> float:
    """The correlation of each row with the next."""
    values = standardised(values)
    return float(np.mean(values[1:] * values[:-1]))


def _r2(loss: float) -> str:
    return f"{1 - loss:.3f}" if loss < 0.01 else f"{1 - loss:.2f}"
