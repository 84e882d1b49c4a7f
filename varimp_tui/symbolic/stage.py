"""The symbolic stage: one search for a number or for two classes, and one for each of more classes."""

import math
from functools import partial

import numpy as np

from varimp_tui.core.arrays import Array
from varimp_tui.core.responses import Classes
from varimp_tui.core.results.report import Findings
from varimp_tui.core.results.symbolic import SymbolicReport
from varimp_tui.core.scoring import pooled
from varimp_tui.core.settings.symbolic import SymbolicSettings
from varimp_tui.core.text import visible
from varimp_tui.core.work import Later, StageOutput, Stopped, Work, never
from varimp_tui.data.class_work import ClassWork
from varimp_tui.data.dataset import Dataset
from varimp_tui.symbolic.algorithms import ALGORITHMS
from varimp_tui.symbolic.breeder import Breeder
from varimp_tui.symbolic.budget import cascade_seconds, default_cascades, evolution_count
from varimp_tui.symbolic.checks import check, idle_settings
from varimp_tui.symbolic.doubts import poor_fit
from varimp_tui.symbolic.ensemble import predictions
from varimp_tui.symbolic.genomes import Node, genomes_of, sum_of, term, values_of
from varimp_tui.symbolic.readings import readings_of
from varimp_tui.symbolic.search import Search

# A front in mid-search holds the search up for as long as its conclusion takes, so a short search shows none.
_SHORT_SECONDS = 5.0


def run(data: Dataset, settings: SymbolicSettings, work: Work, drivers: Later = never) -> StageOutput:
    check(data, settings)
    idle = idle_settings(data, settings)
    labels = response.modelled if isinstance(response := data.response, Classes) else [0]
    shares, searches = [0.0] * len(labels), list[Search]()

    def live() -> Findings:
        return _together(data, [searches[0].so_far()]).findings

    def report(place: int, done: float) -> None:
        shares[place] = done
        is_worth_it = len(labels) == 1 and work.elapsed() > _SHORT_SECONDS
        work.report(sum(shares) / len(shares), live if is_worth_it else None)

    for place, label in enumerate(labels):
        own = ClassWork(work, data, label) if data.classes else work
        shared, guided_by = _shared(settings, len(labels)), never if data.classes else drivers
        searches.append(Search(data.against_rest(label), shared, own, partial(report, place), guided_by))
    try:
        # In turns, so that a stopped run has a formula for every class.
        while sum(search.advance() for search in searches):
            pass
        output = _together(data, [search.concluded() for search in searches])
        return StageOutput(output.findings.merged(Findings(warnings=idle)), output.arrays)
    except Stopped:
        if not all(search.has_begun for search in searches):
            raise
        return _together(data, [search.so_far(is_stopped=True) for search in searches])


def _shared(settings: SymbolicSettings, searches: int) -> SymbolicSettings:
    """A limit in time is for all searches together, and the default effort grows as the root of their number."""
    if searches == 1:
        return settings
    return settings.model_copy(
        update={"time": settings.time and settings.time / searches, "effort": settings.effort / searches**0.5}
    )


def _together(data: Dataset, outputs: list[StageOutput]) -> StageOutput:
    findings, arrays = outputs[0].findings, outputs[0].arrays
    reports = [report for output in outputs if (report := output.findings.symbolic)]
    report = reports[0]
    if data.classes:
        arrays = {
            "held_out": np.array([output.arrays["held_out"] for output in outputs]),
            "scored_rows": arrays["scored_rows"],
        }
        for name in "front_held_out", "fold_formulas", "formula_folds":
            arrays |= {f"{name}_{place}": output.arrays[name] for place, output in enumerate(outputs)}
        accuracy = data.response.accuracy(data.response.predictions(arrays["held_out"]), in_detail=True)
        report = report.model_copy(update=accuracy.figures())
        if len(outputs) > 1:
            report = SymbolicReport.of_classes(
                dict(zip(data.classes, reports, strict=True)), data.classes[data.positive], accuracy
            )
            warnings = [
                f"For {visible(label)}: " + warning
                for label, output in zip(data.classes, outputs, strict=True)
                for warning in output.findings.warnings
            ]
            findings = Findings(
                importance=pooled([output.findings.importance for output in outputs]), warnings=warnings
            )
    return StageOutput(findings.merged(Findings(symbolic=report, warnings=poor_fit(report))), arrays)


def predict(output: StageOutput, data: Dataset) -> Array:
    assert output.findings.symbolic is not None
    return predictions(output.findings.symbolic, data.x, data)


def seconds(data: Dataset, settings: SymbolicSettings, workers: int) -> float:
    searches, evolutions = len(data.classes) if len(data.classes) > 2 else 1, evolution_count(settings)
    evolutions *= len(readings_of(data, settings))
    cascades = settings.cascades or default_cascades(data, _shared(settings, searches))
    return settings.time or searches * cascades * cascade_seconds(data, settings) * math.ceil(evolutions / workers)


def warm_up(settings: SymbolicSettings) -> None:
    """Compile or load the kernels, by a fit that has next to no work."""
    x = np.linspace(1.0, 2.0, 12)
    data = Dataset.of(x[:, None], x * x)
    if settings.algorithm == "thesis":
        ALGORITHMS["thesis"].evolve(data, SymbolicSettings(population=10, generations=2, guide=True), 0, (0, 2), {})
        return
    breeder = Breeder(data, SymbolicSettings())
    sample = breeder.features.sample(np.arange(len(x)))
    values_of(breeder.refitted(genomes_of([sum_of(term(Node(0, 1.0)))]), sample)[0], sample, breeder.bench)
