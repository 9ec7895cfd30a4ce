"""The public names are kept for good, and are the same on every surface."""

import inspect

from memgraph import Memory
from tests import surface

CALLS = {
    name: call
    for name, call in inspect.getmembers(Memory, inspect.isfunction)
    if not name.startswith("_") and not (name.startswith("a") and hasattr(Memory, name[1:]))
}
RECALL = set(inspect.signature(Memory.recall).parameters)
FILTER = set(surface.Filter.model_fields)


def takes(name):
    """A call's arguments, with those that it takes as options or in `filter`."""
    names = set(inspect.signature(CALLS[name]).parameters)
    names |= RECALL - {"query"} if "options" in names else set()
    return (names | (FILTER if "filter" in names else set())) - {"self", "options", "progress"}


def test_the_surface_is_the_snapshot():
    found, promised = surface.surface(), surface.promised()
    assert sorted(promised - found) == [], "This breaks programs that work today."
    assert sorted(found - promised) == [], "To promise this for good: python -m tests.surface"


def test_every_call_has_an_async_twin():
    for name in CALLS:
        twin = getattr(Memory, f"a{name}")
        assert inspect.iscoroutinefunction(twin) or inspect.isasyncgenfunction(twin)


def test_each_route_takes_the_arguments_of_its_call(memory):
    paging = {"cursor", "limit", "after"}
    served = {path[4:]: schema for _, path, schema, _ in surface.routes(memory) if "/v1/" in path}
    unserved = {"backup", "check", "close", "for_tenant", "reindex", "stream"}
    assert CALLS.keys() - served.keys() == unserved
    for name, schema in served.items():
        given = schema["properties"].keys() - paging
        assert given <= takes(name), name
        assert takes(name) - given <= FILTER | {"filter"}, name


def test_each_flag_is_named_after_an_argument_of_its_call():
    """Less its `_id`, and in the singular where it is repeated."""
    own = {"explain", "yes", "never", "role"}
    commands = {name.removeprefix("memgraph "): command for name, command in surface.commands()}
    shared = {p.name for p in commands["users"].params}
    same = commands.keys() & CALLS.keys()
    assert len(same) > 20
    for name in same:
        for p in commands[name].params:
            if p.param_type_name == "option" and p.name not in shared | own:
                flag = p.opts[0].removeprefix("--").replace("-", "_")
                assert {flag, f"{flag}_id", f"{flag}s"} & takes(name), (name, flag)
