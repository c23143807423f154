"""A study's finished runs, in SQLite: each is safe on disk as soon as it is added."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from os import PathLike
from pathlib import Path
from secrets import token_hex
from typing import Any

#: A JSON object. Each kind of study chooses its keys, so the values have no narrower type.
Record = dict[str, Any]

FILE_NAME = "runs.sqlite"
FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"dnST")
_SCHEMA = f"""
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS runs (key TEXT PRIMARY KEY, record TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS plan (id INTEGER PRIMARY KEY CHECK (id = 1), about TEXT NOT NULL);
    PRAGMA application_id = {_APPLICATION_ID};
    PRAGMA user_version = {FORMAT_VERSION};
    COMMIT;
"""


class Store:
    """JSON records by key, and the plan that says which of them make up the study."""

    def __init__(self, path: Path | None) -> None:
        self._path = path and path.absolute()
        self.connection = self._connect()

    def add(self, key: str, record: Record) -> None:
        self._keep_in_place()
        self.connection.execute("REPLACE INTO runs VALUES (?, ?)", (key, json.dumps(record)))

    @contextmanager
    def together(self) -> Iterator[None]:
        """All the changes made inside, or none."""
        self._keep_in_place()
        with self.connection:
            self.connection.execute("BEGIN IMMEDIATE")
            yield

    def set_aside(self, key: str) -> None:
        """Keep a record under a key that no trial has."""
        self.connection.execute(
            "UPDATE runs SET key = ? WHERE key = ?", (f"{key} {token_hex(4)}", key)
        )

    def records(self) -> dict[str, Record]:
        return {
            key: json.loads(text)
            for key, text in self.connection.execute("SELECT key, record FROM runs")
        }

    def set_plan(self, plan: Record) -> None:
        self.connection.execute("REPLACE INTO plan VALUES (1, ?)", (json.dumps(plan),))

    def plan(self) -> Record:
        row = self.connection.execute("SELECT about FROM plan").fetchone()
        return json.loads(row[0]) if row else {"trials": []}

    def close(self) -> None:
        self.connection.close()

    def _keep_in_place(self) -> None:
        """Write it again if it was deleted or moved. The connection still reads it."""
        if self._path and not self._path.exists():
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with closing(self.connection) as lost:
                self.connection = self._connect()
                lost.backup(self.connection)

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self._path or ":memory:", timeout=60, isolation_level=None)


@contextmanager
def open_store(folder: str | PathLike[str] | None, *, create: bool = True) -> Iterator[Store]:
    """The store in `folder`, or one in memory."""
    path = Path(":memory:") if folder is None else Path(folder, FILE_NAME)
    if create:
        path.parent.mkdir(parents=True, exist_ok=True)
    elif not path.is_file():
        raise FileNotFoundError(f"{folder} holds no study: it has no {FILE_NAME}.")
    try:
        with closing(Store(None if folder is None else path)) as store:
            connection = store.connection
            owner, version, pages = (
                connection.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("application_id", "user_version", "page_count")
            )
            if create and not pages:
                connection.executescript(_SCHEMA)
            elif owner != _APPLICATION_ID:
                raise ValueError(f"{path} is not a study's file; choose another folder.")
            elif version > FORMAT_VERSION:
                raise ValueError(
                    f"{path} has format version {version}, and this depnet reads up to "
                    f"{FORMAT_VERSION}; upgrade it."
                )
            yield store
    except sqlite3.DatabaseError as error:
        raise OSError(f"cannot use {path}: {error}.") from None
