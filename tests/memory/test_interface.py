"""The public interface explains itself, and says the same wherever it is spelled out."""

import ast
import inspect
import re
from importlib import import_module
from itertools import pairwise

import pytest
from mcp import Client
from pydantic import BaseModel

from memgraph import Memory
from memgraph.apps import mcp
from memgraph.apps.callers import Caller
from memgraph.apps.cli.flags import Searching
from memgraph.core.settings import Settings
from memgraph.recall.options import Options
from memgraph.store.keyring import Keys

MODULES = ["memgraph", "memgraph.agent_framework", "memgraph.formats", "memgraph.langchain"]


def exported():
    for module in map(import_module, MODULES):
        yield from (getattr(module, name) for name in module.__all__)


def own_members(cls):
    """The public ones that memgraph defines, and that no framework's base class has explained."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith("memgraph")]
    theirs = [base for base in cls.__mro__ if base not in ours]
    for name in sorted({name for base in ours for name in vars(base)}):
        if not name.startswith("_") and not any(hasattr(base, name) for base in theirs):
            yield f"{cls.__name__}.{name}", getattr(cls, name)


def public():
    found = {value.__name__: value for value in exported()}
    for cls in [Keys, *filter(inspect.isclass, exported())]:
        found.update(own_members(cls))
    return found


def section(docstring, *titles):
    found = re.search(rf"(?m)^(?:{'|'.join(titles)}):\n((?:    .*\n?)+)", docstring)
    return found[1] if found else ""


def faults(value):
    docstring = inspect.cleandoc(value.__doc__ or "")  # `getdoc` would borrow a base class's
    if not docstring:
        yield "no docstring"
    if isinstance(value, property):
        return
    if inspect.isclass(value) and "__init__" not in vars(value):
        return
    signature = inspect.signature(value)
    taken = [name for name in signature.parameters if name != "self"]
    explained = re.findall(r"(?m)^    \*{0,2}(\w+): \S", section(docstring, "Args"))
    if sorted(explained) != sorted(taken):
        yield f"it takes {taken}, and Args has {explained}"
    if signature.return_annotation is not None and not section(docstring, "Returns", "Yields"):
        yield "no Returns"


def unexplained_fields(model):
    (definition,) = ast.parse(inspect.getsource(model)).body
    for statement, following in pairwise([*definition.body, None]):
        if not isinstance(statement, ast.AnnAssign) or statement.target.id.startswith("_"):
            continue
        if not (isinstance(following, ast.Expr) and isinstance(following.value, ast.Constant)):
            yield f"{model.__name__}.{statement.target.id}"


def test_every_public_call_explains_its_arguments_and_its_result():
    calls = public()
    assert {"Memory", "Memory.arecall", "Keys.create", "Hit.location", "ingest"} <= calls.keys()
    assert [f"{name}: {fault}" for name, call in calls.items() for fault in faults(call)] == []


def test_every_field_and_setting_is_explained():
    classes = filter(inspect.isclass, exported())
    models = [Settings, *(cls for cls in classes if issubclass(cls, BaseModel))]
    assert len(models) > 20
    assert [field for model in models for field in unexplained_fields(model)] == []


def test_recall_explains_each_option_that_is_declared():
    explained = re.findall(r"(?m)^ {16}(\w+): \S", Memory.recall.__doc__)
    assert explained == list(Options.model_fields)


def test_the_command_passes_on_every_option_of_recall_with_its_default():
    passed = Searching().options()
    assert Options.model_fields.keys() - passed.keys() == {"exclude"}  # a command has no prompt
    assert Options(**passed) == Options(filter={}, also=passed["also"]) and not passed["also"]


async def test_memory_opens_from_a_file_without_blocking(tmp_path):
    (path := tmp_path / "memgraph.toml").write_text('store = "own.db"\ntenant = "acme"')
    async with await Memory.afrom_config(path, background=False) as memory:
        await memory.aadd("I keep bees.", user_id="ana")
    with Memory(tmp_path / "own.db", tenant="acme", background=False) as memory:
        assert memory.users() == ["ana"]


@pytest.mark.parametrize("scope", ["blog", "shop"])
async def test_an_agent_with_only_mcp_gets_what_must_always_apply(memory, scope):
    memory.remember("Ana is allergic to peanuts.", user_id="ana", pinned=True)
    memory.remember("Write in British English.", user_id="ana", kind="instruction", scope="blog")
    memory.remember("Bram is allergic to kiwis.", user_id="bram", pinned=True)
    memory.add("My kiln fires at 1200 degrees.", user_id="ana")

    async with Client(mcp.build(Caller(memory, "ana", scope))) as client:
        result = await client.call_tool("memory_for_turn", {"message": "How hot is my kiln?"})
    turn = result.structured_content
    assert "peanuts" in turn["briefing"] and "1200" in turn["briefing"]
    assert ("British" in turn["briefing"]) == (scope == "blog")
    assert "kiwis" not in str(turn)
