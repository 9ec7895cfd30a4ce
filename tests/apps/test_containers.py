"""The commands of the Dockerfile and of compose.yaml, run outside any container."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
import zipfile
from contextlib import ExitStack

import httpx
import pytest
import typer.main
from ruamel.yaml import YAML

from evals.support.server import at_home
from memgraph.apps.cli import app
from tests.conftest import ROOT
from tests.helpers import eventually

DOCKERFILE = (ROOT / "Dockerfile").read_text()
SERVICES = YAML(typ="safe").load(ROOT / "compose.yaml")["services"]


def instructions(name):
    return re.findall(rf"(?m)^{name} (.*)", DOCKERFILE)


@pytest.mark.parametrize(
    "words",
    [
        json.loads(*instructions("CMD")),
        SERVICES["server"]["command"],
        SERVICES["worker"]["command"],
    ],
)
def test_each_command_parses(words):
    typer.main.get_command(app).commands[words[0]].make_context(words[0], words[1:])


def test_what_the_image_copies_builds_a_whole_wheel(tmp_path):
    let_in = re.findall(r"(?m)^!(.*)", (ROOT / ".dockerignore").read_text())
    for name in (name for line in instructions("COPY") for name in line.split()[:-1]):
        assert name in let_in
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, tmp_path / name)
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel"]
    subprocess.run(build, cwd=tmp_path, check=True, capture_output=True)
    with zipfile.ZipFile(*tmp_path.glob("dist/*.whl")) as wheel:
        shipped = set(wheel.namelist())
    needed = ["prompts/extract.md", "plugins/openclaw/memory/index.js", "apps/web/hub/index.html"]
    vendored = [f"{name}.{end}" for name in ("cytoscape", "dagre") for end in ("js", "LICENSE")]
    needed += [f"apps/web/hub/vendor/{name}" for name in vendored]
    assert shipped >= {f"memgraph/{name}" for name in [*needed, "plugins/hermes/memgraph/turns.py"]}

    extras = shlex.split(instructions("RUN")[0])[-1].strip(".[]").split(",")
    project = tomllib.loads((tmp_path / "pyproject.toml").read_text())["project"]
    assert project["optional-dependencies"].keys() >= set(extras)


@pytest.mark.slow
def test_the_services_run_on_postgresql(postgres, tmp_path):
    """Only the addresses differ: the database is a throwaway, and the server stays on loopback."""
    environment = os.environ | {"MEMGRAPH_STORE": postgres.empty_store()}
    environment = at_home(tmp_path, environment)
    program = [sys.executable, "-m", *json.loads(*instructions("ENTRYPOINT"))]
    key = subprocess.check_output([*program, "key", "show"], env=environment, text=True).strip()

    with ExitStack() as stack:

        def start(service, ready):
            local = {"0.0.0.0": "127.0.0.1", "8377": "0"}
            words = [local.get(word, word) for word in SERVICES[service]["command"]]
            log = tmp_path / service
            output = stack.enter_context(log.open("w"))
            process = subprocess.Popen([*program, *words], env=environment, stderr=output)
            stack.enter_context(process)
            stack.callback(process.terminate)
            eventually(lambda: re.search(ready, log.read_text()), seconds=120)
            return re.search(ready, log.read_text())[0]

        start("worker", "Working")
        url = start("server", r"http\S+(?=\n)")
        check = SERVICES["server"]["healthcheck"]["test"][-1]
        subprocess.run(
            [sys.executable, "-c", check.replace("http://127.0.0.1:8377", url)], check=True
        )

        headers = {"Authorization": f"Bearer {key}", "Host": "server:8377"}
        with httpx.Client(
            base_url=url, headers=headers, params={"user_id": "ana"}, timeout=60
        ) as web:
            web.post("/v1/add", json={"messages": "I keep bees."}).raise_for_status()
            assert "keep bees" in web.post("/v1/recall", json={"query": "bees"}).json()["context"]
