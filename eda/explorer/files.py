"""The files that are opened together: the command's own, and copies that the page sent."""

from __future__ import annotations

import os
import re
import shutil
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from io import BytesIO
from pathlib import Path
from tempfile import gettempdir, mkdtemp

from depnet.data.tables import DEFAULT_BINS
from depnet.io.files import uncompressed_suffix
from depnet.io.tables.opening import Reading

_PREFIX = "depnet-copies-"


class _Folder:
    """Private to this account, and removed with the last `File` in it."""

    def __init__(self) -> None:
        self.path = Path(mkdtemp(prefix=_PREFIX))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


@dataclass(frozen=True)
class File:
    """A copy has a `folder`."""

    path: Path
    folder: _Folder | None = None

    @property
    def is_space(self) -> bool:
        return uncompressed_suffix(self.path) == ".toml"

    @property
    def is_log(self) -> bool:
        return self.path.name.endswith(("-wal", "-shm"))


@dataclass(frozen=True)
class Files:
    """`given` is one file; or a journal and its log; or a space file, the files that it names, and
    a table of runs. `earlier` has related campaigns."""

    given: Sequence[File]
    earlier: Sequence[File] = ()
    reading: Reading = field(default_factory=Reading)
    bins: int = DEFAULT_BINS

    def adding(self, new: Sequence[File], without: File | None = None) -> Files:
        return replace(self, given=merged([f for f in self.given if f != without], new))


def merged(old: Sequence[File], new: Sequence[File]) -> list[File]:
    """A new file takes the place of an old one of its name."""
    return list({file.path.name: file for file in (*old, *new)}.values())


def copies(sizes: Sequence[tuple[str, int]], content: bytes) -> list[File]:
    """`content` is the files one after another, and `sizes` has the name and length of each."""
    folder, stream = _Folder(), BytesIO(content)
    files = [File(folder.path / Path(name).name, folder) for name, _ in sizes]
    for file, (_, size) in zip(files, sizes, strict=True):
        file.path.write_bytes(stream.read(size))
    return files


def without_folders(text: str) -> str:
    """The folder of a copy means nothing to the user."""
    return re.sub(re.escape(os.path.join(gettempdir(), _PREFIX)) + r"\w+[/\\]", "", text)
