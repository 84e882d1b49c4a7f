"""A file's bytes as lines of text, whatever their encoding and line ends."""

from __future__ import annotations

import codecs
import copy
import io
import re
from collections.abc import Iterator
from itertools import islice

from varimp_tui.core.errors import DataError
from varimp_tui.core.messages import advice, see, setting
from varimp_tui.data.read.file import OpenFile
from varimp_tui.data.read.limits import LONGEST_LINE

HEAD = 1 << 18
BLOCK = 1 << 23
# A block has at least this many lines, so that a very wide table is not cut into slivers.
FEWEST_LINES = 16
_LONGEST_CELL_IN_LINES = 1000
_SLICE, _LINES_JUDGED, _WORDS_JUDGED = 1 << 16, 100, 2000
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
# With more to choose from, a short Windows-1252 file is taken for something exotic.
_CODE_PAGES = {"cp1252": "Windows-1252", "cp1250": "Windows-1250", "cp1251": "Windows-1251", "cp932": "Shift JIS"}
# Text that starts with a byte order mark, or has zeros between its letters, needs no words to be told.
_MARKED = re.compile(rb"(\xef\xbb\xbf)|\xff\xfe|\xfe\xff|[^\0]{0,256}\0+[^\0]")
# Out of any sentence, m³ passes for Polish, Isère for Czech and città for Russian.
_PROSE = b"the names of the columns and the"
_OTHER_SCRIPT = re.compile(rb"[\x80-\xff]{3}|(?:[\x81-\x9f].){2}")


def _encoding_of(sample: bytes, likely: str | None) -> str:
    import chardet.registry

    # It takes only the names that it knows, which are fewer than Python's.
    known = chardet.registry.lookup_encoding(likely or "")
    candidates = (*_UNICODE, *([known] if known and known not in _UNICODE else _CODE_PAGES))
    found = chardet.detect(sample, include_encodings=candidates, no_match_encoding="utf-8", compat_names=False)
    return found["encoding"] or "utf-8"


def _words(content: bytes) -> bytes:
    """The first that are more than ASCII, as prose, which is what the detector knows. Digits and repeats mislead it.

    Each word of Latin letters stands in English, so that however many there are, a doubt goes to Windows-1252.
    """
    lines = islice((line for line in content.splitlines() if not line.isascii()), _LINES_JUDGED)
    found = dict.fromkeys(re.findall(rb"[A-Za-z\x80-\xff][@-~\x80-\xff]*", b" ".join(lines)))
    words = list(islice((word for word in found if not word.isascii()), _WORDS_JUDGED))
    prose = b"".join(b" %b " % word + _PROSE * (not _OTHER_SCRIPT.search(word)) for word in words)
    return prose + b" " + _PROSE * (_PROSE in prose)


class TextFile:
    """`head` is the text that comes next, from line number `line` on. It always ends with a whole line.

    Unless the `encoding` is given, it is detected once, at the first bytes that are not ASCII. The only code page that
    is then considered is the `likely` one, if there is one.
    """

    def __init__(self, file: OpenFile, encoding: str | None, likely: str | None = None) -> None:
        self.file, self.encoding, self._likely, self._is_given = file, encoding, likely, bool(encoding)
        self.line = 1
        self.ends_in_newline = True
        self._decoder: codecs.IncrementalDecoder | None = None
        self._held, self._is_ended, self._after_return = io.BytesIO(), False, False
        if not encoding and (marked := _MARKED.match(file.start)):
            self.encoding = _encoding_of(marked[1] or file.start, likely)
        self._is_wide = "a".encode(self.encoding or "utf-8").endswith((b"\0", b"\0a"))
        start = file.start[:4096]
        if not self._is_wide and len(re.findall(b"[\0-\x08\x0e-\x19\x1c]", start)) > max(2, len(start) / 50):
            raise DataError("it is not text, nor a kind of table that varimp reads. Save it as CSV, Parquet or xlsx.")
        self.head = self._read(HEAD).decode().lstrip("\ufeff")

    @property
    def code_page(self) -> str | None:
        return None if self.encoding is None or codecs.lookup(self.encoding).name in _UNICODE else self.encoding

    @property
    def notes(self) -> list[str]:
        if self._is_given or not self.encoding or self.encoding.startswith("utf-8"):
            return []
        if self.encoding in _CODE_PAGES:
            return [f"Not UTF-8: read as {_CODE_PAGES[self.encoding]}, which is {self.encoding}" + see("encoding")]
        return [f"Read as {self.encoding.upper()}" + see("encoding")]

    def preview(self) -> TextFile:
        """One that ends with `head`, and leaves this one where it is."""
        other = copy.copy(self)
        other._held, other._is_ended = io.BytesIO(), True
        return other

    def skip(self, lines: int) -> None:
        while lines > 0 and self.head:
            *skipped, rest = self.head.split("\n", lines)
            lines, self.line = lines - len(skipped), self.line + len(skipped)
            self.head = rest or self._read(HEAD).decode()

    def blocks(self, quote: str) -> Iterator[tuple[int, bytes]]:
        """The rest as UTF-8, cut between rows, with each block's first line. The reader moves `line` on."""
        block, self.head, mark = self.head.encode(), "", quote.encode()
        while block:
            is_open, parts = mark in block and block.count(mark) % 2, [block]
            while is_open and len(parts) <= _LONGEST_CELL_IN_LINES and (line := self._read(0, 1, parts)):
                parts.append(line)
                is_open ^= line.count(mark) % 2
            yield self.line, b"".join(parts)
            block = self._read(BLOCK)

    def _read(self, size: int, lines: int = FEWEST_LINES, earlier: list[bytes] | None = None) -> bytes:
        """About `size` bytes, and some lines more. They follow those `earlier`, which start at `line`."""
        parts, length = [self._held.read()] if size else [], 0
        try:
            parts += [self._decoded(size)] if size else []
            while lines:
                parts.append(part := self._held.readline())
                if (length := length + len(part)) >= LONGEST_LINE:
                    raise DataError(f"a line has more than the limit of {LONGEST_LINE:,} characters.")
                if part.endswith(b"\n"):
                    lines, length = lines - 1, 0
                elif self._is_ended:
                    break
                else:
                    self._held = io.BytesIO(self._decoded(_SLICE))
        except UnicodeError as error:
            raise self._undecodable(error, [*(earlier or ()), *parts]) from None
        # Old DOS programs end a file with Ctrl-Z.
        block = b"".join(parts).removesuffix(b"\x1a")
        if block and not block.endswith(b"\n"):
            block, self.ends_in_newline = block + b"\n", False
        return block

    def _decoded(self, size: int) -> bytes:
        """The next bytes as UTF-8, with one kind of line end."""
        if self._is_ended:
            return b""
        content = self.file.stream.read(size)
        self._is_ended = not content
        # Decoding plain digits would take as long as parsing them.
        if self._is_given or self._is_wide or not content.isascii() or (self._decoder and self._decoder.getstate()[0]):
            if not self.encoding:
                content += self.file.stream.readline(LONGEST_LINE)
                self.encoding = _encoding_of(_words(content), self._likely)
            self._decoder = self._decoder or codecs.getincrementaldecoder(self.encoding)()
            content = self._decoder.decode(content, self._is_ended).encode()
        ends_in_return = content.endswith(b"\r")
        if self._after_return:
            content = content.removeprefix(b"\n")
        self._after_return = ends_in_return
        return content.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in content else content

    def _undecodable(self, error: UnicodeError, before: list[bytes]) -> DataError:
        line = self.line + sum(part.count(b"\n") for part in before)
        if isinstance(error, UnicodeDecodeError):
            good = error.object[: error.start].decode(error.encoding if self._is_wide else "latin-1")
            line += len(re.findall("\r\n?|\n", good.removeprefix("\n" * self._after_return)))
        return DataError(
            f"line {line} is not {self.encoding} text. The file may be cut short, or mix encodings."
            + advice("Correct the line, or name the encoding in {}.", setting("encoding"))
        )
