"""Going on with a run, perhaps with more budget or in another place."""

import subprocess
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from varimp_tui.core.errors import StoreError, UsageError
from varimp_tui.core.messages import joined, say, setting
from varimp_tui.core.results.report import FORMAT
from varimp_tui.core.settings.all import SettingError, Settings, make_settings
from varimp_tui.core.settings.running import PLACEMENT
from varimp_tui.core.settings.sources import command_line
from varimp_tui.parallel.backends import check_executor
from varimp_tui.pipeline.stages import BUDGET
from varimp_tui.pipeline.store import blank_report
from varimp_tui.runs.data import StoredRun
from varimp_tui.runs.files import write_record
from varimp_tui.runs.folder import MANIFEST, REPORT, RunFolder
from varimp_tui.runs.launch import claim_run
from varimp_tui.runs.process import spawn_runner
from varimp_tui.runs.standby import RUNNER

_RESUMABLE = (*BUDGET, *PLACEMENT)


def resume(folder: RunFolder, more: Mapping[str, Any] | None = None, detached: bool = True) -> subprocess.Popen[bytes]:
    """Go on with a run. `more` may raise the search's total `cascades` or `time`, and set `workers` or `cluster`."""
    manifest = folder.manifest()
    settings = _resumed_settings(folder, more or {})
    check_executor(settings)
    claim = claim_run(folder)
    with claim.released_on_error():
        manifest.settings |= settings.model_dump(mode="json")
        manifest.format = FORMAT
        manifest.command = command_line(manifest.source, settings)
        write_record(folder.path / MANIFEST, manifest)
        _mend_report(folder, settings)
    return spawn_runner(RUNNER, claim, detached)


def _mend_report(folder: RunFolder, settings: Settings) -> None:
    """Give watchers something to read until the runner has put the findings back."""
    try:
        folder.report()
    except StoreError:
        write_record(folder.path / REPORT, blank_report(StoredRun(folder).prepared, settings))


def _resumed_settings(folder: RunFolder, more: Mapping[str, Any]) -> Settings:
    old = folder.settings()
    for name in more.keys() - _RESUMABLE:
        allowed = joined(map(setting, _RESUMABLE), ", ")
        raise SettingError(name, say("a resumed run can change only these: {}. Start a new run.", allowed))
    values = old.model_dump()
    # A new budget or place replaces the old one, whichever of its two settings that was given by.
    for group in (BUDGET, PLACEMENT):
        if more.keys() & group:
            values |= dict.fromkeys(group)
    new = make_settings({**values, **more})
    if any(getattr(new, name) != getattr(old, name) for name in BUDGET):
        _check_is_more(folder, new)
    return new


def _check_is_more(folder: RunFolder, settings: Settings) -> None:
    if "symbolic" not in settings.methods:
        raise UsageError(f"Run {folder.id} has no symbolic search to give more budget to.")
    with suppress(StoreError):  # Resuming rebuilds a damaged report.
        report = folder.report()
        spent = {
            "cascades": report.symbolic.cascades if report.symbolic else 0,
            "time": report.seconds.get("symbolic", 0),
        }
        for name, used in spent.items():
            if (total := getattr(settings, name)) is not None and total < used:
                raise SettingError(name, f"the search has already had {used:.4g}. Give a new total above that.")
