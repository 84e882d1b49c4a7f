"""Table 2.1 as a measurement. Each property is a percentage, averaged over the scenarios."""

from collections.abc import Iterator

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.results.importance import Importance, measure
from varimp_tui.core.results.report import Report
from varimp_tui.core.results.study import Section
from varimp_tui.core.scoring import shares
from varimp_tui.data.examples.catalog import BUILTINS
from varimp_tui.studies.thesis.evidence import Certain, Check, Evidence, beside, findings
from varimp_tui.studies.thesis.formula_measures import measured_on_law

PROPERTIES = {
    "interpretable": "pairs of a driver and a clearly weaker input that it puts in order",
    "strict": "importance that goes to true drivers",
    "conservative": "true drivers that get at least 1%",
    "reproducible": "importance that stays put under another seed",
    "universal": "how evenly it rates drivers that have the same part in the law",
}
# A method has a property if it scores this much.
ENOUGH = 90.0
_VERDICT, _SEARCH = "Verdict", "symbolic.fitness"
# The table's entries; None where it says "maybe". Its claims for linear models hold if the law is linear.
_CLAIMS: dict[str, tuple[bool | None, ...]] = {
    "linear.coefficient": (True, True, True, True, True),
    "pca.loading": (False, None, None, True, False),
    "network.saliency": (True, None, None, True, False),
    "forest.shuffle": (True, False, False, True, False),
    _SEARCH: (True, True, True, True, True),
}
_OTHERS = ("forest.conditional", "lasso.coefficient", "network.pruning", _VERDICT)
# They draw no random numbers.
_DETERMINISTIC = ("linear.coefficient", "pca.loading")


def sections(evidence: Evidence) -> Iterator[Section]:
    laws = {name: measured_on_law(name, evidence.result(name, "default")) for name in evidence.datasets}

    def scored(method: str, variant: str = "default", only: str = "") -> Array:
        runs = {
            name: [each.report for each in evidence.results(name, variant)] for name in laws if name.startswith(only)
        }
        return np.mean([_scores(name, laws[name], method, reports) for name, reports in runs.items()], axis=0)

    rows = {measure(method).title: scored(method) for method in _CLAIMS if method != _SEARCH}
    rows |= {"Thesis GP": scored(_SEARCH, "thesis"), "Default search": scored(_SEARCH)}
    rows |= {measure(method).title: scored(method) for method in _OTHERS}
    found = findings(_claims("linear.coefficient", scored("linear.coefficient", only="linear"), " on a linear law"))
    for method in list(_CLAIMS)[1:-1]:
        found += findings(_claims(method, rows[measure(method).title]))
    found += beside(_claims(_SEARCH, rows["Thesis GP"]), _claims(_SEARCH, rows["Default search"]))
    meanings = " ".join(f"{name.capitalize()}: {meaning}." for name, meaning in PROPERTIES.items())
    yield Section(
        title="Table 2.1 Properties of each method",
        table=[
            ["Method", "Interpr.", "Strict", "Conserv.", "Reprod.", "Universal"],
            *([title, *(f"{score:.0f}%" for score in scores)] for title, scores in rows.items()),
        ],
        findings=found,
        note=f"Means over {len(laws)} scenarios. {meanings} {ENOUGH:.0f}% counts as having the property.",
    )


def _claims(method: str, scores: Array, condition: str = "") -> dict[str, Check]:
    claims: dict[str, Check] = {}
    for name, claimed, score in zip(PROPERTIES, _CLAIMS[method], scores, strict=True):
        if claimed is not None:
            check = f"{score:.0f}%", bool(score >= ENOUGH) == claimed
            is_certain = name == "reproducible" and method in _DETERMINISTIC
            claim = f"{measure(method).title} is {'' if claimed else 'not '}{name}{condition}."
            claims[claim] = Certain(*check) if is_certain else check
    return claims


def _scores(dataset: str, law: dict[str, Importance], method: str, runs: list[Report]) -> list[float]:
    found, inputs = np.array([_shares(report, method) for report in runs]), runs[0].data.inputs
    true = np.isin(inputs, BUILTINS[dataset].drivers)
    sizes, slopes = (
        np.array([law[name][each].share for each in inputs]) for name in ("formula.derive-scaled", "formula.derive")
    )
    stronger, weaker = np.nonzero(sizes[:, None] > 2 * sizes)
    equals = found[
        :, np.isclose(slopes, slopes.max()) if dataset.startswith("linear") else np.isin(inputs, ["m1", "m2"])
    ]
    means = equals.mean(axis=1, keepdims=True)
    return [
        100 * np.mean(1 + np.sign(found[:, stronger] - found[:, weaker])) / 2,
        found[:, true].sum(axis=1).mean(),
        100 * (found[:, true] >= 1).mean(),
        100 - np.abs(found[1:] - found[0]).sum(axis=1).mean() / 2,
        100 * (1 - np.mean(np.abs(equals - means) / np.maximum(means, 1e-9))),
    ]


def _shares(report: Report, method: str) -> Array:
    """The verdict's drivers share equally."""
    if method == _VERDICT:
        return shares(np.isin(report.data.inputs, report.drivers).astype(np.float64))
    return np.array([report.importance[method][name].share for name in report.data.inputs])
