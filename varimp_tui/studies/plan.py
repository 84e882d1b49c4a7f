"""A plan's TOML file, checked and spread out into cells."""

import hashlib
import json
from collections.abc import Mapping
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from varimp_tui.core.errors import UsageError, did_you_mean
from varimp_tui.core.paths import table_path, typed_path
from varimp_tui.core.results.base import Record
from varimp_tui.core.settings.all import SettingError, Settings, changed, make_settings
from varimp_tui.core.settings.running import RunningSettings
from varimp_tui.core.settings.sources import read_toml, setting_keys
from varimp_tui.data.examples.catalog import find_builtin

KEYS = ("title", "datasets", "targets", "seeds", "settings", "grid", "variants")
MOST_CELLS = 10_000
# Values for settings, and the key in the plan that each stands under.
Layer = dict[str, tuple[Any, str]]


class Cell(Record):
    """One run. Its `name` is a hash of its data and settings, so a cell that is done is never run again."""

    name: str
    # As the plan spells it, and as the runner finds it.
    dataset: str
    source: str
    variant: str
    settings: dict[str, Any]


class StudyPlan(Record):
    title: str
    cells: list[Cell]
    # The `workers` or `cluster` of the one pool.
    placement: dict[str, Any]


def read_plan(path: Path, overrides: Mapping[str, Any] | None = None, file: Path | None = None) -> StudyPlan:
    """`overrides` beat the plan's [settings], but not what it varies. `file` takes the place of its datasets."""
    table = read_toml(path)
    for key in table:
        if key not in KEYS:
            hint = " A setting belongs under [settings]." if key.replace("-", "_") in Settings.model_fields else ""
            nearest = did_you_mean(key, [each for each in KEYS if not hint or each == f"{key}s"])
            raise _wrong(path, key, f"a plan has no such key.{nearest}{hint}")
    common = _layer(path, table.get("settings", {}), "settings")
    common |= {name: (value, "") for name, value in (overrides or {}).items()}
    running = {name: common.pop(name) for name in RunningSettings.model_fields if name in common}
    placement = changed(_checked(path, running))
    datasets = [str(file)] if file else _list(path, table.get("datasets"), "datasets")
    axes = _axes(path, table)
    if (total := len(datasets) * prod(map(len, axes))) > MOST_CELLS:
        raise UsageError(f"{path} has {total:,} cells, and a study can have {MOST_CELLS:,}. Split the plan.")
    choices = [_combined(path, common, choice) for choice in product(*axes)]
    cells = []
    for dataset in datasets:
        if not isinstance(dataset, str):
            raise _wrong(path, "datasets", f"{dataset!r} is not a path or the name of a built-in dataset.")
        source, content = _locate(dataset, Path.cwd() if file else path.parent)
        for variant, settings in choices:
            name = hashlib.sha256(json.dumps([content, settings], sort_keys=True).encode()).hexdigest()[:12]
            cells.append(Cell(name=name, dataset=dataset, source=source, variant=variant, settings=settings))
    return StudyPlan(title=str(table.get("title", path.stem)), cells=cells, placement=placement)


def _axes(path: Path, table: dict[str, Any]) -> list[list[tuple[str, Layer]]]:
    """What varies: along each axis, every step's label and settings."""
    axes = []
    if "targets" in table:
        axes.append([("", {"target": (name, "targets")}) for name in _list(path, table["targets"], "targets")])
    if variants := _table(path, table.get("variants", {}), "variants"):
        axes.append([(name, _layer(path, values, f"variants.{name}")) for name, values in variants.items()])
    for name, (values, key) in _layer(path, table.get("grid", {}), "grid").items():
        axes.append([(f"{name}={_spelt(value)}", {name: (value, key)}) for value in _list(path, values, key)])
    if "seeds" in table:
        axes.append([("", {"seed": (seed, "seeds")}) for seed in _list(path, table["seeds"], "seeds")])
    return axes


def _combined(path: Path, common: Layer, choice: tuple[tuple[str, Layer], ...]) -> tuple[str, dict[str, Any]]:
    layer = dict(common)
    for _, more in choice:
        layer |= more
    for name in layer.keys() & RunningSettings.model_fields.keys():
        raise _wrong(path, layer[name][1], "all cells share one pool, so this belongs under [settings].")
    return " ".join(label for label, _ in choice if label), changed(_checked(path, layer))


def _checked(path: Path, layer: Layer) -> Settings:
    try:
        return make_settings({name: value for name, (value, _) in layer.items()})
    except SettingError as error:
        if key := layer.get(error.name, (None, ""))[1]:
            raise _wrong(path, key, error.reason) from None
        raise


def _locate(dataset: str, folder: Path) -> tuple[str, str]:
    """Where a dataset is, and a mark that changes when it does. One that cannot be read fails in its own cells."""
    file = (folder / typed_path(dataset)).absolute()
    try:
        if not (file.is_dir() and table_path(str(file))):
            return str(file), _digest(file)
        parts = sorted(part for part in file.rglob("*") if part.is_file())
        marks = json.dumps({str(part.relative_to(file)): _digest(part) for part in parts})
        return str(file), hashlib.sha256(marks.encode()).hexdigest()
    except OSError:
        return (dataset, dataset) if find_builtin(dataset) else (str(file), str(file))


def _digest(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _layer(path: Path, values: Any, key: str) -> Layer:
    return {name: (value, f"{key}.{name}") for name, value in setting_keys(_table(path, values, key)).items()}


def _table(path: Path, values: Any, key: str) -> dict[str, Any]:
    if not isinstance(values, dict):
        raise _wrong(path, key, f"it must be a table, written [{key}].")
    return values


def _list(path: Path, values: Any, key: str) -> list[Any]:
    if not isinstance(values, list) or not values:
        raise _wrong(path, key, "it must be a list of at least one value, in square brackets.")
    return values


def _spelt(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def _wrong(path: Path, key: str, reason: str) -> UsageError:
    return UsageError(f'{path}, key "{key}": {reason}')
