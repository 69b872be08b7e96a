"""One zip file of a JSON document and the .npy arrays that it refers to. Nothing is compressed,
so reading takes no more memory than the file's size, and nothing is pickled."""

import io
import json
import math
import os
import uuid
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from fisplug.arrays import HostArray

DOCUMENT = "fisplug.json"
MAX_FILE_BYTES, MAX_DOCUMENT_BYTES = 2**34, 2**28


class NotAnArchive(ValueError):
    pass


class TooLarge(ValueError):
    pass


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file that takes the path's place once it is whole."""
    target = Path(path).resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def write(path: str | os.PathLike[str], document: dict[str, Any]) -> None:
    arrays: list[HostArray] = []

    def refer(array: HostArray) -> dict[str, str]:
        arrays.append(array)
        return {"npy": f"{len(arrays) - 1}.npy"}

    text = json.dumps(document, default=refer, indent=1)
    if (
        len(text) > MAX_DOCUMENT_BYTES
        or 1.01 * sum(a.nbytes for a in arrays) + len(text) > MAX_FILE_BYTES
    ):
        raise TooLarge(
            f"A model file holds at most {MAX_FILE_BYTES:,} bytes, "
            f"{MAX_DOCUMENT_BYTES:,} of them text."
        )
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(DOCUMENT), text)
        for index, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{index}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(
                    member, np.array(array, order="C"), (1, 0), allow_pickle=False
                )


def read(file: BinaryIO) -> Any:
    """Raises `NotAnArchive` for some other kind of file, and nearly anything for a damaged one."""
    head = file.read(30 + len(DOCUMENT))
    ours = head[:4] == b"PK\3\4"[: len(head)] and DOCUMENT.encode().startswith(head[30:])
    if not (head and ours):
        raise NotAnArchive
    if (size := file.seek(0, os.SEEK_END)) > MAX_FILE_BYTES:
        raise TooLarge(f"it has {size:,} bytes, and the limit is {MAX_FILE_BYTES:,}")
    with zipfile.ZipFile(file) as archive:
        members = {member.filename: member for member in archive.infolist()}
        sizes = (max(member.file_size, member.compress_size) for member in members.values())
        if sum(sizes) > size or any(m.compress_type for m in members.values()):
            raise ValueError("its parts are compressed, or larger than itself")
        if members[DOCUMENT].file_size > MAX_DOCUMENT_BYTES:
            raise TooLarge(f"its settings take more than {MAX_DOCUMENT_BYTES:,} bytes")

        def resolve(item: dict[str, Any]) -> Any:
            return _array(archive.read(members.pop(item["npy"]))) if set(item) == {"npy"} else item

        return json.loads(archive.read(DOCUMENT), object_hook=resolve)


def _array(raw: bytes) -> HostArray:
    # NumPy's own reader would first allocate whatever size the header claims.
    stream = io.BytesIO(raw)
    np.lib.format.read_magic(stream)
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    return np.frombuffer(raw, dtype, math.prod(shape), stream.tell()).reshape(shape).copy()
