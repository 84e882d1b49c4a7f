"""`--target A,B`: a study with a run for each target, and its table of inputs against targets."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import PurePath

from varimp_tui import __version__
from varimp_tui.core.paths import runs_folder
from varimp_tui.core.results.report import Report, headline_measures
from varimp_tui.core.results.study import Standing
from varimp_tui.core.settings.all import Settings, changed, make_settings
from varimp_tui.core.settings.running import RunningSettings
from varimp_tui.core.text import listing
from varimp_tui.data.names import match_columns, quoted
from varimp_tui.data.prepare.recipe import Prepared
from varimp_tui.data.prepare.training_rows import prepare
from varimp_tui.data.table import Table
from varimp_tui.pipeline.stages import check
from varimp_tui.runs.catalog import is_run
from varimp_tui.runs.data import fingerprint
from varimp_tui.runs.launch import create_run
from varimp_tui.studies.folder import Agenda, StudyFolder
from varimp_tui.studies.launch import make_study_folder
from varimp_tui.studies.plan import Cell, StudyPlan


def study_of_targets(table: Table, targets: list[str], settings: Settings) -> tuple[StudyFolder, list[str]]:
    """With notes. All targets are checked before anything is written, and the table need not be read again.

    The study is named for its data and settings, so that the same command resumes or shows it.
    """
    given = changed(settings)
    placement = {name: given.pop(name) for name in RunningSettings.model_fields if name in given}
    each = [_settings_for(target, targets, table, make_settings(given)) for target in targets]
    cells, notes = [], []
    for own in each:
        prepared = prepare(table, own)
        check(prepared.data, own)
        name = _name([__version__, changed(own), _mark(prepared)])
        cells.append(
            Cell(name=name, dataset=PurePath(table.source).name, source=table.source, variant="", settings=changed(own))
        )
        notes.append(prepared.notes)
    plan = StudyPlan(title=f"What drives {listing(targets)}", cells=cells, placement=placement)
    path = runs_folder() / "studies" / f"targets-{_name([cell.name for cell in cells])[:6]}"
    folder = StudyFolder(path, Agenda(title=plan.title, plans={"": plan}))
    make_study_folder(folder)
    for cell, own in zip(cells, each, strict=True):
        if not is_run(place := folder.run_of(cell).path):
            create_run(prepare(table, own), own, place.parent, cell.name)
    times = Counter(note for own in notes for note in own)
    told = (
        note if times[note] == len(targets) else f"For {quoted(target)}: " + note
        for target, own in zip(targets, notes, strict=True)
        for note in own
    )
    return folder, list(dict.fromkeys(told))


def _settings_for(target: str, targets: list[str], table: Table, settings: Settings) -> Settings:
    """No target is an input of another, unless --inputs names it. --positive is for those that are classes."""
    named = match_columns(settings.inputs, table.kinds, "inputs")
    others = [name for name in targets if name != target and not named.get(name)]
    own = make_settings(changed(settings), target=target, exclude=[*settings.exclude, *others])
    quantities = (name for name in targets if table.is_numeric(name) and name not in table.booleans)
    numeric = [] if settings.task == "classification" else list(quantities)
    return own.model_copy(update={"positive": None}) if target in numeric and numeric != targets else own


def _mark(prepared: Prepared) -> list[object]:
    data = prepared.data
    parts = [part for part in (data, prepared.holdout) if part]
    extras = [hashlib.sha256(each.tobytes()).hexdigest() for each in (data.weights, data.groups) if each is not None]
    return [prepared.recipe.to_json(), *(fingerprint(part.x, part.y) for part in parts), *extras]


def _name(values: Sequence[object]) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:12]


def standings(reports: Iterable[Report]) -> dict[str, dict[str, Standing]]:
    """By input, and then by target."""
    found: dict[str, dict[str, Standing]] = {}
    for report in reports:
        measures = [report.importance[name] for name in headline_measures(report)]
        for name in report.data.inputs:
            judgement = (report.verdict or {}).get(name)
            found.setdefault(name, {})[report.data.target] = Standing(
                role=judgement.role if judgement else None,
                effect=judgement.effect if judgement else None,
                share=measures[0][name].share if measures and name in measures[0] else 0.0,
            )
    return found
