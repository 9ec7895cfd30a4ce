"""A real `memgraph serve` on a free port, for tests and benchmarks."""

import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Served:
    url: str
    process: subprocess.Popen[bytes]
    log: Path


@contextmanager
def serving(store: object, *options: object, env: dict[str, str] | None = None) -> Iterator[Served]:
    command = [sys.executable, "-m", "memgraph", "serve", "--port", "0", "--store", store, *options]
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(list(map(str, command)), stderr=log, env=env) as process,
    ):
        try:
            while not (found := re.search(r"on (http\S+)\n", text := Path(log.name).read_text())):
                if process.poll() is not None:
                    raise RuntimeError(text)
                time.sleep(0.05)
            yield Served(found[1], process, Path(log.name))
        finally:
            process.terminate()
