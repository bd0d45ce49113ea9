"""The model file: a zip of one JSON document and the arrays of numbers that it refers to.

Nothing in it names a class or a function, so opening it can run no code.
"""

import hashlib
import io
import json
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import numpy as np

from ...migrations import upgrade_model

MODEL_NAME = "model.lpc"
FORMAT_VERSION = 2
# The first member. Every later format must keep it, so that an older release can say what is wrong.
VERSION, DOCUMENT, DIGEST = "lpc-model-version", "model.json", "sha256"
MAX_BYTES, MAX_DOCUMENT_BYTES, MAX_MEMBERS = 2_000_000_000, 300_000_000, 20_000
REMEDY = f"Get a fresh copy of {MODEL_NAME}, or run your_data again to make one."


class Damaged(ValueError):
    """A cause that reads well after "is damaged:"."""


def pack(document: dict[str, Any]) -> bytes:
    """Equal documents give equal bytes, and an array that occurs twice is stored once."""
    arrays: dict[str, bytes] = {}

    def refer(array: np.ndarray) -> dict[str, Any]:
        array = array.astype(array.dtype.newbyteorder("<"), copy=False)
        name = f"arrays/{_digest([array.tobytes()])[:16]}"
        arrays[name] = array.tobytes()
        return {"array": name, "dtype": array.dtype.str, "shape": array.shape}

    text = json.dumps(document, default=refer, separators=(",", ":"))
    members = {VERSION: str(FORMAT_VERSION).encode(), DOCUMENT: text.encode(), **arrays}
    members[DIGEST] = _digest(members[name] for name in sorted(members)).encode()
    with ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED, compresslevel=3)
    return packed.getvalue()


def write_model(path: str | os.PathLike, document: dict[str, Any]) -> None:
    """Write the file in one step, so that a failure leaves any earlier model as it was."""
    target = Path(os.path.expanduser(path))
    if target.is_dir() or not target.parent.is_dir():
        raise ValueError(f"Cannot save to {path}. Name a file in a folder that exists.")
    with TemporaryDirectory(dir=target.parent) as scratch:
        Path(scratch, MODEL_NAME).write_bytes(pack(document))
        Path(scratch, MODEL_NAME).replace(target)


def unpack(file: IO[bytes], name: str) -> dict[str, Any]:
    """The document with its arrays in place. ``name`` is the file's, for refusals."""
    is_ours = VERSION.encode() in file.read(100)
    try:
        archive = ZipFile(file)
    except (BadZipFile, NotImplementedError, ValueError):
        if is_ours:
            raise ValueError(f"{name} is cut short, as by an unfinished copy. {REMEDY}") from None
        archive = None
    if archive is None or VERSION not in archive.namelist():
        raise ValueError(
            f"{name} is not a saved model. Set model to the results folder of a your_data run, or "
            f"to the {MODEL_NAME} in it."
        )
    with refusing_damage(name):
        version = int(_read(archive, VERSION, 20))
    if version > FORMAT_VERSION:
        raise ValueError(
            f"{name} was saved by a later release, in format {version}. This one reads up to "
            f"format {FORMAT_VERSION}. Upgrade lpc-helpers."
        )
    sizes = {each.filename: each.file_size for each in archive.infolist() if not each.is_dir()}
    if (
        sum(sizes.values()) > MAX_BYTES
        or sizes.get(DOCUMENT, 0) > MAX_DOCUMENT_BYTES
        or len(sizes) > MAX_MEMBERS
    ):
        raise ValueError(
            f"{name} is too large to open: it would unpack to {sum(sizes.values()) // 10**6:,} MB "
            f"in {len(sizes):,} parts. If your_data made it, run that again with fewer columns of "
            "text or fewer classes."
        )
    with refusing_damage(name):
        members = {each: _read(archive, each, sizes[each]) for each in sorted(sizes)}
        if members.pop(DIGEST) != _digest(members.values()).encode():
            raise Damaged("it was changed after it was saved")
        document = json.loads(members[DOCUMENT], object_hook=lambda part: _as_array(part, members))
        return upgrade_model(document, version)


@contextmanager
def refusing_damage(name: str) -> Iterator[None]:
    """Turn whatever a broken file raises into one refusal."""
    try:
        yield
    except (BadZipFile, zlib.error, EOFError, OSError) as error:
        raise ValueError(f"{name} is damaged: it cannot be unpacked. {REMEDY}") from error
    except (ValueError, LookupError, TypeError, AttributeError, RuntimeError) as error:
        cause = error if isinstance(error, Damaged) else "its parts do not fit together"
        raise ValueError(f"{name} is damaged: {cause}. {REMEDY}") from error


def _read(archive: ZipFile, name: str, most: int) -> bytes:
    # zipfile bounds its memory only for these two methods, and only if it is given a size.
    if archive.getinfo(name).compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise Damaged("it was packed again by another program")
    with archive.open(name) as member:
        return member.read(most)


def _as_array(part: dict[str, Any], members: dict[str, bytes]) -> Any:
    if "array" not in part:
        return part
    if np.dtype(part["dtype"]).kind not in "iuf":
        raise Damaged("an array holds something other than numbers")
    return np.frombuffer(members[part["array"]], part["dtype"]).reshape(part["shape"])


def _digest(contents: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for content in contents:
        digest.update(content)
    return digest.hexdigest()
