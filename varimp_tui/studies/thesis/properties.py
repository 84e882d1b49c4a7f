"""Table 2.1 as a measurement. Each property is a percentage, averaged over the scenarios.

Strict: the share of all importance that goes to true drivers. Conservative: the true drivers that get at least
1%. Reproducible: how much of the importance stays where it was under another seed, on the same table.
"""

from collections.abc import Iterator

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.results.importance import measure
from varimp_tui.core.results.report import Report
from varimp_tui.core.results.study import Section
from varimp_tui.core.scoring import shares
from varimp_tui.data.examples.catalog import BUILTINS
from varimp_tui.studies.thesis.evidence import Evidence, finding

PROPERTIES = ("strict", "conservative", "reproducible")
# A method has a property if it scores this much.
ENOUGH = 90.0
_VERDICT = "Verdict"
# The table's entries; None where it says "maybe". Its claims for linear models hold if the law is linear.
_CLAIMS: dict[str, tuple[bool | None, ...]] = {
    "linear.coefficient": (True, True, True),
    "pca.loading": (None, None, True),
    "network.saliency": (None, None, True),
    "forest.shuffle": (False, False, True),
    "symbolic.fitness": (True, True, True),
}
_OTHERS = ("forest.conditional", "lasso.coefficient", _VERDICT)


def sections(evidence: Evidence) -> Iterator[Section]:
    reports = {name: [result.report for result in evidence.results(name)] for name in evidence.datasets}
    table, findings = [["Method", *(name.capitalize() for name in PROPERTIES)]], []
    for method in (*_CLAIMS, *_OTHERS):
        scored = {name: _scores(name, method, runs) for name, runs in reports.items()}
        title = measure(method).title
        table.append([title, *(f"{score:.0f}%" for score in np.mean(list(scored.values()), axis=0))])
        linear = method == "linear.coefficient"
        fair = np.mean([row for name, row in scored.items() if not linear or name.startswith("linear")], axis=0)
        for name, claimed, score in zip(PROPERTIES, _CLAIMS.get(method, ()), fair, strict=False):
            if claimed is not None:
                claim = f"{title} is {'' if claimed else 'not '}{name}{' on a linear law' if linear else ''}."
                findings.append(finding(claim, (f"{score:.0f}%", bool(score >= ENOUGH) == claimed)))
    note = (
        f"Means over {len(reports)} scenarios. Strict: importance that goes to true drivers. Conservative: true "
        f"drivers that get at least 1%. Reproducible: importance that stays put under another seed. {ENOUGH:.0f}% "
        "counts as having the property."
    )
    yield Section(title="Table 2.1 Properties of each method", table=table, findings=findings, note=note)


def _scores(dataset: str, method: str, runs: list[Report]) -> list[float]:
    found = np.array([_shares(report, method) for report in runs])
    true = np.isin(runs[0].data.inputs, BUILTINS[dataset].drivers)
    moved = np.abs(found[1:] - found[0]).sum(axis=1).mean() / 2
    return [found[:, true].sum(axis=1).mean(), 100 * (found[:, true] >= 1).mean(), 100 - moved]


def _shares(report: Report, method: str) -> Array:
    """The verdict's drivers share equally."""
    if method == _VERDICT:
        return shares(np.isin(report.data.inputs, report.drivers).astype(np.float64))
    return np.array([report.importance[method][name].share for name in report.data.inputs])
