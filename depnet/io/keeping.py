"""No write costs the user a file: one that holds anything else is kept beside the new one."""

import filecmp
import os
import shutil
import warnings
from contextlib import suppress
from contextvars import ContextVar
from hashlib import file_digest, sha256
from itertools import count
from pathlib import Path

from platformdirs import user_cache_path


class Keeper:
    """Knows what its `author` wrote by a receipt in the cache folder, or failing that in memory."""

    def __init__(self, author: str) -> None:
        self._author, self._unfiled = author, dict[Path, bytes]()

    def make_way(self, path: Path, draft: Path) -> None:
        """Called just before `draft` takes the place of `path`."""
        if self.is_users(path) and not filecmp.cmp(path, draft, shallow=False):
            shutil.copy2(path, kept := name_for_earlier(path))
            warnings.warn(f"the earlier {path} is kept as {kept}.", stacklevel=1)
        receipt, signature = _receipt(path), self._signature(draft)
        try:
            receipt.parent.mkdir(parents=True, exist_ok=True)
            receipt.write_bytes(signature)
        except OSError:
            self._unfiled[receipt] = signature

    def is_users(self, path: Path) -> bool:
        """Whether it holds anything but what this author last wrote there."""
        if not path.is_file() or not path.stat().st_size:
            return False
        with suppress(OSError):
            receipt = _receipt(path)
            return (self._unfiled.get(receipt) or receipt.read_bytes()) != self._signature(path)
        return True

    def _signature(self, path: Path) -> bytes:
        with path.open("rb") as file:
            return f"{self._author} {file_digest(file, 'sha256').hexdigest()}".encode()


#: Each command has its own, so that it replaces no other's output.
keeper = ContextVar("keeper", default=Keeper("python"))  # noqa: B039


def name_for_earlier(path: Path) -> Path:
    """A free name under which to keep a file: rows.old1.csv for rows.csv, so that it opens."""
    names = (path.with_stem(f"{path.stem}.old{number}") for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def _receipt(path: Path) -> Path:
    return user_cache_path("depnet") / "written" / sha256(bytes(path.resolve())).hexdigest()
