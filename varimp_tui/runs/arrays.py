"""Arrays in an `.npz` file, with a JSON record beside them so that both change at once."""

import zipfile
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from varimp_tui.core.arrays import Arrays
from varimp_tui.runs.files import Model, afresh, reading, replacing

_RECORD = "record.json"


def write_archive(path: Path, record: BaseModel, arrays: Arrays, compress: bool = False) -> None:
    method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with replacing(path) as file, zipfile.ZipFile(file, "w", method, compresslevel=1) as archive:
        archive.writestr(_RECORD, record.model_dump_json())
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def read_archived_record(path: Path, model: type[Model]) -> Model:
    def read() -> bytes:
        with zipfile.ZipFile(path) as archive:
            return archive.read(_RECORD)

    with reading(path):
        return model.model_validate_json(afresh(read))


def read_archived_arrays(path: Path, way_out: str = "") -> Arrays:
    """Each array is checked against the checksum in the file."""

    def read() -> Arrays:
        with np.load(path, allow_pickle=False) as archive:
            return {name: archive[name] for name in archive.files if name != _RECORD}

    with reading(path, way_out):
        return afresh(read)
