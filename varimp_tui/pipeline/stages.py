"""The table of stages. Importing it imports no engine.

A stage is a package. Its module `stage` has `run(data, settings, work, *needs, *consults)`, and may have:

    warm_up(settings)           loads or compiles every kernel, and imports whatever the tasks will
    seconds(data, settings, workers)   says roughly how long it will take
    preview(data, settings, work)      names the drivers without a kernel, while the stage waits for the compiler
    predict(output, data)       gives its model's predictions, which are scored on the holdout; None if it has no model

A module `checks`, which imports no kernels, may have `check(data, settings)` to refuse a run before it starts.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NamedTuple

from varimp_tui.core.errors import UsageError
from varimp_tui.core.settings.all import Settings
from varimp_tui.core.settings.running import BASELINES

if TYPE_CHECKING:
    from varimp_tui.data.dataset import Dataset

# The settings that say how long the search goes on.
BUDGET = ("cascades", "time")


class Stage(NamedTuple):
    # Also the name of its package.
    name: str
    title: str
    wanted: Callable[[Settings], bool]
    # The stages whose outputs `run` is given, with None for one that did not run.
    needs: tuple[str, ...] = ()
    # Earlier stages that it does not wait for until it asks: `run` is given a `Later` for each.
    consults: tuple[str, ...] = ()
    # The other stages whose kernels it calls.
    borrows: tuple[str, ...] = ()
    # The settings that `resume` may raise. They decide how many tasks there are, and nothing within a task.
    budget: tuple[str, ...] = ()
    # Whether its `revise(data, arrays)` gives the dataset that later stages get. It runs if cells are `missing`.
    revises: bool = False

    @property
    def module(self) -> str:
        return f"varimp_tui.{self.name}.stage"

    def part(self, function: str) -> Any:
        return getattr(import_module(self.module), function, None)

    def is_timed(self, settings: Settings) -> bool:
        return "time" in self.budget and settings.time is not None

    def budget_in(self, settings: Settings) -> dict[str, Any]:
        """The budget that its result depends on: its own, and that of the stages that it needs or consults."""
        stages = (self, *map(stage_named, (*self.needs, *self.consults)))
        return {name: getattr(settings, name) for stage in stages for name in stage.budget}


def _for_methods(*methods: str) -> Callable[[Settings], bool]:
    return lambda settings: any(method in settings.methods for method in methods)


# In the order in which they start.
STAGES = (
    Stage("imputation", "Imputation", lambda _: True, borrows=("forest",), revises=True),
    Stage("drivers", "Drivers", _for_methods("verdict"), borrows=("forest",)),
    Stage("forest", "Forest", _for_methods("forest")),
    Stage("symbolic", "Symbolic", _for_methods("symbolic"), consults=("drivers",), budget=BUDGET),
    Stage(
        "verdict",
        "Verdict",
        _for_methods("verdict"),
        needs=("drivers",),
        consults=("forest", "symbolic"),
        borrows=("forest",),
    ),
    Stage(
        "effects",
        "Effects",
        lambda settings: settings.effects and "verdict" in settings.methods,
        needs=("verdict", "forest", "symbolic"),
        borrows=("forest",),
    ),
    Stage("baselines", "Other methods", _for_methods(*BASELINES)),
)


def stage_named(name: str) -> Stage:
    for stage in STAGES:
        if stage.name == name:
            return stage
    raise UsageError(f'There is no stage "{name}".')


def stage_title(name: str) -> str:
    """A run from a later release may have stages that this one does not know."""
    return next((stage.title for stage in STAGES if stage.name == name), name.capitalize())


def stages_of(data: Dataset, settings: Settings) -> list[Stage]:
    return [stage for stage in STAGES if stage.wanted(settings) and (data.missing is not None or not stage.revises)]


def modules_of(stages: Iterable[Stage]) -> list[str]:
    """What a worker must warm up for these stages."""
    return list(dict.fromkeys(stage_named(name).module for stage in stages for name in (*stage.borrows, stage.name)))


def check(data: Dataset, settings: Settings) -> None:
    """Refuse settings that do not fit the data, before anything starts."""
    for stage in stages_of(data, settings):
        if find_spec(checks := f"varimp_tui.{stage.name}.checks"):
            import_module(checks).check(data, settings)
