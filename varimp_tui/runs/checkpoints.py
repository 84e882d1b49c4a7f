"""The results of one stage's tasks on disk, found again by a hash of each task.

Results are gathered in memory and written a few seconds' worth to a file, so that small tasks cost no sync each
and a short stage writes nothing at all.
"""

import dataclasses
import hashlib
import secrets
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from varimp_tui.core.arrays import Arrays
from varimp_tui.core.errors import StoreError
from varimp_tui.core.results.base import Record
from varimp_tui.core.settings.base import SettingGroup
from varimp_tui.core.work import Task
from varimp_tui.runs.arrays import read_archived_arrays, read_archived_record, write_archive
from varimp_tui.runs.files import make_folder

SAVE_EVERY_SECONDS = 3.0


class Batch(Record):
    # For each task's key, the stage's clock when the task ended.
    ended: dict[str, float]


class Checkpoints:
    """`salt` stands for all else that results depend on; the settings named in `ignored` do not affect them."""

    def __init__(self, place: Path, salt: str, ignored: Collection[str], may_write: Callable[[], None]) -> None:
        self._place = place
        self._salt = salt
        self._ignored = set(ignored)
        self._may_write = may_write
        self._saved: dict[str, tuple[Path, float]] = {}
        self._open: tuple[Path | None, dict[str, Arrays]] = (None, {})
        self._unsaved: dict[str, tuple[Arrays, float]] = {}
        self._last_save = time.monotonic()
        self._adding = threading.Lock()
        self._saving = threading.Lock()
        self._closed = False
        for path in place.glob("*.npz"):
            with suppress(StoreError):  # The tasks of a damaged file are simply done again.
                ended = read_archived_record(path, Batch).ended
                self._saved |= {key: (path, clock) for key, clock in ended.items()}

    def key(self, task: Task) -> str:
        digest = hashlib.sha256()
        for piece in _pieces((self._salt, task.function, task.arguments), self._ignored):
            digest.update(piece)
        return digest.hexdigest()[:32]

    def find(self, key: str) -> tuple[Arrays, float] | None:
        """A task's result from an earlier runner, and the stage's clock when it ended."""
        if key not in self._saved:
            return None
        path, clock = self._saved[key]
        if self._open[0] != path:
            results: dict[str, Arrays] = {}
            with suppress(StoreError):
                for member, array in read_archived_arrays(path).items():
                    owner, name = member.split("/", 1)
                    results.setdefault(owner, {})[name] = array
            self._open = (path, results)
        found = self._open[1].get(key)
        return None if found is None else (_copied(found), clock)

    def add(self, key: str, result: Arrays, clock: float) -> None:
        with self._adding:
            self._unsaved[key] = (_copied(result), clock)

    def save_if_due(self) -> None:
        if time.monotonic() - self._last_save >= SAVE_EVERY_SECONDS:
            self.save()

    def save(self) -> None:
        with self._saving:
            with self._adding:
                batch, self._unsaved = self._unsaved, {}
            self._last_save = time.monotonic()
            if not batch or self._closed:
                return
            self._may_write()
            make_folder(self._place.parent)
            arrays = {f"{key}/{name}": array for key, (result, _) in batch.items() for name, array in result.items()}
            write_archive(
                make_folder(self._place) / f"{secrets.token_hex(8)}.npz",
                Batch(ended={key: clock for key, (_, clock) in batch.items()}),
                arrays,
                # Compressing more than this would take a noticeable share of a CPU from the workers.
                compress=sum(array.nbytes for array in arrays.values()) < 4_000_000,
            )

    def close(self) -> None:
        """Write nothing more."""
        with self._saving:
            self._closed = True


def _copied(result: Arrays) -> Arrays:
    """The stage is free to change the arrays that it is handed."""
    return {name: array.copy(order="K") for name, array in result.items()}


def _pieces(value: Any, ignored: set[str]) -> Iterator[Any]:
    """Bytes that spell out `value`, the same in every process and whatever the layout of its arrays."""
    if isinstance(value, np.ndarray | np.generic):
        yield f"{value.dtype.str}{value.shape}".encode()
        yield np.ascontiguousarray(value).reshape(-1).view(np.uint8).data
    elif value is None or isinstance(value, str | bytes | int | float | range | slice):
        yield f"{value!a},".encode()
    elif isinstance(value, tuple | list):
        yield f"[{len(value)}:".encode()
        for item in value:
            yield from _pieces(item, ignored)
    elif isinstance(value, dict):
        yield from _pieces(sorted(value.items(), key=lambda item: repr(item[0])), ignored)
    elif isinstance(value, set | frozenset):
        yield from _pieces(sorted(value, key=repr), ignored)
    elif isinstance(value, BaseModel):
        yield value.model_dump_json(exclude=ignored if isinstance(value, SettingGroup) else None).encode()
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        values = [getattr(value, field.name) for field in dataclasses.fields(value) if field.init]
        yield from _pieces([type(value), *values], ignored)
    elif callable(value):
        yield f"{value.__module__}.{value.__qualname__},".encode()
    else:
        raise TypeError(f"a task cannot take a {type(value).__name__}")
