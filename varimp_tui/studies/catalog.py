"""The built-in studies. Each is a plan in `plans/` and a module of the same name in `thesis/`."""

from pathlib import Path
from typing import NamedTuple


class Study(NamedTuple):
    title: str
    # For a case study, the table that the user must give.
    needs_file: str = ""
    # For a study that is several others in one.
    parts: tuple[str, ...] = ()


_GENERATED = {
    "forest-parameters": Study("§3.2.4 What a forest's parameters do"),
    "examples": Study("§4.2.6 Two examples of symbolic regression"),
    "comparison": Study("§5.1 Forest against symbolic regression"),
    "forest-measures": Study("§5.2 Shuffle, Gini and splits"),
    "formula-measures": Study("§5.3 Derive, Mean, Eliminate and Shuffle"),
    "properties": Study("Table 2.1 The properties of each method"),
}
STUDIES = {
    **_GENERATED,
    "thesis": Study("Every study that needs no file", parts=tuple(_GENERATED)),
    "development": Study("§6.1 Human development", "the Human Development Report's tables, joined on country"),
    "tower": Study("§6.2 The distillation tower", "the Tower data"),
}


def plan_file(name: str) -> Path:
    return Path(__file__).with_name("plans") / f"{name}.toml"
