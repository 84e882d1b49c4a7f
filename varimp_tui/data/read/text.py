"""A file's bytes as lines of text, whatever their encoding and line ends."""

import re
from collections.abc import Iterator
from typing import IO, Any

import chardet

from varimp_tui.core.errors import DataError
from varimp_tui.data.read.file import OpenFile
from varimp_tui.data.read.limits import LONGEST_LINE

HEAD = 1 << 18
BLOCK = 1 << 23
# A block has at least this many lines, so that a very wide table is not cut into slivers.
FEWEST_LINES = 16
_LONGEST_CELL_IN_LINES = 1000
# With more to choose from, a short Windows-1252 file is taken for something exotic.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def _encoding_of(content: bytes) -> str:
    found = chardet.detect(content, max_bytes=len(content), include_encodings=_ENCODINGS, compat_names=False)
    return found["encoding"] or "utf-8"


class TextFile:
    """`head` is the text that comes next, from line number `line` on. It always ends with a whole line."""

    def __init__(self, file: OpenFile, encoding: str | None) -> None:
        self.file = file
        self.notes: list[str] = []
        self.line = 1
        self.ends_in_newline = True
        self._encoding = encoding
        if not encoding and (found := _encoding_of(file.start)).startswith(("utf-16", "utf-32")):
            self._encoding, self.notes = found, [f"Read as {found.upper()} (--encoding)."]
        errors = "strict" if self._encoding else "surrogateescape"
        # Other text is cut into lines as bytes, since decoding plain digits would take as long as parsing them.
        as_it_is = not self._encoding and b"\n" in file.start
        self._stream: IO[Any] = file.stream if as_it_is else file.decoded(self._encoding or "utf-8", errors)
        self.head = self._read(HEAD).decode().lstrip("\ufeff")
        start = self.head[:4096]
        if len(re.findall("[\0-\x08\x0e-\x19\x1c]", start)) > max(2, len(start) / 50):
            raise DataError("it is not text, nor a kind of table that varimp reads. Save it as CSV, Parquet or xlsx.")

    def skip(self, lines: int) -> None:
        while lines > 0 and self.head:
            *skipped, rest = self.head.split("\n", lines)
            lines, self.line = lines - len(skipped), self.line + len(skipped)
            self.head = rest or self._read(HEAD).decode()

    def blocks(self, quote: str) -> Iterator[tuple[int, bytes]]:
        """The rest as UTF-8, cut between rows, with each block's first line. The reader moves `line` on."""
        block, self.head, mark = self.head.encode(), "", quote.encode()
        while block:
            is_open, more = mark in block and block.count(mark) % 2, list[bytes]()
            while is_open and len(more) < _LONGEST_CELL_IN_LINES and (line := self._read(0, 1)):
                more.append(line)
                is_open ^= line.count(mark) % 2
            yield self.line, b"".join([block, *more])
            block = self._read(BLOCK)

    def _read(self, size: int, lines: int = FEWEST_LINES) -> bytes:
        """About `size` characters, and some lines more."""
        try:
            parts = [self._stream.read(size)]
            while len(parts) <= lines and len(parts[-1]) < LONGEST_LINE:
                parts.append(self._stream.readline(LONGEST_LINE))
        except UnicodeError:
            raise DataError(f"it is cut short, or is not {self._encoding} text. Check --encoding.") from None
        if len(parts[-1]) >= LONGEST_LINE:
            raise DataError(f"a line has more than the limit of {LONGEST_LINE:,} characters.")
        block = b"".join(parts) if isinstance(parts[0], bytes) else "".join(parts).encode(errors="surrogateescape")
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        # Old DOS programs end a file with Ctrl-Z.
        block = block.removesuffix(b"\x1a")
        if block and not block.endswith(b"\n"):
            block, self.ends_in_newline = block + b"\n", False
        if self._encoding or block.isascii():
            return block
        if (found := _encoding_of(block)) == "cp1252":
            self.notes = ["Not UTF-8: read as Windows-1252 (--encoding)."]
        return block.decode(found, "replace").encode()
