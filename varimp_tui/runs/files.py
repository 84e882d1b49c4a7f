"""The files of a run: private to their user, and with every failure to read or write one explained."""

import errno
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeVar

from pydantic import BaseModel

from varimp_tui.core.atomic import drafted, sync_folder
from varimp_tui.core.errors import StoreError

Model = TypeVar("Model", bound=BaseModel)

Read = TypeVar("Read")

# On NFS, a file that another host has just replaced is stale until it is opened again.
_STALE_TRIES, _STALE_SECONDS = 6, 0.02
_WAYS_OUT = {
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT, errno.EFBIG), "Free some space, or set VARIMP_RUNS to another disk."),
    **dict.fromkeys(
        (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.EEXIST),
        "Set VARIMP_RUNS to a folder that you can write to.",
    ),
}


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Explain a failure to write to `path`."""
    try:
        yield
    except OSError as error:
        way_out = _WAYS_OUT.get(error.errno or 0, "")
        raise StoreError(f"Cannot write {path}: {error.strerror or error}. {way_out}".strip()) from None


@contextmanager
def reading(path: Path, way_out: str = "") -> Iterator[None]:
    """Explain a failure to read `path`. `way_out` is made by `advice`."""
    try:
        yield
    except (StoreError, MemoryError):
        raise
    except FileNotFoundError:
        raise StoreError(f"{path} is missing." + way_out) from None
    except Exception as error:  # Each decoder has its own ways to fail on a damaged file.
        # A bad offset in a damaged archive makes a seek fail.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise StoreError(f"Cannot read {path}: {error.strerror}.") from None
        raise StoreError(f"{path} is damaged." + way_out) from error


def afresh(read: Callable[[], Read]) -> Read:
    """What `read` gives, which is tried again while its file is stale."""
    for tried in range(1, _STALE_TRIES):
        try:
            return read()
        except OSError as error:
            if error.errno != errno.ESTALE:
                raise
            time.sleep(_STALE_SECONDS * tried)
    return read()


def private(path: str, flags: int) -> int:
    """An `opener` for files that only their owner can read."""
    return os.open(path, flags, 0o600)


@contextmanager
def replacing(path: Path, durable: bool = True) -> Iterator[BinaryIO]:
    with writing(path), drafted(path, 0o600, durable) as file:
        yield file


def make_folder(path: Path) -> Path:
    with writing(path):
        if not path.is_dir():
            path.mkdir(mode=0o700, exist_ok=True)
            sync_folder(path.parent)
    return path


def write_record(path: Path, record: BaseModel, durable: bool = True) -> None:
    with replacing(path, durable) as file:
        file.write(record.model_dump_json().encode() + b"\n")


def read_record(path: Path, model: type[Model], way_out: str = "") -> Model:
    with reading(path, way_out):
        return model.model_validate_json(afresh(path.read_bytes))
