"""Writing an export, which never takes the place of what it was made from."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from varimp_tui.core.errors import UsageError
from varimp_tui.core.text import visible


def refuse_to_replace(output: Path, sources: Iterable[str | Path | None]) -> None:
    """Files are compared as the system knows them, so links and other spellings count. "-" is standard input.

    Of a folder, every file in it is kept.
    """
    if not os.path.isfile(output):  # noqa: PTH113 (Path's raises for what it may not look at)
        return
    written = output.stat()
    for source in filter(None, sources):
        with suppress(OSError, ValueError):
            path = Path(os.path.expanduser(source))  # noqa: PTH111
            files = [os.fstat(0)] if source == "-" else map(Path.stat, [path, *path.rglob("*")])
            if any(os.path.samestat(written, file) for file in files):
                name = "standard input" if source == "-" else visible(str(source))
                raise UsageError(
                    f"{visible(str(output))} would replace {name}, which this is made from. Choose another name."
                )


def write_whole(output: Path, text: str) -> None:
    """A file is never left half written. A device or a pipe is written to, not replaced."""
    draft = None
    try:
        if output.exists() and not output.is_file():
            output.write_bytes(text.encode("utf-8", errors="replace"))
            return
        target = output.resolve()
        draft = target.with_name(f".{target.name}.{os.getpid()}")
        draft.write_bytes(text.encode("utf-8", errors="replace"))
        draft.replace(target)
    except OSError as error:
        if draft:
            with suppress(OSError):
                draft.unlink()
        raise UsageError(f"{output} cannot be written: {error.strerror}.") from None
