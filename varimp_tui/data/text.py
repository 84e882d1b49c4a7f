"""A file's bytes as lines of text, whatever their encoding and line ends."""

import re
from collections.abc import Iterator

from varimp_tui.core.errors import DataError
from varimp_tui.data.files import OpenFile
from varimp_tui.data.limits import LONGEST_LINE

HEAD = 1 << 19
BLOCK = 1 << 23
# A block has at least this many lines, so that a very wide table is not cut into slivers.
FEWEST_LINES = 16
_LONGEST_CELL_IN_LINES = 1000
_MARKS = {
    rb"\xff\xfe\0\0|\0\0\xfe\xff": "utf-32",
    rb"\xff\xfe|\xfe\xff": "utf-16",
    rb"([^\0]\0){4}": "utf-16-le",
    rb"(\0[^\0]){4}": "utf-16-be",
}


class TextFile:
    """`head` is the text that comes next, from line number `line` on. It always ends with a whole line."""

    def __init__(self, file: OpenFile, encoding: str | None) -> None:
        marked = next((name for mark, name in _MARKS.items() if re.match(mark, file.start)), None)
        self.file = file
        self.notes = [f"Read as {marked.upper()} (--encoding)."] if marked and not encoding else []
        self.line = 1
        self.ends_in_newline = True
        self._encoding = encoding or marked
        errors = "strict" if self._encoding else "surrogateescape"
        self._text = file.decoded(self._encoding or "utf-8", errors)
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
            is_open, more = mark in block and block.count(mark) % 2, []
            while is_open and len(more) < _LONGEST_CELL_IN_LINES and (line := self._read(0, 1)):
                more.append(line)
                is_open ^= line.count(mark) % 2
            yield self.line, b"".join([block, *more])
            block = self._read(BLOCK)

    def _read(self, size: int, lines: int = FEWEST_LINES) -> bytes:
        """About `size` characters, and some lines more."""
        try:
            parts = [self._text.read(size), *(self._text.readline(LONGEST_LINE) for _ in range(lines))]
        except UnicodeError:
            raise DataError(f"it is cut short, or is not {self._encoding} text. Check --encoding.") from None
        if sum(map(len, parts)) >= size + LONGEST_LINE and max(map(len, parts)) >= LONGEST_LINE:
            raise DataError(f"a line has more than the limit of {LONGEST_LINE:,} characters.")
        text = "".join(parts)
        if text and not text.endswith("\n"):
            # Old DOS programs end a file with Ctrl-Z.
            text = text.removesuffix("\x1a")
            self.ends_in_newline = text.endswith("\n")
            text += "" if self.ends_in_newline else "\n"
        try:
            return text.encode()
        except UnicodeEncodeError:
            self.notes = ["Not UTF-8: read as Windows-1252 (--encoding)."]
            return text.encode(errors="surrogateescape").decode("cp1252", "replace").encode()
