"""One verdict on many classes, from those on each against the rest."""

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.responses import Classes
from varimp_tui.core.results.report import Findings
from varimp_tui.core.results.verdict import ROLES, Conclusion, Judgement, Subset
from varimp_tui.core.settings.forest import ForestSettings
from varimp_tui.core.settings.verdict import VerdictSettings
from varimp_tui.core.text import count, listing
from varimp_tui.core.work import Task, Work
from varimp_tui.data.dataset import Dataset
from varimp_tui.forest.fit import fit_forest
from varimp_tui.verdict import wording
from varimp_tui.verdict.outcome import Outcome
from varimp_tui.verdict.plan import Inputs
from varimp_tui.verdict.refits import tree_count
from varimp_tui.verdict.sample import MOST_ROWS
from varimp_tui.verdict.scorer import Scored
from varimp_tui.verdict.subsets import enough


def merged(
    data: Dataset, response: Classes, settings: VerdictSettings, work: Work, by_class: dict[int, Findings]
) -> Findings:
    """`by_class` were tested at the level divided by their number. A class weighs as its variance does, as in R²."""
    labels, parts = [data.classes[label] for label in by_class], list(by_class.values())
    variances = (response.shares * (1 - response.shares))[list(by_class)]
    outcomes = {part.outcome for part in parts}
    if outcomes <= {"too-few-rows"}:
        return parts[0]
    findings = Findings(
        outcome=next(name for name in ("diffuse", "drivers", "nothing") if name in outcomes),
        verdict={
            name: _judgement([(part.verdict or {})[name] for part in parts], labels, variances) for name in data.names
        },
        warnings=list(dict.fromkeys(warning for part in parts for warning in part.warnings)),
    )
    conclusions = [part.conclusion for part in parts if part.conclusion]
    drivers_loss = 1 - np.average([each.drivers_r2 or 0.0 for each in conclusions], weights=variances)
    best_loss = 1 - np.average(np.nan_to_num([each.r2 for each in conclusions]), weights=variances)
    drivers = [data.names.index(name) for name in findings.drivers]
    sets = list(
        dict.fromkeys(
            [
                *(tuple(drivers[:size]) for size in range(1, len(drivers) + 1)),
                (*drivers, *(at for at in range(len(data.inputs)) if at not in drivers)),
            ]
        )
    )
    tasks = [
        Task(score_class_forest, (inputs, settings.seed), f"a forest on {count(len(inputs), 'input')}")
        for inputs in sets
    ]
    scored = [
        Scored(float(found["loss"]), inputs, "forest") for inputs, found in zip(sets, work.map(tasks), strict=True)
    ]
    spread, scored = float(np.sqrt(variances.mean())), scored * (findings.outcome != "nothing")
    findings.subsets = [
        Subset(inputs=[data.names[at] for at in one.inputs], rmse=spread * one.loss**0.5) for one in scored
    ]
    recommended = len(enough(scored).inputs) if scored else None
    if findings.outcome == "drivers":
        recommended = min(recommended or 0, len(drivers))
    outcome = Outcome(findings.outcome or "", tuple(drivers), drivers_loss, np.nan, min(best_loss, drivers_loss), ())
    findings.conclusion = Conclusion(
        summary=wording.summary(data.target, outcome, wording.named(findings), recommended),
        recommended=recommended,
        rmse=spread * outcome.best_loss**0.5,
        r2=1 - outcome.best_loss,
        drivers_r2=1 - drivers_loss if drivers else None,
        rows=conclusions[0].rows,
    )
    return findings


def score_class_forest(data: Dataset, inputs: Inputs, seed: int) -> Arrays:
    """A task: the out-of-bag error of the probabilities, as a share of that of the classes' shares."""
    rows = np.sort(np.random.default_rng(seed).permutation(data.rows)[:MOST_ROWS])
    fit = fit_forest(
        data, ForestSettings(seed=seed), trees=3 * tree_count(len(rows)), rows=rows, columns=sorted(inputs)
    )
    return {"loss": np.array(1 - data.response.accuracy(fit.held_out).r2)}


def _judgement(each: list[Judgement], labels: list[str], variances: Array) -> Judgement:
    """The input has its strongest role in any class."""
    first = min(each, key=lambda one: (ROLES.index(one.role), one.p))
    effect = float(np.average([one.effect for one in each], weights=variances))
    judgement = first.model_copy(update={"p": min(1.0, len(each) * min(one.p for one in each)), "effect": effect})
    if first.role == "driver":
        told = sorted(
            ((one.effect, label) for one, label in zip(each, labels, strict=True) if one.role == "driver"), reverse=True
        )
        judgement.separates = {label: effect for effect, label in told}
        judgement.interchangeable = [
            name
            for name in first.interchangeable
            if all(name in one.interchangeable for one in each if one.role == "driver")
        ]
        classes = listing(list(judgement.separates))
        judgement.reason = f"It tells {classes} from the rest. Without it, held-out R² {wording.fall(effect)}."
    return judgement
