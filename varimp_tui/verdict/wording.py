"""The verdict's summary and warnings."""

from collections.abc import Iterator

import numpy as np

from varimp_tui.core.messages import detail, places, say
from varimp_tui.core.results.report import Findings
from varimp_tui.core.results.verdict import SHORTFALL, Conclusion, Judgement
from varimp_tui.core.text import count, listing
from varimp_tui.data.dataset import Dataset
from varimp_tui.drivers.choice import Choice
from varimp_tui.model.sample import Rows

_ALL_PARTS = "Compare their effects with each other."


def unusual_rows(sample: Dataset) -> int:
    """How many lack the target's commonest value."""
    return sample.rows - int(np.unique(sample.y, return_counts=True)[1].max())


def too_few_rows(sample: Dataset) -> str:
    groups = sample.groups
    rows = count(sample.rows, "row") + ("" if groups is None else f" in {count(int(groups.max()) + 1, 'group')}")
    if 0 < (unusual := unusual_rows(sample)) < sample.rows / 2:
        rows += f", all but {unusual} with the same value"
    return f"Too few rows to tell what drives {sample.target}: only {rows}."


def summary(data: Dataset, findings: Findings, conclusion: Conclusion, choice: Choice) -> str:
    target = data.target
    if findings.outcome == "nothing":
        held = f"With {listing(findings.adjusted)} held, nothing else" if findings.adjusted else "Nothing here"
        said = f"{held} predicts {target} better than chance."
        if choice.wanders:
            return f"{said} It drifts over time, but no input changes in step with it."
        return said + " It differs between the groups of rows, for reasons that no input shows." * (
            choice.intraclass > 0.5
        )
    drivers = [_called(name, (findings.verdict or {})[name]) for name in findings.drivers]
    if findings.outcome == "diffuse":
        said = f"{target} can be predicted (held-out R² {_r2(conclusion.r2)}), but only from many inputs together."
        return f"{said} The clearest {'is' if len(drivers) == 1 else 'are'} {listing(drivers)}." if drivers else said
    verb = "drives" if len(drivers) == 1 else "drive"
    r2 = conclusion.drivers_r2 or 0.0
    doubt = ", but too weakly to help in predicting new rows" * (r2 < 0.005)
    said = f"{listing(drivers)} {verb} {target}{doubt} (held-out R² {_r2(r2)})."
    if (enough := conclusion.recommended) and enough < len(drivers) and not doubt:
        said += f" {enough} of them {'predicts' if enough == 1 else 'predict'} nearly as well."
    if conclusion.r2 > max(r2, 0) + SHORTFALL:
        said += f" All inputs together may do better ({_r2(conclusion.r2)})."
    return said


def _called(name: str, judgement: Judgement) -> str:
    if judgement.absence == "only":
        return f"the absence of {name}"
    if not (twins := judgement.interchangeable):
        return name
    shown = twins if len(twins) < 3 else [twins[0], f"{len(twins) - 1} more"]
    return f"one of ({', '.join([name, *shown])})"


def row_warnings(data: Dataset, rows: Rows) -> Iterator[str]:
    kept = count(len(rows.kept), "row")
    if rows.repeats:
        yield f"Duplicate rows count only once, which leaves {kept}."
    if len(rows.slips):
        slips = places("line" if data.has_lines else "row", data.origins_of(rows.slips).tolist())
        yield say("The tests leave out {}, where {} is far outside the range of all other rows.", slips, data.target)
    if len(rows.kept) + rows.repeats + len(rows.slips) < data.rows:
        yield f"The tests rest on a sample of {kept}, and may miss a very small effect."


def sum_warnings(sample: Dataset, drivers: list[int], sums: list[tuple[list[int], float]]) -> Iterator[str]:
    for parts, total in sums:
        others = [sample.names[part] for part in parts if part not in drivers]
        named, total = listing([sample.names[part] for part in parts], 8), float(f"{total:.3g}")
        said = f"{named} sum to nearly a constant ({total:,g})"
        meant = f"Each effect is that of replacing {listing(others, 3)}." if others else _ALL_PARTS
        yield f"{said}, so more of one is less of another." + detail(meant)


def error_warnings(data: Dataset, outliers: int) -> Iterator[str]:
    """`outliers` counts the rows that lie far from the drivers' model."""
    if outliers:
        yield (
            f"{data.target} lies far from what the drivers predict in {count(outliers, 'row')}."
            + detail("The tests give such outliers less weight, but RMSE and R² count them in full.")
        )


def _r2(r2: float) -> str:
    return f"{r2:.3f}" if r2 > 0.99 else f"{r2:.2f}"
