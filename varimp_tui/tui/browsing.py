"""What there is to open: recent files, a folder's contents, and the built-in datasets."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_TABLES = {".csv", ".tsv", ".txt", ".dat", ".data", ".tab", ".arff", ".xlsx", ".xls", ".ods", ".parquet", ".pq"}
_TABLES |= {".feather", ".arrow", ".ipc", ".json", ".jsonl", ".ndjson", ".gz", ".bz2", ".xz", ".zip", ".zst"}
_TABLES |= {".dta", ".sav", ".zsav", ".sas7bdat", ".xpt", ".rds", ".rda", ".rdata"}


class Entry(NamedTuple):
    name: str
    about: str
    # A path, or the name of a built-in dataset.
    source: str
    is_folder: bool = False


def file_size(size: float) -> str:
    for unit in ("B", "kB", "MB"):
        if size < 999.5:
            return f"{size:.0f} {unit}"
        size /= 1000
    return f"{size:.1f} GB"


def short_path(path: Path) -> str:
    """From the working folder if it is under that, since a run's command line shows it."""
    with suppress(ValueError, OSError):
        inside = str(path.relative_to(Path.cwd()))
        # A bare dash would mean standard input, and a leading one a flag.
        return f"./{inside}" if inside.startswith(("-", "~")) else inside
    return str(path)


def folder_entries(folder: Path) -> list[Entry]:
    """What look like tables, then the folders, then the other files. Hidden ones are left out."""
    entries = []
    with os.scandir(folder) as found:
        for each in found:
            # A broken link, or a file that has just gone, is no reason to hide the rest.
            with suppress(OSError):
                if not each.name.startswith("."):
                    source, inner = short_path(folder / each.name), each.is_dir()
                    about = "folder" if inner else file_size(each.stat().st_size)
                    entries.append(Entry(each.name + "/" * inner, about, source, inner))
    entries.sort(key=lambda entry: (_rank(entry), entry.name.casefold()))
    return (
        [*entries, Entry("../", "the folder above", str(folder.parent), True)] if folder.parent != folder else entries
    )


def typed_folder(typed: str, base: Path) -> tuple[Path, str]:
    """The folder that a typed path has reached, and the start of a name in it."""
    head, slash, name = typed.rpartition(os.sep)
    return Path(os.path.normpath(base / os.path.expanduser(head + slash))), name  # noqa: PTH111


def completed(typed: str, base: Path) -> str:
    """As far as the names that begin so agree. A folder gets its slash."""
    if typed in ("~", ".."):
        return typed + os.sep
    folder, start = typed_folder(typed, base)
    try:
        with os.scandir(folder) as found:
            names = [each.name + os.sep * each.is_dir() for each in found if start or not each.name.startswith(".")]
    except (OSError, ValueError):
        return typed
    begun = [name for name in names if name.startswith(start)]
    begun = begun or [name for name in names if name.casefold().startswith(start.casefold())]
    common = os.path.commonprefix(begun)  # noqa: RUF071 (of names, letter by letter)
    return typed.removesuffix(start) + common if len(common) >= len(start) else typed


def _rank(entry: Entry) -> int:
    return 1 if entry.is_folder else 0 if Path(entry.name).suffix.lower() in _TABLES else 2
