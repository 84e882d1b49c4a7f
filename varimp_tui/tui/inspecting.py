"""What the inspector is given to work on, and the run that one of its formulas can seed."""

from collections.abc import Callable
from dataclasses import dataclass

from varimp_tui.api.result import result_of
from varimp_tui.core.errors import VarimpError
from varimp_tui.core.settings.all import Settings, make_settings
from varimp_tui.data.dataset import Dataset
from varimp_tui.data.prepare.recipe import Recipe
from varimp_tui.expression.assessment import loss_of
from varimp_tui.pipeline.delays import for_formulas
from varimp_tui.runs.folder import RunFolder
from varimp_tui.tui.launching import prepared_for
from varimp_tui.tui.opened import Opened


@dataclass(frozen=True)
class Subject:
    # Called only to run again, which not every run's table allows.
    source: Callable[[], str]
    settings: Settings
    data: Dataset
    formula: str = ""
    loss: str = "squared"
    # Of a run, for its exports.
    recipe: Recipe | None = None

    def seeded_with(self, formula: str) -> Settings:
        methods = [*self.settings.methods, "symbolic"]
        return make_settings(self.settings.model_dump(), formula=[formula], methods=methods)


def subject_of(
    run: RunFolder | None, opened: Opened | None, settings: Settings, label: str | None = None
) -> Subject | None:
    """The run in view, or else the open table if it is ready to run. Slow."""
    if run:
        result = result_of(run)
        loss = loss_of(result.report.symbolic, run.settings().loss)
        stored = for_formulas(result).stored
        data = stored.data.against_rest(label)
        return Subject(run.source, run.settings(), data, result.formula or "", loss, stored.recipe)
    if opened is None:
        return None
    try:
        return Subject(
            lambda: opened.source, settings, prepared_for(opened.source, settings, opened).data.against_rest()
        )
    except VarimpError:
        # The Data page says why, and the inspector says to go there.
        return None
