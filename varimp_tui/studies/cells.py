"""A cell's line in the comparison."""

from varimp_tui.core.results.study import CellReport
from varimp_tui.core.settings.all import Settings
from varimp_tui.runs.folder import RunFolder
from varimp_tui.studies.plan import Cell


def waiting(cell: Cell) -> CellReport:
    seed = cell.settings.get("seed", Settings.model_fields["seed"].default)
    return CellReport(dataset=cell.dataset, target=cell.settings.get("target"), variant=cell.variant, seed=seed)


def ended(cell: Cell, run: RunFolder) -> CellReport:
    report = run.report()
    models = {"forest": report.forest, "symbolic": report.symbolic, **(report.baselines or {})}
    scored = {name: accuracy for name, accuracy in models.items() if accuracy}
    return waiting(cell).model_copy(
        update={
            "target": report.data.target,
            "status": report.status,
            "error": report.error["message"] if report.error else None,
            "run": str(run.path),
            "outcome": report.outcome,
            "drivers": None if report.verdict is None else report.drivers,
            "rmse": {name: accuracy.rmse for name, accuracy in scored.items()},
            "r2": {name: accuracy.r2 for name, accuracy in scored.items()},
            "seconds": sum(report.seconds.values()),
        }
    )


def failed(cell: Cell, message: str) -> CellReport:
    return waiting(cell).model_copy(update={"status": "failed", "error": message})
