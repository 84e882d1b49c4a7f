"""A path or standard input as a stream of bytes, unpacked if it is compressed."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from varimp_tui.core.errors import DataError, did_you_mean
from varimp_tui.core.text import visible
from varimp_tui.data.examples.catalog import BUILTINS
from varimp_tui.data.names import quoted_list
from varimp_tui.data.read.limits import Allowance

_PACKERS: dict[bytes, Any] = {rb"\x1f\x8b": gzip, rb"BZh\d(1AY|\x17rE)": bz2, rb"\xfd7zXZ": lzma}
_PEEK = 1 << 16


class OpenFile:
    """`stream` gives the unpacked bytes, of which `start` are the first."""

    def __init__(self, raw: IO[bytes], size: int, allowance: Allowance, stack: ExitStack) -> None:
        self.allowance = allowance
        self._stack = stack
        self.is_workbook = False
        self._raw, self._size = raw, size
        self.follow(raw)

    def follow(self, stream: Any) -> None:
        self.stream = self._stack.enter_context(stream)
        self.start: bytes = stream.read(_PEEK)
        stream.seek(0)

    def share_read(self) -> float:
        return max(1, self._raw.tell()) / max(1, self._size)

    def whole(self) -> bytes:
        if self.stream is not self._raw:
            return _read_all(self.stream, self.allowance)
        self.allowance.check(size=self._size)
        return self.stream.read(self._size)


@contextmanager
def open_file(source: str) -> Iterator[OpenFile]:
    """Failures to read, also those met while the file is in use, become a `DataError`."""
    try:
        with ExitStack() as stack:
            file = _open(source, stack)
            if not file.start:
                raise DataError("it is empty.")
            yield file
    except FileNotFoundError:
        raise DataError(f"there is no such file.{_nearest(source)}") from None
    except (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile):
        raise DataError("it is cut short or damaged, and cannot be unpacked. Copy it again.") from None
    except OSError as error:
        raise DataError(f"it cannot be read: {(error.strerror or str(error)).lower()}.") from None


def _open(source: str, stack: ExitStack) -> OpenFile:
    allowance, path = Allowance(), Path(source)
    if source == "-" and (sys.stdin is None or sys.stdin.isatty()):
        raise DataError("nothing is piped in. Give a file's name, or pipe a table to varimp.")
    raw = sys.stdin.buffer if source == "-" else stack.enter_context(path.open("rb"))
    if source != "-" and path.is_file():
        file = OpenFile(raw, path.stat().st_size, allowance, stack)
    else:
        piped = _read_all(raw, allowance)
        file = OpenFile(io.BytesIO(piped), len(piped), allowance, stack)
    for magic, packer in _PACKERS.items():
        if re.match(magic, file.start):
            file.follow(packer.open(file.stream))
    if file.start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        _unzip(file, stack)
    file.is_workbook |= file.start.startswith(b"\xd0\xcf\x11\xe0")
    return file


def _unzip(file: OpenFile, stack: ExitStack) -> None:
    archive = stack.enter_context(zipfile.ZipFile(file.stream))
    members = [entry for entry in archive.infolist() if not re.search(r"/$|(^|/)(__MACOSX/|\.[^./])", entry.filename)]
    if {"[Content_Types].xml", "content.xml"} & set(archive.namelist()):
        file.allowance.check(size=sum(entry.file_size for entry in members))
        file.is_workbook = True
        file.stream.seek(0)
        return
    if len(members) != 1:
        held = quoted_list([entry.filename for entry in members]) or "no file"
        raise DataError(f"the archive holds {held}. Unpack it, and give one table.")
    try:
        file.follow(archive.open(members[0]))
    except RuntimeError:
        raise DataError("the archive is encrypted or packed in a rare way. Unpack it first.") from None
    if members[0].filename.lower().endswith((".xlsx", ".xlsm", ".ods")):
        _unzip(file, stack)


def _read_all(stream: IO[bytes], allowance: Allowance) -> bytes:
    gathered = io.BytesIO()
    while part := stream.read(1 << 24):
        gathered.write(part)
        allowance.check(size=gathered.tell())
    return gathered.getvalue()


def _nearest(source: str) -> str:
    path = Path(source)
    if "://" in source or ":/" in source:
        return " Download the table first."
    neighbours = [str(other) for other in path.parent.glob(f"*{path.suffix}") if other.stem[:1] == path.stem[:1]]
    return visible(did_you_mean(source, [*neighbours[:1000], *([] if path.suffix else BUILTINS)]))
