"""A throwaway PostgreSQL server, for tests and benchmarks."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from typing import Self

import psycopg


def find_programs() -> Path | None:
    found = shutil.which("initdb", path=os.environ.get("POSTGRES_BIN"))
    return Path(found).resolve().parent if found else None


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    def __init__(self, programs: Path) -> None:
        self._programs, self._port = programs, free_port()
        self._folder = Path(tempfile.mkdtemp(prefix="memgraph-postgres-"))
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root

    def __enter__(self) -> Self:
        if self._user:
            shutil.chown(self._folder, self._user)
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
            f"-h 127.0.0.1 -p {self._port} -k '' -F"  # no fsync: only the process is ever killed
        )
        self._run("pg_ctl", "start", "--log", str(self._folder / "log"), "--options", options)

    def crash(self) -> None:
        self._run("pg_ctl", "stop", "--mode=immediate")

    def empty_store(self) -> str:
        url = f"postgresql://memgraph@127.0.0.1:{self._port}/postgres"
        with psycopg.connect(url) as connection:
            connection.execute("DROP SCHEMA IF EXISTS memgraph CASCADE")
        return url

    def _run(self, program: str, *arguments: str) -> None:
        command = [self._programs / program, *arguments, "-D", self._folder / "data"]
        subprocess.run(
            command, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL
        )
