"""The prepared data and the stages' arrays in a run folder."""

from __future__ import annotations

import hashlib
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from varimp_tui.core.arrays import Array, Arrays
from varimp_tui.core.errors import StoreError
from varimp_tui.core.messages import advice, command
from varimp_tui.core.results.base import Said, Telling
from varimp_tui.data.dataset import Dataset, Input, map_inputs
from varimp_tui.data.prepare.recipe import Prepared, Recipe
from varimp_tui.pipeline.stages import STAGES
from varimp_tui.runs.arrays import read_archived_arrays, read_archived_record, write_archive
from varimp_tui.runs.files import make_folder, read_record, reading, replacing, write_record
from varimp_tui.runs.folder import DATA, RunFolder
from varimp_tui.runs.upgrade import stored_arrays, stored_input, stored_notes, stored_recipe

_INPUTS = "x.npy"
_REST = "rest.npz"
_RECIPE = "recipe.json"
_OMITTED = "omitted_"
_INPUT = TypeAdapter(Input)


class Layout(Telling):
    """What the arrays of the prepared data mean."""

    target: str
    inputs: list[dict[str, Any]]
    ordered: bool
    notes: list[Said]
    warnings: list[Said] = []  # noqa: RUF012
    classes: tuple[str, ...] = ()
    positive: int = 1
    serial: bool = False


def store_data(folder: Path, prepared: Prepared) -> str:
    """Write the prepared data, and return its fingerprint."""
    place, data, holdout = make_folder(folder / DATA), prepared.data, prepared.holdout
    x = np.asfortranarray(data.x)
    with replacing(place / _INPUTS) as file:
        # np.save would hide the cause of a failed write, such as a full disk.
        np.lib.format.write_array_header_1_0(file, {"descr": x.dtype.str, "fortran_order": True, "shape": x.shape})
        file.write(x.T.data)
    rest = {"y": data.y, "groups": data.groups, "missing": data.missing, "weights": data.weights, "gaps": data.gaps}
    rest |= {"times": data.times, "segments": data.segments}
    rest["lines" if data.has_lines else "row_numbers"] = data.origins
    rest |= {_OMITTED + name: array for name, array in prepared.omitted.items()}
    if holdout is not None:
        rest |= {
            "holdout_x": holdout.x,
            "holdout_y": holdout.y,
            "holdout_weights": holdout.weights,
            "holdout_gaps": holdout.gaps,
        }
    inputs = [asdict(column) for column in data.inputs]
    layout = Layout(
        target=data.target,
        inputs=inputs,
        ordered=data.ordered,
        notes=list(prepared.notes),
        warnings=prepared.warnings,
        classes=data.classes,
        positive=data.positive,
        serial=data.serial,
    )
    write_archive(place / _REST, layout, {name: array for name, array in rest.items() if array is not None})
    write_record(place / _RECIPE, prepared.recipe)
    return fingerprint(x, data.y)


def fingerprint(x: Array, y: Array) -> str:
    """SHA-256 of the inputs, column by column, and then the target."""
    digest = hashlib.sha256(np.ascontiguousarray(x.T).data)
    digest.update(np.ascontiguousarray(y).data)
    return digest.hexdigest()


class StoredRun:
    """Reads each part when it is first asked for."""

    def __init__(self, folder: RunFolder) -> None:
        self.folder = folder
        self._place = folder.path / DATA
        self._stages: dict[str, Arrays] = {}
        self.inputs_file = self._place / _INPUTS

    @property
    def table_bytes(self) -> int:
        with reading(self.inputs_file, self._start_over):
            return self.inputs_file.stat().st_size

    @cached_property
    def prepared(self) -> Prepared:
        """As it was before any stage ran."""
        rest, manifest = self._rest, self.folder.manifest()
        with reading(self.inputs_file, self._start_over):
            x = map_inputs(self.inputs_file)
        if fingerprint(x, rest["y"]) != manifest.fingerprint:
            raise StoreError(f"{self._place} no longer holds the data that the run began with." + self._start_over)
        layout = self._layout
        inputs = tuple(map(_INPUT.validate_python, map(stored_input, layout.inputs, self.recipe.inputs)))
        data = Dataset(x, rest["y"], inputs, layout.target, rest.get("groups"), layout.ordered, rest.get("missing"))
        data, holdout = replace(data, classes=layout.classes, positive=layout.positive), None
        if "holdout_x" in rest:
            holdout = replace(
                data,
                x=np.asfortranarray(rest["holdout_x"]),
                y=rest["holdout_y"],
                weights=rest.get("holdout_weights"),
                gaps=rest.get("holdout_gaps"),
                groups=None,
                missing=None,
            )
        data = replace(data, origins=rest.get("lines", rest.get("row_numbers")), has_lines="lines" in rest)
        data = replace(data, weights=rest.get("weights"), gaps=rest.get("gaps"))
        data = replace(data, times=rest.get("times"), segments=rest.get("segments"), serial=layout.serial)
        notes = stored_notes(layout, layout.notes, [data.target, *data.names])
        return Prepared(manifest.source, data, self.recipe, notes, holdout, self.omitted, layout.warnings)

    @cached_property
    def data(self) -> Dataset:
        """As the models saw it."""
        data = self.prepared.data
        for stage in STAGES:
            if stage.revises and (arrays := self.arrays(stage.name)):
                data = stage.part("revise")(data, arrays)
        return data

    @property
    def omitted(self) -> Arrays:
        return {name.removeprefix(_OMITTED): array for name, array in self._rest.items() if name.startswith(_OMITTED)}

    @cached_property
    def recipe(self) -> Recipe:
        recipe = read_record(self._place / _RECIPE, Recipe, self._start_over)
        return stored_recipe(recipe, self.folder.manifest().source, self._layout.notes, "lines" in self._rest)

    def arrays(self, stage: str) -> Arrays:
        """Empty for a stage that has stored nothing."""
        if stage not in self._stages:
            if not self.folder.stage_file(stage).exists():
                return {}
            way_out = advice("Rebuild it {}", command("resume", self.folder.id))
            self._stages[stage] = stored_arrays(stage, read_archived_arrays(self.folder.stage_file(stage), way_out))
        return self._stages[stage]

    @cached_property
    def _layout(self) -> Layout:
        return read_archived_record(self._place / _REST, Layout)

    @cached_property
    def _rest(self) -> Arrays:
        return read_archived_arrays(self._place / _REST, self._start_over)

    @cached_property
    def _start_over(self) -> str:
        return advice("Start the run again with: {}", self.folder.manifest().command)
