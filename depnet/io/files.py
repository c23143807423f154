"""Open text, plain or compressed, and replace a file without ever losing the old one."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import IO, cast
from uuid import uuid4

from xopen import xopen

from depnet.io import signatures
from depnet.io.keeping import keeper

MAX_FILE_BYTES = 256 * 2**20


@contextmanager
def damage_reported() -> Iterator[None]:
    """Each decompressor and archive reader has errors of its own for a broken file."""
    try:
        yield
    except (ValueError, MemoryError, Warning):
        raise
    except Exception as error:
        if getattr(error, "errno", None):
            raise
        raise ValueError(f"the file is damaged or cut short ({error}).") from error


@contextmanager
def open_text(
    path: Path, encoding: str = "utf-8-sig", newline: str | None = None
) -> Iterator[IO[str]]:
    # By its descriptor, so that the content tells the compression, whatever the name says.
    with (
        path.open("rb") as named,
        open(named.fileno(), "rb", closefd=False) as packed,
        xopen(packed, encoding=encoding, newline=newline, threads=0) as file,
    ):
        yield file


def uncompressed_suffix(path: Path) -> str:
    """In lower case: .bif for alarm.BIF.gz."""
    is_compressed = path.suffix.lower() in (".gz", ".bz2", ".xz", ".zst")
    return (Path(path.stem) if is_compressed else path).suffix.lower()


def head_of(path: Path) -> bytes:
    """The first bytes, after decompression."""
    with damage_reported(), open_text(path) as file:
        return bytes(cast("TextIOWrapper", file).buffer.read(signatures.HEAD_BYTES))


def read_text(path: Path) -> str:
    try:
        with damage_reported(), open_text(path) as file:
            text = file.read(MAX_FILE_BYTES + 1)
    except UnicodeError:
        kind = signatures.binary_kind(head_of(path))
        raise ValueError(f"it is {kind}, not text." if kind else "it is not UTF-8 text.") from None
    return loadable(text)


def loadable(text: str) -> str:
    """The text, unless it is too long to be read as a network or a model."""
    if len(text) > MAX_FILE_BYTES:
        raise ValueError(f"the file is larger than the limit of {MAX_FILE_BYTES // 2**20} MB.")
    return text


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode(errors="backslashreplace"))


def write_bytes(path: Path, content: bytes) -> None:
    """Replace the file in one step, so that a failure leaves the old one whole.

    A name that ends in .gz, .bz2, .xz or .zst is compressed. A device or a pipe is written to.
    """
    if path.exists() and not path.is_file():
        path.write_bytes(content)
        return
    target = path.resolve()
    draft = target.with_name(f".{uuid4().hex}.tmp{path.suffix.lower()}")
    try:
        with xopen(draft, "wb", threads=0) as file:
            file.write(content)
        with draft.open("rb+") as written:  # or a power cut could leave neither file
            os.fsync(written.fileno())
        keeper.get().make_way(path, draft)
        if target.exists():
            shutil.copymode(target, draft)
        os.replace(draft, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        if draft.exists():
            draft.unlink()
