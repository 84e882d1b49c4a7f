"""The one way to write a file, so that it is whole or as it was. A failure is an `OSError`, for callers to explain."""

import errno
import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

UNFINISHED = ".part"
# The name of a file that `drafted` has begun.
DRAFT = r"\..+\.[0-9a-f]{8}\.part"
# Of a name, a draft takes so many characters, which keeps its own within 255 bytes.
_NAME_KEPT = 50
# A folder that may not be listed cannot be synced, and some network disks sync none.
_CANNOT_SYNC = (errno.EACCES, errno.EPERM, errno.EINVAL, errno.ENOTSUP, errno.ENOSYS, errno.EBADF)


@contextmanager
def drafted(path: Path, mode: int, durable: bool = True) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is whole. A `durable` one also survives a power cut."""
    draft = path.with_name(f".{path.name[:_NAME_KEPT]}.{secrets.token_hex(4)}{UNFINISHED}")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            if durable:
                os.fsync(file.fileno())
        put_in_place(draft, path, durable)
    finally:
        with suppress(OSError):
            draft.unlink()


def put_in_place(draft: Path, path: Path, durable: bool = True) -> None:
    """Rename a file or a folder."""
    draft.replace(path)
    if durable:
        sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    """A name is on the disk only once its folder is."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno not in _CANNOT_SYNC:
            raise


def rewrite(path: Path, content: bytes) -> None:
    """Write a file of the user's. Links to it by name, its owner and who may read it stay as they are."""
    path = Path(os.path.realpath(path))
    try:
        old = path.stat()
    except FileNotFoundError:
        old = None
    # A rename asks only for the folder's permission, and root passes every check but that of the mode.
    if old and not (old.st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise PermissionError(errno.EACCES, "it is read-only")
    with drafted(path, 0o600 if old else 0o666) as file:
        if old:
            _inherit(Path(file.name), path, old)
        file.write(content)


def _inherit(draft: Path, path: Path, old: os.stat_result) -> None:
    # Only root may give a file away, but anyone may choose among their own groups.
    for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
        with suppress(OSError):
            os.chown(draft, owner, group)
    # Some disks have no permissions to set.
    with suppress(OSError):
        shutil.copystat(path, draft)
        os.utime(draft)
        if draft.stat().st_gid != old.st_gid:
            # Another group gets no more than everyone had.
            draft.chmod(old.st_mode & 0o707 | (old.st_mode & 0o7) << 3)
