"""The files that are open. Each is read again when it changes on the disk."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from eda.explorer.fields import boxes_of, reading_in
from eda.explorer.files import File, Files, merged
from eda.explorer.notes import MISTAKES, for_the_page
from eda.explorer.sources import LackingFileError, OpenedFile, built_in, open_files, stamp

_MOST_OPEN = 6
_REFUSED = "refused"


class ClosedFileError(ValueError):
    def __init__(self, key: str) -> None:
        super().__init__("The explorer no longer has that file open; open it again.")
        self.key = key


class RefusedError(ValueError):
    """With what the page needs to offer another way of reading."""

    def __init__(self, files: Files, cause: Exception) -> None:
        super().__init__(cause)
        self.message = for_the_page(str(cause))
        self.source = {"key": _REFUSED, "reading": boxes_of(files.reading)}


class _Followed:
    """A source's key is that of its first version, a dot, and that of its own contents."""

    def __init__(self, source: OpenedFile) -> None:
        self._origin, self._lock = source.key, threading.Lock()
        self.mistake: str | None = None
        self._take(source)

    def _take(self, source: OpenedFile) -> None:
        source.key = f"{self._origin}.{source.key}"
        self.source, self._stamps = source, source.stamps

    def has_changed(self) -> bool:
        return any(stamp(path) != seen for path, seen in self._stamps.items())

    def follow(self) -> None:
        """If the file can no longer be read, its last good version stays."""
        with self._lock:
            if (files := self.source.files) and self.has_changed():
                self._stamps = {path: stamp(path) for path in self._stamps}
                try:
                    self._take(open_files(files))
                    self.mistake = None
                except MISTAKES as error:
                    self.mistake = for_the_page(str(error))


class Shelf:
    """Each question names its file by key, so each tab can have its own. The first is kept."""

    def __init__(self, first: Files) -> None:
        self._open: dict[str, _Followed] = {}
        self._bins, self._refused, self._lacking = first.bins, list[Files](), ""
        self.refusal: RefusedError | None = None
        try:
            self.first = self._open_any([first]) if first.given else self._add(built_in())
        except RefusedError as refusal:
            self.first, self.refusal = self._add(built_in()), refusal

    def latest(self, key: str) -> OpenedFile:
        return self._followed(key).source

    def exactly(self, key: str) -> OpenedFile:
        """For a question that speaks of columns and states by their places."""
        if (source := self.latest(key)).key != key:
            raise ValueError(f"{source.name} has changed; read it again.")
        return source

    def has_changed(self, key: str) -> bool:
        followed = self._followed(key)
        return followed.source.key != key or followed.has_changed()

    def outline(self, key: str) -> dict[str, Any]:
        """Of the file as it is now."""
        (followed := self._followed(key)).follow()
        return followed.source.outline() | {"mistake": followed.mistake}

    def drop(self, key: str, new: list[File]) -> dict[str, Any]:
        """Open the `new` files, with what belongs to them of those that the page has open."""
        if self._lacking in (file.path.name for file in new):
            readings = [files.adding(new) for files in self._refused]
        else:
            old = self._open.get(key.partition(".")[0])
            readings = [*(_joined(old.source, new) if old else ()), Files(new, bins=self._bins)]
        return self.outline(self._open_any(readings))

    def reread(self, key: str, boxes: Mapping[str, str]) -> dict[str, Any]:
        readings = self._refused if key == _REFUSED else [self._files(key)]
        reading = reading_in(boxes)
        return self.outline(self._open_any([replace(each, reading=reading) for each in readings]))

    def with_earlier(self, key: str, new: Sequence[File], gone: str = "") -> dict[str, Any]:
        files = self._files(key)
        earlier = [file for file in merged(files.earlier, new) if file.path.name != gone]
        return self.outline(self._open_any([replace(files, earlier=earlier)]))

    def _open_any(self, readings: Sequence[Files]) -> str:
        """The key of the first that makes sense. Otherwise the last says why not."""
        cause: Exception = ValueError("open the file again.")
        for files in readings:
            try:
                source = open_files(files)
            except MISTAKES as mistake:
                cause = mistake
                continue
            if source.fits or files is readings[-1]:
                self._lacking = ""
                return self._add(source)
        self._refused = list(readings)
        self._lacking = cause.name if isinstance(cause, LackingFileError) else ""
        raise RefusedError(readings[-1], cause) if readings else cause

    def _add(self, source: OpenedFile) -> str:
        key = source.key
        self._open.setdefault(key, _Followed(source))
        for stale in list(self._open)[1:-_MOST_OPEN]:
            if stale != key:
                del self._open[stale]
        return key

    def _files(self, key: str) -> Files:
        return self.latest(key).files or Files([])

    def _followed(self, key: str) -> _Followed:
        if not (followed := self._open.get(key.partition(".")[0])):
            raise ClosedFileError(key)
        return followed


def _joined(old: OpenedFile, new: Sequence[File]) -> Iterator[Files]:
    """Later versions of open files; a table for the open space; or a space for the open table."""
    if not (files := old.files) or not old.is_sheet:
        return
    if {file.path.name for file in new} <= {file.path.name for file in files.given}:
        yield files.adding(new)
    elif not any(file.is_space for file in new):
        if any(file.is_space for file in files.given):
            yield files.adding(new, without=old.table_file)
    elif old.table_file:
        yield replace(files, given=[old.table_file]).adding(new)
