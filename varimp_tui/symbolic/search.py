"""One search for a formula: independent evolutions that each leave out a fold, merged into one report."""

import json
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.losses import LogLoss, SquaredLoss
from varimp_tui.core.messages import advice, from_stored, say, setting
from varimp_tui.core.results.report import Findings
from varimp_tui.core.results.symbolic import Model, SymbolicReport
from varimp_tui.core.scoring import importance_of
from varimp_tui.core.settings.symbolic import SymbolicSettings
from varimp_tui.core.work import Later, SerialWork, StageOutput, Task, Work
from varimp_tui.data.dataset import Dataset
from varimp_tui.expression.assessment import Yardstick
from varimp_tui.symbolic.algorithms import ALGORITHMS
from varimp_tui.symbolic.budget import Budget, evolution_count
from varimp_tui.symbolic.conclusion import SCORED_ROWS
from varimp_tui.symbolic.drivers import bred_of_drivers
from varimp_tui.symbolic.ensemble import ensemble_of
from varimp_tui.symbolic.front import entries_of, pareto_front
from varimp_tui.symbolic.genomes import packed, unpacked
from varimp_tui.symbolic.guide import WORTH_A_SURVEY, Guide
from varimp_tui.symbolic.hearing import folds_of
from varimp_tui.symbolic.readings import PLAIN, Reading, States, readings_of
from varimp_tui.symbolic.slide import is_left_to_us
from varimp_tui.symbolic.standings import best_of
from varimp_tui.syntax.parser import parse

_MEASURES = ("symbolic.presence", "symbolic.fitness", "symbolic.fitness-front")
# How many of each fold's most accurate formulas may join the ensemble.
_RIVALS = 6
_MOST_DOMINATED = 200
# The cascades after which an envelope that does not lead is given up. The plain reading never is.
_TRIAL = 2


class Search:
    """Of a number, or of one class against the rest. `on_progress` is told the share that is done."""

    def __init__(
        self,
        data: Dataset,
        settings: SymbolicSettings,
        work: Work,
        on_progress: Callable[[float], None],
        drivers: Later,
    ) -> None:
        self._drivers = drivers
        self._data, self._settings, self._work, self._on_progress = data, settings, work, on_progress
        self._budget = Budget(data, settings, work.elapsed)
        self._states: States = {
            reading: [{} for _ in range(evolution_count(settings))] for reading in readings_of(data, settings)
        }

    @property
    def has_begun(self) -> bool:
        return any(map(any, self._states.values()))

    def advance(self) -> bool:
        """Take all evolutions through one more round, if there is budget for it."""
        if not (cascades := self._budget.next_round()):
            return False
        self._evolve(cascades, {})
        leading = _leading(self._states)
        self._budget.finish_round(cascades, self._states, leading, self._guide)
        if cascades[1] >= _TRIAL:
            self._states = {each: own for each, own in self._states.items() if each in leading or not each.envelope}
        laws = {reading: law for reading, states in self._states.items() if (law := _shortest_law(states))}
        if laws:
            # A formula that is exact on rows it never saw has not been fitted to them, so all evolutions may have it.
            reading, law = next(iter(laws.items()))
            self._states = {reading: self._states[reading]}
            self._evolve((cascades[1], cascades[1] + 1), law)
            self._budget.ended_by = "exact"
        elif (goal := self._settings.stop_at) is not None and self._held_out_error() <= goal:
            self._budget.ended_by = "stop-at"
        return True

    def concluded(self) -> StageOutput:
        data, settings, states, slide = self._data, self._settings, self._states, None
        bar = WORTH_A_SURVEY
        if guide := self._guide():
            leaders = states[reading := _leading(states)[0]]
            if guide.rules_out_a_law(leaders, data.rows) and is_left_to_us(settings):
                archives, cascades = [*map(_carried, leaders)], self._budget.cascades
                slide = Task(bred_of_drivers, (settings, guide.drivers, archives, cascades, reading), "a short formula")
            bar = guide.bar_for_shapes(leaders)
        if self._is_noisy:
            barred = {"bar_for_shapes": np.array(bar)}
            states = {reading: [state | barred for state in own] for reading, own in states.items()}
        return _conclude(data, settings, self._work, self._budget, states, self._closing(), slide, guide)

    def so_far(self, is_stopped: bool = False) -> StageOutput:
        """At once, and in the calling thread."""
        if is_stopped:
            self._budget.ended_by = "stopped"
        states = {reading: list(own) for reading, own in self._states.items() if any(own)}
        return _conclude(self._data, self._settings, SerialWork(self._data), self._budget, states, 0.0)

    def _guide(self) -> Guide | None:
        """It waits for the drivers, and so is not asked for while a precise law is in sight."""
        return Guide.of(self._drivers()) if self._is_noisy else None

    @property
    def _is_noisy(self) -> bool:
        return all(state.get("is_noisy") for own in self._states.values() for state in own)

    def _closing(self) -> float:
        return 0.0 if self._budget.ended_by == "exact" else self._budget.closing(self._budget.cascades)

    def _held_out_error(self) -> float:
        """The 1 − R² that would be reported if the search ended now."""
        tasks, response = _fold_tasks(self._settings, self._states, self._closing()), self._data.response
        held_out = _pooled(self._data, self._settings, _by_fold(tasks, list(self._work.map(tasks.values()))))
        return 1 - response.accuracy(response.predictions(held_out[None])).r2

    def _evolve(self, cascades: tuple[int, int], law: Arrays) -> None:
        places = [(reading, index) for reading, states in self._states.items() for index in range(len(states))]
        tasks = [
            _task(
                ALGORITHMS[self._settings.algorithm].evolve,
                (self._settings, index, cascades, _carried(self._states[reading][index]) | law),
                reading,
                f"evolution {index + 1}, cascade {cascades[0] + 1}",
            )
            for reading, index in places
        ]
        for done, state in enumerate(self._work.map(tasks)):
            reading, index = places[done]
            self._states[reading][index] = state
            self._on_progress(self._budget.finish_task(cascades, (done + 1) / len(tasks)))


def _task(function: Callable[..., Arrays], arguments: tuple[object, ...], reading: Reading, label: str) -> Task:
    """The thesis's tasks know no readings."""
    return Task(function, arguments if reading == PLAIN else (*arguments, reading), label)


def _leading(states: States) -> list[Reading]:
    """The reading with the shortest descriptions: of the weighted ones, and then of those that count rows alike."""
    leaders = []
    for is_alike in (False, True):
        rivals = [reading for reading in states if reading.counts_rows_alike == is_alike]
        if len(rivals) > 1:
            rivals.sort(key=lambda reading: np.mean([state["description"] for state in states[reading]]))
        leaders += rivals[:1]
    return leaders


def _carried(state: Arrays) -> Arrays:
    return {key: value for key, value in state.items() if not key.startswith("population")}


def _shortest_law(states: list[Arrays]) -> Arrays:
    """The shortest formula that an evolution has found to be exact, also on the rows it left out; or nothing."""
    laws = [state for state in states if state.get("has_law")]
    if not laws:
        return {}
    return packed(unpacked(min(laws, key=lambda state: state["archive_size"][-1]), "archive")[-1:], "law")


def _fold_tasks(settings: SymbolicSettings, states: States, closing: float) -> dict[tuple[int, Reading], Task]:
    conclude = ALGORITHMS[settings.algorithm].conclude_fold
    return {
        (fold, reading): _task(conclude, (settings, fold, own, closing), reading, f"scoring fold {fold + 1}")
        for fold in range(settings.folds)
        for reading in states
        if (own := [state for state in states[reading][fold :: settings.folds] if state])
    }


def _by_fold(tasks: dict[tuple[int, Reading], Task], results: list[Arrays]) -> dict[int, Arrays]:
    """Each fold decides between the readings by itself."""
    rivals = defaultdict(list)
    for (fold, _), result in zip(tasks, results, strict=True):
        rivals[fold].append(result)
    return {fold: best_of(own) for fold, own in rivals.items()}


def _pooled(data: Dataset, settings: SymbolicSettings, by_fold: dict[int, Arrays]) -> Array:
    held_out = np.full(data.rows, np.nan)
    for fold, result in by_fold.items():
        held_out[folds_of(data, settings) == fold] = result["held_out"]
    return held_out


def _conclude(
    data: Dataset,
    settings: SymbolicSettings,
    work: Work,
    budget: Budget,
    states: States,
    closing: float,
    slide: Task | None = None,
    guide: Guide | None = None,
) -> StageOutput:
    """The formula that `slide` finds is chosen over the search's own, unless that is a known shape of the drivers."""
    begun = {reading: [state for state in own if state] for reading, own in states.items()}
    conclude, scoring = ALGORITHMS[settings.algorithm].conclude_all, _fold_tasks(settings, states, closing)
    merging = [
        _task(conclude, (settings, [*map(_carried, own)], closing), reading, "merging the fronts")
        for reading, own in begun.items()
    ]
    results = list(work.map([*filter(None, [slide]), *merging, *scoring.values()]))
    short = results.pop(0) if slide else {}
    merged, by_fold = best_of(results[: len(merging)]), _by_fold(scoring, results[len(merging) :])
    started = next(own for own, result in zip(begun.values(), results, strict=False) if result is merged)
    folds = list(by_fold.values())

    far = np.zeros(data.rows, dtype=bool)
    far[merged["far"]] = True
    loss = LogLoss.of(data.y) if data.classes else SquaredLoss(float(merged["loss"][0]), bool(merged["loss"][1]))
    yardstick = Yardstick(data, loss, far, settings.loss)
    left_out = [np.flatnonzero(folds_of(data, settings) == fold) for fold in by_fold]
    held_out = _pooled(data, settings, by_fold)
    chosen, *front = map(Model.model_validate_json, merged["models"].tolist())
    if guide and chosen.shape and set(chosen.variables) <= set(guide.drivers):
        short = {}
    if short:
        chosen, held_out = yardstick.assessed(parse(str(short["formula"]), data.names)), short["held_out"]
        front = pareto_front(front, chosen)
    place = front.index(chosen)
    scored, by_size = (
        np.concatenate([own[:SCORED_ROWS] for own in left_out]),
        [_by_size(model, folds) for model in front],
    )
    for model, predicted in zip(front, by_size, strict=True):
        yardstick.score(model, predicted, scored)
    chosen = front[place]
    yardstick.score(chosen, held_out)
    assert chosen.held_out is not None and chosen.noise is not None
    # The folds' formulas were fitted to other rows, so their spread also shows how uncertain the constants are.
    rivals = [text for result in folds for text in (result["front"][0], *result["front"][-_RIVALS:])]
    report = SymbolicReport(
        **chosen.held_out.model_dump(),
        loss=yardstick.name,
        label=data.classes[1] if data.classes else None,
        chosen=chosen,
        chosen_by="drivers" if short else "search",
        front=front,
        ensemble=ensemble_of(chosen, [*(model.formula for model in front), *rivals], yardstick),
        entries=entries_of(front),
        dominated=_dominated(started, front),
        evolutions=len(started),
        cascades=budget.cascades,
        ended_by=budget.ended_by,
        evaluations=int(sum(state["evaluated"] for state in started)),
    )
    scores, tree = np.concatenate([result["presence"] for result in folds]), parse(chosen.formula, data.names)
    importance = {name: importance_of(data.names, scores[:, place]) for place, name in enumerate(_MEASURES)}
    importance |= yardstick.importance(tree, settings.seed)
    warnings: list[str] = [
        *filter(None, [chosen.noise.warning]),
        *(from_stored(json.loads(each)) for each in merged["warnings"].tolist()),
    ]
    if budget.ended_by not in ("", "stopped"):
        warnings += _in_vain(settings, report, any(state["has_subsets"] for state in started))
    if not scores.any() and (settings.max_error is not None or settings.max_complexity is not None):
        limits = setting("max_error"), setting("max_complexity")
        warnings.append(say("No formula with an input is within {} and {}, so every presence is zero.", *limits))
    if undefined := sum(int(np.isnan(result["held_out"]).sum()) for result in folds):
        warnings.append(
            f"The formulas are undefined on {undefined} of the held-out rows, which their error leaves out."
        )
    arrays = {
        "held_out": held_out,
        # Each fold's front, its choice first.
        "fold_formulas": np.concatenate([result["front"] for result in folds]),
        "formula_folds": np.repeat(list(by_fold), [len(result["front"]) for result in folds]),
    }
    if data.classes:
        # Another choice for one class changes the probabilities of all.
        arrays |= {"scored_rows": scored, "front_held_out": np.array(by_size)}
    return StageOutput(Findings(symbolic=report, importance=importance, warnings=warnings), arrays)


def _in_vain(settings: SymbolicSettings, report: SymbolicReport, has_subsets: bool) -> list[str]:
    """What the user asked for, and the search as it went did not give."""
    found: list[str] = []
    if settings.search != "ordinal" and not has_subsets:
        asked = setting("search", settings.search)
        found.append(say("There are so few rows that the search used them all, and {} had no effect.", asked))
    if settings.stop_at is not None and report.ended_by not in ("stop-at", "exact"):
        found.append(
            say("The search ended short of {}.", setting("stop_at", settings.stop_at))
            + advice("To let it go on, raise {} or {}.", setting("time"), setting("cascades"))
        )
    return found


def _dominated(states: list[Arrays], front: list[Model]) -> list[tuple[int, float]]:
    """Each with its error on the rows that it was bred on, to three digits."""
    found = {
        (int(complexity), float(f"{error:.3g}"))
        for state in states
        for name in ("archive", "population")
        for complexity, error in zip(state[f"{name}_complexity"], state[f"{name}_error"], strict=True)
    }
    behind = [
        (complexity, error)
        for complexity, error in sorted(found)
        if error <= 1 and any(model.complexity <= complexity and model.error < error for model in front)
    ]
    return behind[:: max(-(-len(behind) // _MOST_DOMINATED), 1)]


def _by_size(model: Model, folds: list[Arrays]) -> Array:
    """The model itself has seen every row. In its place stands each fold's own longest formula of no more nodes."""
    predicted = []
    for result in folds:
        excess = result["sizes"] - model.size
        predicted.append(result["front_held_out"][np.argmin(np.where(excess > 0, 1000 + excess, -excess))])
    return np.concatenate(predicted)
