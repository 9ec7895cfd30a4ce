"""A call has the same name and arguments in Python, on the command line and over HTTP."""

import inspect
import re

import typer.main

from memgraph import Memory
from memgraph.apps import web
from memgraph.apps.cli import app
from memgraph.apps.web.access import Access, Options
from memgraph.core.records import Filter
from memgraph.memory.hosting import Hosting
from memgraph.recall.options import RecallOptions

CALLS = {
    name: call
    for name, call in inspect.getmembers(Memory, inspect.isfunction)
    if not name.startswith("_")
    and name not in vars(Hosting)
    and not (name.startswith("a") and hasattr(Memory, name[1:]))
}
RECALL = set(RecallOptions.__annotations__)
FILTER = set(Filter.model_fields)


def takes(name):
    """A call's arguments, with those that it takes as options or in `filter`."""
    names = set(inspect.signature(CALLS[name]).parameters)
    names |= RECALL if "options" in names else set()
    return (names | (FILTER if "filter" in names else set())) - {"self", "options", "progress"}


def routes(memory):
    """The arguments of each route under /v1, whether in its query or in its body."""
    document = web.create_app(Access(memory, Options("default", None, (), 1, 1))).openapi()
    found = {}
    for path, methods in document["paths"].items():
        for route in methods.values() if path.startswith("/v1/") else ():
            names = {parameter["name"] for parameter in route.get("parameters", ())}
            if body := re.search(r"schemas/(\w+)", str(route.get("requestBody"))):
                names |= document["components"]["schemas"][body[1]]["properties"].keys()
            found[path.removeprefix("/v1/")] = names
    return found


def test_every_call_has_an_async_twin():
    for name in CALLS:
        twin = getattr(Memory, f"a{name}")
        assert inspect.iscoroutinefunction(twin) or inspect.isasyncgenfunction(twin)


def test_each_route_takes_the_arguments_of_its_call(memory):
    paging = {"cursor", "limit", "after"}
    served = routes(memory)
    unserved = {"backup", "check", "close", "for_tenant", "reindex", "stream"}
    assert CALLS.keys() - served.keys() == unserved
    for name, arguments in served.items():
        given = arguments - paging
        assert given <= takes(name), name
        assert takes(name) - given <= FILTER | {"filter"}, name


def test_each_flag_is_named_after_an_argument_of_its_call():
    """Less its `_id`, and in the singular where it is repeated."""
    own = {"explain", "yes", "never", "role", "replaces", "ics"}
    commands = typer.main.get_command(app).commands
    shared = {p.name for p in commands["users"].params}
    same = commands.keys() & CALLS.keys()
    assert len(same) > 20
    for name in same:
        for p in commands[name].params:
            if p.param_type_name == "option" and p.name not in shared | own:
                flag = p.opts[0].removeprefix("--").replace("-", "_")
                assert {flag, f"{flag}_id", f"{flag}s"} & takes(name), (name, flag)
