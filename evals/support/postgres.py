"""A throwaway PostgreSQL server, and a pooler to put before it, for tests and benchmarks."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Self

import psycopg

UNPRIVILEGED = "nobody" if os.geteuid() == 0 else None  # both refuse to run as root


def find_programs() -> Path | None:
    found = shutil.which("initdb", path=os.environ.get("POSTGRES_BIN"))
    return Path(found).resolve().parent if found else None


def find_pooler() -> Path | None:
    """The program that PGBOUNCER names, or else the one on PATH. An empty name means none."""
    named = os.environ.get("PGBOUNCER")
    found = shutil.which("pgbouncer" if named is None else named)
    if named and not found:
        raise FileNotFoundError(f"PGBOUNCER names no program: {named}")
    return Path(found).resolve() if found else None


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    def __init__(self, programs: Path) -> None:
        self._programs, self.port = programs, free_port()
        self._folder = Path(tempfile.mkdtemp(prefix="memgraph-postgres-"))

    def __enter__(self) -> Self:
        if UNPRIVILEGED:
            shutil.chown(self._folder, UNPRIVILEGED)
        self._run(
            "initdb",
            "--no-sync",
            "--auth=trust",
            "--username=memgraph",
            "--encoding=UTF8",
            "--no-locale",
        )
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.crash()
        shutil.rmtree(self._folder)

    def start(self) -> None:
        options = (
            f"-h 127.0.0.1 -p {self.port} -k '' -F"  # no fsync: only the process is ever killed
        )
        self._run("pg_ctl", "start", "--log", str(self._folder / "log"), "--options", options)

    def crash(self) -> None:
        self._run("pg_ctl", "stop", "--mode=immediate")

    def empty_store(self) -> str:
        with psycopg.connect(url := _url(self.port)) as connection:
            connection.execute("DROP SCHEMA IF EXISTS memgraph CASCADE")
        return url

    def new_database(self, name: str) -> str:
        with psycopg.connect(_url(self.port), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return _url(self.port, name)

    def _run(self, program: str, *arguments: str) -> None:
        command = [self._programs / program, *arguments, "-D", self._folder / "data"]
        subprocess.run(
            command, user=UNPRIVILEGED, cwd=self._folder, check=True, stdout=subprocess.DEVNULL
        )


class Pooler:
    """PgBouncer in transaction mode, with `size` connections to the server."""

    def __init__(self, program: Path, server: Server, size: int) -> None:
        self._program, self._server, self._size = program, server, size
        self._port = free_port()

    def __enter__(self) -> Self:
        self._folder = Path(tempfile.mkdtemp(prefix="memgraph-pgbouncer-"))
        if UNPRIVILEGED:
            shutil.chown(self._folder, UNPRIVILEGED)
        (self._folder / "pgbouncer.ini").write_text(self._settings(), encoding="utf-8")
        self._process = subprocess.Popen(
            [self._program, "--quiet", "pgbouncer.ini"], user=UNPRIVILEGED, cwd=self._folder
        )
        while not self._listens():
            if self._process.poll() is not None:
                raise RuntimeError(f"PgBouncer did not start: see {self._folder / 'log'}")
            time.sleep(0.02)
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self._folder)

    def empty_store(self) -> str:
        self._server.empty_store()
        return _url(self._port)

    def _settings(self) -> str:
        return f"""
[databases]
postgres = host=127.0.0.1 port={self._server.port} user=memgraph

[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {self._port}
unix_socket_dir =
auth_type = any
logfile = log
pool_mode = transaction
default_pool_size = {self._size}
; By default a lone client would get the same connection every time, and its session with it.
server_round_robin = 1
min_pool_size = {self._size}
"""

    def _listens(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0


def _url(port: int, database: str = "postgres") -> str:
    return f"postgresql://memgraph@127.0.0.1:{port}/{database}"
