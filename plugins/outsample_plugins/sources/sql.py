"""The result of a query."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from outsample.api import DataSpec, InputError, Source, SourceUnavailableError, listed
from outsample_plugins.sources.fetching import is_web

SCHEME = re.compile(r"([\w+]+)://")
DIALECTS = "https://docs.sqlalchemy.org/dialects"
SQLITE = (".db", ".sqlite", ".sqlite3")
BATCH_ROWS = 20_000
BYTES_FOR_A_CELL = 32
SECONDS_TO_CONNECT = 10
REFUSED = re.compile(r"password|authenticat|access denied|does not exist|unknown database", re.I)


class SQL(Source):
    """A query, or a whole table, in any database that SQLAlchemy reaches. Nothing is committed."""

    name = "sql"

    def accepts(self, data: object) -> bool:
        return isinstance(data, str) and (_is_database_url(data) or _is_sqlite_file(data))

    def uses(self, data: str, spec: DataSpec) -> Collection[str]:
        return ("query",)

    def read(self, data: str, spec: DataSpec) -> pd.DataFrame:
        frames, cells = [], 0
        for frame in self.batches(data, spec):
            frames.append(frame)
            self.check_size(
                "the result of the query", BYTES_FOR_A_CELL * (cells := cells + frame.size)
            )
        return pd.concat(frames, ignore_index=True)

    def batches(self, data: str, spec: DataSpec) -> Iterator[pd.DataFrame]:
        from sqlalchemy import exc

        engine, connected = _engine(data), False
        try:
            with engine.connect() as connection:
                connected = True
                result = _execute(connection, spec.query)
                names, rows = list(result.keys()), result.fetchmany(BATCH_ROWS)
                yield pd.DataFrame(list(map(tuple, rows)), columns=names, dtype=object)
                for rows in result.partitions(BATCH_ROWS):
                    yield pd.DataFrame(list(map(tuple, rows)), columns=names, dtype=object)
        except exc.DBAPIError as error:
            said = " ".join(str(error.orig).split())
            down = not connected and engine.name != "sqlite" and not REFUSED.search(said)
            if down or error.connection_invalidated or "database is locked" in said:
                raise SourceUnavailableError(f"Cannot reach the database: {said}") from None
            raise InputError(f"The database refused: {said}") from None
        finally:
            engine.dispose()


def _is_database_url(data: str) -> bool:
    """Whether SQLAlchemy has its dialect. A scheme that nothing knows most likely lacks one."""
    if is_web(data) or not (scheme := SCHEME.match(data)):
        return False
    import fsspec

    files = {*fsspec.available_protocols(), *fsspec.registry}
    return scheme[1].lower() not in files or _has_dialect(scheme[1])


def _has_dialect(scheme: str) -> bool:
    import sqlalchemy as sa

    try:
        sa.URL.create(scheme.lower()).get_dialect()
    except sa.exc.NoSuchModuleError:
        return False
    return True


def _is_sqlite_file(data: str) -> bool:
    return "://" not in data and data.lower().endswith(SQLITE)


def _engine(data: str) -> Any:
    import sqlalchemy as sa

    if _is_sqlite_file(data):
        url = sa.URL.create("sqlite", database=data)
    else:
        # SQLAlchemy would end a password at its first "@", and take the rest for the host.
        escaped = re.sub(r"@(?=[^?]*@)", "%40", data) if not data.startswith("sqlite") else data
        url = sa.make_url(re.sub("^postgres:", "postgresql:", escaped))
    if not _has_dialect(url.drivername):
        raise InputError(
            f'Neither SQLAlchemy nor fsspec knows "{url.drivername}://". If it is a database, '
            f"install the package of its SQLAlchemy dialect, which {DIALECTS} lists."
        )
    if url.get_backend_name() == "sqlite":
        path = Path(url.database or "").expanduser()
        if not path.is_file():
            raise InputError(f"No file {url.database}.")
        read_only = {"mode": "ro", "uri": "true"}
        url = url.set(database=path.resolve().as_uri()).update_query_dict(read_only)
    options = {}
    if url.get_backend_name() == "postgresql" and url.get_driver_name().startswith("psycopg"):
        url = url.set(query={"connect_timeout": str(SECONDS_TO_CONNECT), **url.query})
        options["postgresql_readonly"] = True
    try:
        return sa.create_engine(url, poolclass=sa.NullPool, execution_options=options)
    except ImportError as error:
        package = "'psycopg[binary]'" if error.name in ("psycopg", None) else error.name
        raise InputError(
            f"The database needs a driver. Install it: pip install {package}"
        ) from None


def _execute(connection: Any, query: str | None) -> Any:
    import sqlalchemy as sa

    if not query:
        tables = listed(sa.inspect(connection).get_table_names()) or "none"
        raise InputError(
            f"Give --query: a SELECT statement, or a table. The database has {tables}."
        )
    if re.fullmatch(r"[\w.]+", query):
        schema, _, table = query.rpartition(".")
        whole = sa.select(sa.text("*")).select_from(sa.table(table, schema=schema or None))
        query = str(whole.compile(connection))
    # With no parameters, "%" and ":" in the query stay as they are.
    options = {"stream_results": True, "no_parameters": True}
    result = connection.exec_driver_sql(query, execution_options=options)
    if not result.returns_rows:
        raise InputError("--query must be a statement that gives rows, such as SELECT.")
    return result
