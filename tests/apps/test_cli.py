import json
import os
import subprocess
import sys
import sysconfig

import pytest

from memgraph import Memory
from tests.conftest import CHAT, ROOT


def test_help_imports_no_heavy_library():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "memgraph", "--help"],
        capture_output=True,
        text=True,
    )
    imported = {line.split("|")[-1].strip().split(".")[0] for line in run.stderr.splitlines()}
    assert "ingest" in run.stdout and "typer" in imported
    assert imported.isdisjoint({"langgraph", "langchain", "langchain_core", "pydantic", "numpy"})
    assert imported.isdisjoint({"faiss", "networkx", "fastembed", "onnxruntime", "sqlite_utils"})


def test_ingest_recall_list_and_status(cli):
    count = len(CHAT.read_text(encoding="utf-8").splitlines())
    assert json.loads(cli("ingest", CHAT, "--json").stdout)["added"] == count
    assert "added 0" in cli("ingest", CHAT).stdout
    explained = cli("recall", "my cat's name", "-k", "3", "--explain").stdout
    assert "Miso" in explained and "meaning +" in explained
    assert len(json.loads(cli("--json", "list", "--session", "2026-04-19").stdout)) == 4
    assert "no model configured" in cli("status").stdout


def test_status_says_whose_work_waits_since_when_and_for_what(cli, store):
    with Memory(store, background=False) as memory:
        said = {
            f"user-{n}": memory.add("I keep bees.", user_id=f"user-{n}") for n in range(22, 0, -1)
        }
        memory.flush()
    lines = cli("status", MEMGRAPH_USER="").stdout.splitlines()
    since = f"{said['user-22'][0].recorded_at.astimezone():%Y-%m-%d %H:%M}"
    first = lines[lines.index("Whose jobs:") + 1]
    assert first == f"  user-22: 1 extract queued, waiting since {since} for a chat model"
    assert lines[-1].startswith("  and 2 more")
    waiting = json.loads(cli("status", "--json", MEMGRAPH_USER="").stdout)["waiting"]
    assert [own["user_id"] for own in waiting] == list(said)


def test_remember_related_doctor_and_reindex(cli):
    triple = ["--subject", "Ana", "--predicate", "plays", "--object", "oboe"]
    shown = cli("remember", "Ana plays [red]oboe\x1b[2J", *triple).stdout
    assert "[red]oboe" in shown and "\x1b" not in shown
    assert cli("related", "oboe").stdout == "oboe ← plays ← Ana\n"
    assert "Name the model" in cli("reindex").stderr
    assert "Embedded 1 passages" in cli("reindex", "--embeddings", "local").stdout
    assert cli("doctor").stdout.startswith("store: ok\nembeddings: ok\n")
    broken = cli("doctor", "--embeddings", "local:no/such-model")
    assert broken.returncode == 1
    assert "memgraph reindex" in broken.stdout and "embeddings: FAILED" in broken.stdout


def test_a_broken_file_is_one_line_of_error_and_stores_nothing(cli, tmp_path, store):
    (path := tmp_path / "chat.jsonl").write_text(
        '{"role": "user", "content": "hi"}\n{"role": oops}\n'
    )
    run = cli("ingest", path)
    assert (run.returncode, run.stderr) == (
        1,
        f"error: {path}, line 2: broken JSON (Expecting value).\n",
    )
    assert cli("list").stdout == ""
    assert "There is no store" in cli("list", "--store", tmp_path / "none.db").stderr


@pytest.fixture
def installed_wheel(tmp_path, monkeypatch):
    """The wheel, built from the sdist, in a new environment that borrows only the dependencies."""
    monkeypatch.delenv("PYTHONPATH", raising=False)  # it may lead back to the checkout

    def run(*command):
        subprocess.run(command, check=True, capture_output=True)

    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT)
    run(sys.executable, "-m", "venv", "--without-pip", env := tmp_path / "env")
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        env / "bin/python",
        "install",
        "--no-deps",
        "--no-index",
        *tmp_path.glob("*.whl"),
    )
    (next(env.glob("lib/*/site-packages")) / "borrowed.pth").write_text(
        sysconfig.get_path("purelib")
    )
    return env / "bin"


@pytest.mark.slow
def test_a_wheel_works_outside_the_checkout(installed_wheel, tmp_path):
    environment = os.environ | {"MEMGRAPH_USER": "ana"}

    def run(program, *arguments):
        command = [installed_wheel / program, *arguments]
        return subprocess.check_output(command, cwd=tmp_path, text=True, env=environment)

    assert run("python", "-c", "import memgraph; print(memgraph.__file__)").startswith(
        str(tmp_path)
    )
    run("memgraph", "ingest", CHAT)
    assert "Brompton" in run("memgraph", "recall", "my bicycle", "--max-tokens", "150")
