"""The pipeline's store in a run folder: the stages' results and checkpoints, as files."""

import shutil
from pathlib import Path

from varimp_tui import __version__
from varimp_tui.core.atomic import put_in_place
from varimp_tui.core.errors import StoreError
from varimp_tui.core.results.report import Report
from varimp_tui.core.settings.running import PLACEMENT
from varimp_tui.pipeline.stages import Stage
from varimp_tui.pipeline.store import StageRecord, StageResult, Store
from varimp_tui.runs.arrays import read_archived_arrays, read_archived_record, write_archive
from varimp_tui.runs.checkpoints import Checkpoints
from varimp_tui.runs.data import StoredRun
from varimp_tui.runs.files import make_folder, writing
from varimp_tui.runs.folder import CHECKPOINTS, RunFolder
from varimp_tui.runs.lock import Claim
from varimp_tui.runs.upgrade import resumed_results, stored_arrays


class FolderStore(Store):
    is_watched = True

    def __init__(self, folder: RunFolder, claim: Claim) -> None:
        self._folder, self._claim, self._manifest = folder, claim, folder.manifest()
        stored = StoredRun(folder)
        super().__init__(stored.prepared, folder.settings())
        self.inputs_file = stored.inputs_file
        self.checkpoints: dict[Stage, Checkpoints] = {}
        if (began := self._manifest.versions.get("varimp")) != __version__:
            self.blank.warnings.append(f"This run was begun by varimp {began} and resumed by {__version__}.")
        self.results = {each.name: kept for each in self.stages if (kept := _read(folder.stage_file(each.name)))}
        report = _stored_report(folder)
        resumed_results(self.results, (report and report.holdout) or {}, self.settings.effects)
        whole = [each for each in self.stages if each.name in self.results and self.results[each.name].record.whole]
        self.is_improving = not all(map(self.is_done, whole))
        self.report_stands = self.is_improving and bool(report and report.symbolic)
        self._held: set[Stage] = set()
        for stage in self.stages:
            held = None if self.is_done(stage) else _read(self._held_back(stage))
            if held and held.record.budget == stage.budget_in(self.settings):
                self.results[stage.name] = held
                self._held.add(stage)

    def begin(self, stage: Stage) -> Checkpoints:
        salt = __version__ + self._manifest.fingerprint
        checkpoints = Checkpoints(self._checkpoints_of(stage), salt, PLACEMENT + stage.budget, self._claim.check)
        self.checkpoints[stage] = checkpoints
        return checkpoints

    def keep(self, stage: Stage, result: StageResult) -> None:
        # A finished stage that may yet be given more budget then goes on from its checkpoints.
        if needed := not result.record.whole or bool(stage.budget):
            self.checkpoints[stage].save()
        self.checkpoints.pop(stage).close()
        if result.record.whole or (not self.is_improving and result.record.done >= self.share_kept(stage)):
            path = self._held_back(stage) if self.is_improving else self._folder.stage_file(stage.name)
            self._claim.check()
            make_folder(path.parent)
            write_archive(path, result.record, result.arrays)
            self._held |= {stage} if self.is_improving else set()
            super().keep(stage, result)
        if not needed:
            shutil.rmtree(self._checkpoints_of(stage), ignore_errors=True)

    def settle(self) -> None:
        """Put the results that were held back in place, and drop the checkpoints that cannot be needed again."""
        self._claim.check()
        for stage in self.stages:
            held, final = self._held_back(stage), self._folder.stage_file(stage.name)
            with writing(final):
                if stage in self._held:
                    put_in_place(held, make_folder(final.parent) / final.name)
                held.unlink(missing_ok=True)
            if not stage.budget:
                shutil.rmtree(self._checkpoints_of(stage), ignore_errors=True)
        self.is_improving = False

    def _checkpoints_of(self, stage: Stage) -> Path:
        return self._folder.path / CHECKPOINTS / stage.name

    def _held_back(self, stage: Stage) -> Path:
        return self._checkpoints_of(stage).with_suffix(".npz")


def _read(path: Path) -> StageResult | None:
    """None if the file is missing or damaged: either way, the stage runs again."""
    try:
        return StageResult(
            read_archived_record(path, StageRecord), stored_arrays(path.stem, read_archived_arrays(path))
        )
    except StoreError:
        return None


def _stored_report(folder: RunFolder) -> Report | None:
    try:
        return folder.report()
    except StoreError:
        return None
