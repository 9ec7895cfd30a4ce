"""A kind is a declaration: what it stores is typed, and a new one needs no other change."""

import os
import shutil
import subprocess
import sys

import pytest

from memgraph import InputError
from memgraph.core.kinds import KINDS
from memgraph.core.payloads import Dates, Details, FilePassage
from memgraph.formats import export, import_
from memgraph.formats.archived import adapter
from tests.conftest import ROOT
from tests.helpers import everything


def assert_declared(record):
    payload = FilePassage if record.from_file else KINDS[record.kind].details
    adapter(payload).validate_python(record.details, strict=True, extra="forbid")


def test_a_view_changes_only_the_keys_that_it_is_told_to(memory):
    record = memory.remember("Ana rows.", user_id="ana")
    record.details = {"unknown": 1, "from": "2026-03-10", "edited": True}
    dates, details = Dates(record), Details(record)
    assert (dates.from_, dates.until, details.undone) == ("2026-03-10", "", ())
    dates.from_, details.restored = "2026-03-11", True
    del details.edited, details.own_expiry
    assert record.details == {"unknown": 1, "from": "2026-03-11", "restored": True}


def test_every_kind_in_the_sample_store_has_just_its_declared_payload(open_memory):
    memory = open_memory()
    import_(memory, max((ROOT / "tests" / "store" / "samples").glob("*/*.jsonl")))
    records = [record for user in memory.users() for record in everything(memory, user)]
    assert {record.kind for record in records} == {*KINDS, "order"}
    for record in records:
        if record.kind != "order":  # the sample application's own schema
            assert_declared(record)


def test_an_import_with_a_payload_of_the_wrong_type_is_refused(memory, open_memory, tmp_path):
    memory.add_case(["Send Bia the invoice"], user_id="ana")
    export(memory, path := tmp_path / "all.jsonl")
    path.write_text(path.read_text("utf-8").replace('"steps"', '"steps":7,"was"'), "utf-8")
    with pytest.raises(InputError, match="wrong detail 'steps'"):
        import_(open_memory(tmp_path / "other.db"), path)


NEW_KINDS = """
from pydantic import BaseModel

class Recipe(BaseModel):
    dish: str


KINDS = _Kinds(
    goal=Kind(payloads.Statement, explicit=True, merge="claim", heading="Goals", profile="traits"),
    recipe=Kind(payloads.Fields, schema=Recipe, merge="fields", heading="Recipes"),
"""
USE = """
from pathlib import Path
from memgraph import Memory
from memgraph.formats import export
from tests.shop import entry, fills

model = fills(entry("my borscht", "recipe", dish="borscht"))
with Memory("memory.db", model=model, background=False) as memory:
    for text in ("Ana wants to row.", "Ana wants to row.", "Ana does not want to row."):
        goal = memory.remember(text, user_id="ana", kind="goal")
    assert [len(own.sources) for own in memory.history(goal.id, user_id="ana")] == [2, 1]
    assert goal.text in memory.briefing(user_id="ana")
    memory.add("Everyone asks for my borscht.", user_id="ana")
    memory.flush()
    assert "dish: borscht" in memory.recall("borscht", user_id="ana", kinds="recipe").context
    export(memory, "pages", format="markdown", user_id="ana")
    page = Path("pages/MEMORY.md").read_text()
    assert "## Goals" in page and "## Recipes" in page
    assert memory.forget(user_id="ana", matching="borscht").erased["recipe"] == 1
"""


@pytest.mark.slow
def test_a_new_built_in_kind_touches_one_file(tmp_path):
    package = shutil.copytree(ROOT / "src" / "memgraph", tmp_path / "memgraph")
    shutil.copytree(ROOT / "prompts", package / "prompts")
    declared = (path := package / "core" / "kinds.py").read_text("utf-8")
    path.write_text(declared.replace("KINDS = _Kinds(\n", NEW_KINDS), "utf-8")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT)])}
    done = subprocess.run(
        [sys.executable, "-c", USE], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
