"""The guard under every command: no write costs the user a file.

An input is never written. An output of the same command, unchanged since, is replaced. Any other
file is refused if an input names it or it is of another format, and is otherwise kept beside the
new one. Outputs are checked before the work begins, and again as each is written.
"""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from depnet.io.keeping import Keeper, keeper
from eda.cli.outputs import Kind, suffixes_for
from eda.evaluation.named_files import files_in, named_files


@contextmanager
def guarded(args: argparse.Namespace) -> Iterator[None]:
    """Check the outputs that `add_output` declared, and watch over all that is written inside."""
    kinds: dict[str, Kind] = getattr(args, "outputs", {})
    outputs = [(path, kinds[name]) for name in kinds for path in _listed(vars(args)[name])]
    if not kinds:
        yield
        return

    others = (value for name, value in vars(args).items() if name not in {*kinds, "subcommand"})
    guard = _Guard(args.subcommand, [each for value in others for each in _listed(value)])
    for place, (path, kind) in enumerate(outputs):
        if kind != "folder":
            guard.check(path, kind, besides=[other for other, _ in outputs[:place]])
    watching = keeper.set(guard)
    try:
        yield
    finally:
        keeper.reset(watching)


class _Guard(Keeper):
    def __init__(self, command: str, arguments: list[object]) -> None:
        super().__init__(command)
        self._words = [str(each) for each in arguments if isinstance(each, str | Path)]
        # A path need not exist yet: a journal is made by the run, with two files beside it.
        paths = [each.expanduser().resolve() for each in arguments if isinstance(each, Path)]
        self._inputs = [Path(f"{path}{end}") for path in paths for end in ("", "-wal", "-shm")]
        self._inputs += [file for each in arguments if type(each) is str for file in files_in(each)]

    def check(self, path: Path, kind: Kind, *, besides: Iterable[Path]) -> None:
        suffixes = suffixes_for(path, kind)
        _require_writable(path)
        self._require_unused(path, besides)
        if self.is_users(path) and not {part.lower() for part in path.suffixes} & suffixes:
            raise FileExistsError(
                f"cannot write {path}: that would replace a file that is no {kind}. "
                "Choose another name."
            )

    def make_way(self, path: Path, draft: Path) -> None:
        self._require_unused(path)
        super().make_way(path, draft)

    def _require_unused(self, path: Path, besides: Iterable[Path] = ()) -> None:
        used = [*self._inputs, *besides]
        # A script may well name the command's own output, in a comment or to plot it.
        if self.is_users(path):
            used += named_files(self._words)
        if not _is_device(path) and any(_is_same(path, other) for other in used):
            raise ValueError(f"cannot write {path}: the command has another use for that file.")


def _listed(value: object) -> list:
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def _require_writable(path: Path) -> None:
    if path.is_dir():
        raise IsADirectoryError(f"cannot write {path}: it is a folder.")
    folder = Path(os.path.realpath(path)).parent if path.is_symlink() else path.parent
    needed = [path] if _is_device(path) else [folder, path] if path.exists() else [folder]
    if folder in needed and not folder.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {folder}.")
    if not all(os.access(each, os.W_OK) for each in needed):
        raise PermissionError(f"cannot write {path}: permission denied.")


def _is_device(path: Path) -> bool:
    return path.exists() and not path.is_file()


def _is_same(one: Path, other: Path) -> bool:
    """Two names can be one file by a link, or on a disk where letter case does not count."""
    if one.exists() or other.exists():
        return one.exists() and other.exists() and one.samefile(other)
    return os.path.realpath(one).casefold() == os.path.realpath(other).casefold()
