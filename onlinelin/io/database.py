"""DuckDB as a parser of one file at a time. No name or path ever becomes SQL."""

import glob
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import duckdb

from onlinelin.errors import FileError
from onlinelin.io.sources import Source


class Query(NamedTuple):
    """One thread's way to read one file, which holds the source's lines from `lines_before` on."""

    cursor: Any
    path: str
    source: Source
    lines_before: int

    def call(self, function: str, select: str = "*", where: str = "", **settings: Any) -> Any:
        arguments = "".join(f", {name} = ${name}" for name in settings)
        return self.cursor.execute(
            f"SELECT {select} FROM {function}($path{arguments}) {where}", {"path": glob.escape(self.path), **settings}
        )

    def columns(self, function: str, select: str = "*", where: str = "", **settings: Any) -> list[Any]:
        return list(self.call(function, select, where, **settings).fetchnumpy().values())

    def explain(self, error: duckdb.Error) -> FileError:
        """DuckDB's message without its advice, which is about SQL, and with the line counted from the file's start."""
        message = re.split(r"\n\s*\n|Possible |Try ", str(error).partition("Error: ")[2])[0]
        message = message.replace(self.path, self.source.name)
        if "unicode" in message.lower() or "utf-8" in message.lower():
            message = message.partition("\n")[0] + "\nthe text is not UTF-8; name its encoding with --encoding"
        found = re.search(r"CSV Error on Line: (\d+)", message)
        cause = " ".join(
            line[:200] for line in message.splitlines() if not line.startswith(("Original Line", "CSV Error"))
        )
        if not found:
            return FileError(f"{self.source.name} cannot be read: {cause}")
        return self.source.error(self.lines_before + int(found[1]), cause)


class Database:
    """A connection that downloads nothing and keeps nothing, and a folder for the blocks that it reads."""

    def __init__(self, source: Source) -> None:
        self._source, self._folder = source, tempfile.TemporaryDirectory()
        self._connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "enable_external_file_cache": False,
                "temp_directory": self._folder.name,
                "memory_limit": "2GB",
                "threads": 1,
            }
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        self._connection.close()
        self._folder.cleanup()

    @contextmanager
    def query(self, chunks: Iterable[bytes] | None, lines_before: int = 0) -> Iterator[Query]:
        """A query of these bytes, or without any, of the source's own file."""
        if chunks is None:
            with self.query_of(os.path.abspath(self._source.name)) as query:
                yield query
            return
        path = os.path.join(self._folder.name, f"after-{lines_before}")
        with open(path, "wb") as file:
            file.writelines(chunks)
        with self.query_of(path, lines_before) as query:
            yield query
        os.remove(path)

    @contextmanager
    def query_of(self, path: str, lines_before: int = 0) -> Iterator[Query]:
        with self._connection.cursor() as cursor:
            query = Query(cursor, path, self._source, lines_before)
            try:
                cursor.execute("SET enable_progress_bar = false")
                yield query
            except duckdb.Error as error:
                raise query.explain(error) from None
