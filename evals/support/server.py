"""A real `memgraph serve` on a free port, for tests and benchmarks."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from memgraph.models.local import models_folder


@dataclass
class Served:
    url: str
    process: subprocess.Popen[bytes]
    log: Path
    home: Path  # of the account that it runs as

    @property
    def headers(self) -> dict[str, str]:
        """With its owner's key."""
        key = (self.home / ".memgraph/ports" / self.url.rpartition(":")[2]).read_text()
        return {"Authorization": f"Bearer {key}"}


def at_home(home: Path, env: dict[str, str] | None = None) -> dict[str, str]:
    """The environment with another home folder, and the models that are already downloaded."""
    moved = {"HOME": str(home), "USERPROFILE": str(home)}
    return {"MEMGRAPH_CACHE": models_folder(), **(env or os.environ), **moved}


@contextmanager
def serving(
    store: object, *options: object, env: dict[str, str] | None = None, home: Path | None = None
) -> Iterator[Served]:
    """Unless it is given a home folder, it keeps its key in a temporary one."""
    command = [sys.executable, "-m", "memgraph", "serve", "--port", "0", "--store", store, *options]
    with (
        tempfile.NamedTemporaryFile() as log,
        tempfile.TemporaryDirectory() as temporary,
        subprocess.Popen(
            list(map(str, command)), stderr=log, env=at_home(home := home or Path(temporary), env)
        ) as process,
    ):
        try:
            while not (found := re.search(r"on (http\S+)\n", text := Path(log.name).read_text())):
                if process.poll() is not None:
                    raise RuntimeError(text)
                time.sleep(0.05)
            yield Served(found[1], process, Path(log.name), home)
        finally:
            process.terminate()
