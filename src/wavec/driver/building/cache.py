"""What earlier builds learned, in one SQLite file.

SQLite keeps it whole under concurrent builds and a kill at any moment. Each row also carries a
digest of itself, so that damage on the disk reads as a miss.
"""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, Final

from wavec.driver import status
from wavec.driver.building.jobs import Outcome, Scan, digest, file_digest
from wavec.support.file_system import Files, Snapshot

FILE_NAME: Final = "cache-1.sqlite"  # the number is the format's version

_WAIT_SECONDS: Final = 60
_NOT_DAMAGE: Final = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL, sqlite3.SQLITE_CANTOPEN)
_SCHEMA: Final = """
    CREATE TABLE IF NOT EXISTS scans (key BLOB PRIMARY KEY, text BLOB, data BLOB, digest BLOB);
    CREATE TABLE IF NOT EXISTS outputs (key BLOB PRIMARY KEY, text BLOB, data BLOB, digest BLOB);
"""


class Cache:
    """`scans` maps a job's key to what its scan saw of the files, and to its content key.
    `outputs` maps a content key to the compile's warnings and bytes."""

    def __init__(self, folder: str) -> None:
        os.makedirs(folder, exist_ok=True)
        self._path = os.path.join(folder, FILE_NAME)
        self._database: sqlite3.Connection | None = None
        self._files = Files()
        self._holds = lru_cache(maxsize=256)(self._still_holds)

    def close(self) -> None:
        if self._database is not None:
            self._database.close()
            self._database = None

    def content_key(self, job_key: bytes) -> bytes | None:
        """The job's content key, if no file that it read or looked for has changed."""
        row = self._get("scans", job_key)
        return row[1] if row is not None and self._holds(row[0]) else None

    def outcome(self, content_key: bytes) -> Outcome | None:
        row = self._get("outputs", content_key)
        return None if row is None else Outcome(status.DONE, row[0], row[1])

    def add_scans(self, scans: list[tuple[bytes, Scan]]) -> None:
        self._put("scans", [(key, self._describe(s.files), s.content_key) for key, s in scans])

    def add_outcomes(self, outcomes: list[tuple[bytes, Outcome]]) -> None:
        done = [(key, o.messages, o.data) for key, o in outcomes if o.status == status.DONE]
        self._put("outputs", done)

    def _describe(self, files: Snapshot) -> str:
        digests = {path: file_digest(data).hex() for path, data in files.contents.items()}
        return json.dumps([digests, files.exists, list(files.matches.items())])

    def _still_holds(self, description: str) -> bool:
        digests, exists, matches = json.loads(description)
        files = self._files
        try:
            return (
                all(files.is_file(path) == known for path, known in exists.items())
                and all(files.match_any_case(*where) == known for where, known in matches)
                and all(file_digest(files.read(path)).hex() == digests[path] for path in digests)
            )
        except OSError:
            return False

    def _get(self, table: str, key: bytes) -> tuple[str, bytes] | None:
        query = f"SELECT text, data, digest FROM {table} WHERE key = ?"
        for text, data, check in self._execute(query, [(key,)]):
            if digest(key, text, data) == check:
                return json.loads(text), data
        return None

    def _put(self, table: str, rows: list[tuple[bytes, str, bytes]]) -> None:
        encoded = [(key, json.dumps(text).encode(), data) for key, text, data in rows]
        if encoded:
            statement = f"REPLACE INTO {table} VALUES (?, ?, ?, ?)"
            self._execute(statement, [(*row, digest(*row)) for row in encoded])

    def _execute(self, statement: str, rows: Sequence[tuple[bytes, ...]]) -> list[Any]:
        """One transaction. A file that is no longer a database is replaced by an empty one."""
        try:
            try:
                return self._transact(statement, rows)
            except (sqlite3.DatabaseError, UnicodeDecodeError) as error:  # it may quote garbage
                if getattr(error, "sqlite_errorcode", 0) & 0xFF in _NOT_DAMAGE:
                    raise
            self.close()
            with suppress(FileNotFoundError):
                os.remove(self._path)
            return self._transact(statement, rows)
        except sqlite3.DatabaseError as error:
            raise OSError(None, f"the cache cannot be used: {error}", self._path) from None

    def _transact(self, statement: str, rows: Sequence[tuple[bytes, ...]]) -> list[Any]:
        if self._database is None:
            self._database = sqlite3.connect(self._path, timeout=_WAIT_SECONDS)
            # A power cut may then damage the file, which only costs a rebuild.
            self._database.executescript(f"PRAGMA synchronous = OFF; {_SCHEMA}")
        with self._database as database:
            return [found for row in rows for found in database.execute(statement, row)]
