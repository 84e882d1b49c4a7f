"""The effects as a stage of a run."""

from contextlib import suppress

import numpy as np

from varimp_tui.core.arrays import Arrays
from varimp_tui.core.errors import UsageError
from varimp_tui.core.responses import Classes
from varimp_tui.core.results.effects import Effect, Interaction, IntervalWidths
from varimp_tui.core.results.report import Findings
from varimp_tui.core.results.symbolic import SymbolicReport
from varimp_tui.core.settings.all import Settings
from varimp_tui.core.statistics import ranks_of_lines
from varimp_tui.core.work import StageOutput, Task, Work, all_done
from varimp_tui.data.dataset import Dataset
from varimp_tui.effects.curves import Curves
from varimp_tui.effects.pairs import listed_pairs
from varimp_tui.effects.responses import Responses
from varimp_tui.effects.variables import variables_of
from varimp_tui.model.fitted import Model
from varimp_tui.model.sample import sample_of
from varimp_tui.prediction.intervals import intervals_of

MOST_CLASSES = 12
# Curves are placed on so many rows.
_MOST_ROWS = 4000
# A driver of which the others explain this share seldom changes alone.
_TIED = 0.95


def run(
    data: Dataset,
    settings: Settings,
    work: Work,
    verdict: StageOutput,
    forest: StageOutput | None,
    symbolic: StageOutput | None,
) -> StageOutput:
    drivers, response = [*map(data.names.index, verdict.findings.drivers)], data.response
    labels: list[int | None] = [None]
    if isinstance(response, Classes):
        labels = [data.positive] if len(data.classes) == 2 else response.order[:MOST_CLASSES].tolist()
    model = {name: array for name, array in verdict.arrays.items() if name != "held_out"}
    parts = (curves_of, pairs_of) if drivers else ()
    described = [Task(part, (model, label, drivers), "reading the model") for label in labels for part in parts]
    models = {} if data.classes else _models(verdict, forest, symbolic)
    widths = [Task(interval_widths, (settings, name, *one), f"intervals of the {name}") for name, one in models.items()]
    results = all_done(work, [*described, *widths])
    found = [Findings.model_validate_json(result["findings"].item()) for result in results[: len(described)]]
    by_model = zip(models, results[len(described) :], strict=True)
    effects = [each.effects for each in found if each.effects]
    return StageOutput(
        Findings(
            effects={name: _of_all_classes([each[name] for each in effects]) for name in verdict.findings.drivers},
            interactions=_strongest([pair for each in found for pair in each.interactions or ()]),
            intervals={name: IntervalWidths.model_validate_json(one["widths"].item()) for name, one in by_model if one},
        )
    )


def curves_of(data: Dataset, model: Arrays, label: int | None, drivers: list[int]) -> Arrays:
    """A task."""
    responses, effects = _responses(data, model, label), dict[str, Effect]()
    curves, ties = Curves(responses), _ties(responses.data, drivers)
    name = None if label is None else data.classes[label]
    shapes = {(term[0].inputs[0], term[0].kind) for term in responses.terms if len(term) == 1}
    for variable in (variable for column in drivers for variable in variables_of(responses.data, column)):
        if variable.aspect is None:
            effects[variable.name] = effect = curves.effect(variable)
            effect.label, effect.tied_to = name, ties.get(variable.name)
            if data.ordered:
                delay = data.inputs[variable.column].delay
                effect.delay, effect.settling = delay.steps, delay.settling or None
        elif (variable.column, variable.aspect) in shapes:
            effect, own = curves.effect(variable).model_copy(update={"label": name}), effects[variable.name]
            if effect.legs and effect.size_low > effect.size / 2:
                own.aspects = {**(own.aspects or {}), variable.aspect: effect}
    return {"findings": np.array(Findings(effects=effects).model_dump_json())}


def pairs_of(data: Dataset, model: Arrays, label: int | None, drivers: list[int]) -> Arrays:
    """A task. `drivers` come with the largest share first."""
    responses = _responses(data, model, label)
    variables = [next(variables_of(responses.data, column)) for column in drivers]
    pairs = listed_pairs(responses, variables, [*data.names, data.target])
    for pair in pairs:
        pair.label = None if label is None else data.classes[label]
    return {"findings": np.array(Findings(interactions=pairs).model_dump_json())}


def _responses(data: Dataset, model: Arrays, label: int | None) -> Responses:
    return Responses(Model.from_arrays(model, data.inputs), sample_of(data, _MOST_ROWS), label)


def _ties(data: Dataset, drivers: list[int]) -> dict[str, str]:
    """For each driver that the others leave next to no room, the one that is closest to it."""
    numbers = [column for column in drivers if data.inputs[column].kind != "category" and np.ptp(data.x[:, column])]
    if len(numbers) < 2:
        return {}
    ties, alone = np.corrcoef(ranks_of_lines(data.x.T[numbers])), np.eye(len(numbers))
    rooms, closest = 1 / np.linalg.inv(ties + 1e-9 * alone).diagonal(), np.argmax(np.abs(ties) * (1 - alone), axis=1)
    return {data.names[numbers[at]]: data.names[numbers[closest[at]]] for at in np.flatnonzero(rooms <= 1 - _TIED)}


def interval_widths(data: Dataset, settings: Settings, model: str, arrays: Arrays, search: str | None) -> Arrays:
    """A task. It gives nothing if there are too few errors."""
    report = None if search is None else SymbolicReport.model_validate_json(search)
    with suppress(UsageError):
        return {"widths": np.array(intervals_of(data, settings, model, arrays, report).widths().model_dump_json())}
    return {}


def _models(
    verdict: StageOutput, forest: StageOutput | None, symbolic: StageOutput | None
) -> dict[str, tuple[Arrays, str | None]]:
    """What `interval_widths` needs of each."""
    models: dict[str, tuple[Arrays, str | None]] = {}
    if verdict.arrays:
        models["drivers"] = {"held_out": verdict.arrays["held_out"]}, None
    if forest:
        models["forest"] = {name: forest.arrays[name] for name in ("held_out", "sizes")}, None
    if symbolic and (search := verdict.findings.symbolic or symbolic.findings.symbolic):
        names = ("held_out", "fold_formulas", "formula_folds")
        models["formula"] = {name: symbolic.arrays[name] for name in names}, search.model_dump_json()
    return models


def _of_all_classes(effects: list[Effect]) -> Effect:
    if len(effects) == 1:
        return effects[0]
    by_class = {effect.label or "": effect for effect in effects}
    return max(effects, key=lambda effect: effect.reach).model_copy(update={"by_class": by_class})


def _strongest(pairs: list[Interaction]) -> list[Interaction]:
    """Each pair once, for the class that it does most for."""
    kept: dict[frozenset[str], Interaction] = {}
    for pair in sorted(pairs, key=lambda pair: -pair.strength):
        kept.setdefault(frozenset(pair.inputs), pair)
    return list(kept.values())
