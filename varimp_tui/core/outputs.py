"""Writing an export, which never takes the place of what it was made from."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from varimp_tui.core.atomic import rewrite
from varimp_tui.core.errors import UsageError
from varimp_tui.core.paths import typed_path
from varimp_tui.core.text import visible

_MOST_LINKS = 40


def refuse_to_replace(output: Path, sources: Iterable[str | Path | None]) -> None:
    """Files are compared as the system knows them, so links and other spellings count. "-" is standard input.

    Of a folder, every file in it is kept.
    """
    if not os.path.isfile(output):  # noqa: PTH113 (Path's raises for what it may not look at)
        return
    written = output.stat()
    for source in filter(None, sources):
        with suppress(OSError, ValueError):
            path = typed_path(str(source))
            files = [os.fstat(0)] if source == "-" else map(Path.stat, [path, *path.rglob("*")])
            if any(os.path.samestat(written, file) for file in files):
                name = "standard input" if source == "-" else visible(str(source))
                raise UsageError(
                    f"{visible(str(output))} would replace {name}, which this is made from. Choose another name."
                )


def write_whole(output: Path, text: str, replace: bool = True) -> None:
    """A file is never left half written. A device, a pipe or an open descriptor is written to, not replaced.

    Without `replace`, a file that holds something else is refused.
    """
    content, name = text.encode("utf-8", errors="replace"), visible(str(output))
    try:
        if (descriptor := _descriptor(output)) is not None:
            with open(descriptor, "wb", closefd=False) as stream:
                stream.write(content)
        elif output.exists() and not output.is_file():
            output.write_bytes(content)
        elif replace or not output.exists() or not (size := output.stat().st_size):
            rewrite(output, content)
        elif size != len(content) or output.read_bytes() != content:
            raise UsageError(f"{name} exists and holds something else. Choose another name, or remove it first.")
    except BrokenPipeError:
        raise
    except OSError as error:
        way_out = " Choose another name, or make it writable." * isinstance(error, PermissionError)
        raise UsageError(f"{name} cannot be written: {error.strerror}.{way_out}") from None


def _descriptor(path: Path) -> int | None:
    """The one that a name such as /dev/stdout stands for. The file behind it may be a log that is being added to."""
    for _ in range(_MOST_LINKS):
        if path.name.isdecimal() and os.path.realpath(path.parent) == os.path.realpath("/dev/fd"):
            return int(path.name) if os.path.lexists(path) else None
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None
