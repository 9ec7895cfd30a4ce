"""Every public name, as lines. `python -m tests.surface` adds the new ones to surface.txt."""

import asyncio
import inspect
import re
import typing
from importlib import import_module
from pathlib import Path

import typer.main
from pydantic import BaseModel

from memgraph import Memory
from memgraph.apps import mcp, web
from memgraph.apps.callers import Caller
from memgraph.apps.claude_code import install
from memgraph.apps.cli import app
from memgraph.apps.web.access import Access, Options
from memgraph.apps.web.faults import Fault
from memgraph.core import kinds
from memgraph.core.records import Filter, Reason
from memgraph.core.results import Page
from memgraph.core.settings import Settings
from memgraph.langchain import memory_tools
from memgraph.models.prompts import load_prompts
from memgraph.recall.options import RecallOptions
from memgraph.recall.search.signals import WEIGHTS

SNAPSHOT = Path(__file__).with_suffix(".txt")
ROOT = SNAPSHOT.parent.parent
MODULES = ["memgraph", "memgraph.agent_framework", "memgraph.formats", "memgraph.langchain"]


def function(name, value):
    """A line for each parameter, so that a new one changes no other."""
    yield f"{name}{' async' * inspect.iscoroutinefunction(value)}"
    parameters = [p for p in inspect.signature(value).parameters.values() if p.name != "self"]
    for place, p in enumerate(parameters, 1):
        where = {p.POSITIONAL_OR_KEYWORD: f"#{place} ", p.VAR_KEYWORD: "**"}.get(p.kind, "")
        yield f"{name} {where}{p.name}" + ("" if p.default is p.empty else f"={p.default!r}")


def members(name, cls):
    ours = [base for base in cls.__mro__ if base.__module__.startswith("memgraph")]
    if issubclass(cls, Exception):
        yield from (f"{name} is {base.__name__}" for base in cls.__mro__[1:-2])
    elif issubclass(cls, BaseModel):
        declared = {field for base in ours for field in inspect.get_annotations(base)}
        yield from (f"{name}.{field}" for field in declared if not field.startswith("_"))
    else:
        yield from function(name, cls)
    for member in {member for base in ours for member in vars(base)}:
        value = inspect.getattr_static(cls, member)
        if member.startswith("_") or any(hasattr(b, member) for b in cls.__mro__ if b not in ours):
            continue
        if isinstance(value, property):
            yield f"{name}.{member}"
        else:
            yield from function(f"{name}.{member}", getattr(cls, member))


def python(memory):
    for module in map(import_module, MODULES):
        for name in module.__all__:
            value = getattr(module, name)
            describe = members if inspect.isclass(value) else function
            yield from describe(f"{module.__name__}.{name}", value)
    for name in ("create", "list", "revoke"):
        yield from function(f"memgraph.Memory.keys.{name}", getattr(memory.keys, name))
    for name, field in Settings.model_fields.items():
        default = field.get_default(call_default_factory=True)
        tunable = callable(default) or type(default) in (int, float)
        yield f"setting {name}" + ("" if tunable else f"={default!r}")
    source = "".join(path.read_text("utf-8") for path in (ROOT / "src").rglob("*.py"))
    named = {
        "option": RecallOptions.__annotations__,
        "filter": Filter.model_fields,
        "kind": kinds.KINDS,
        "signal": WEIGHTS,
        "prompt": load_prompts(None),
        "installed hook": [install.HOOK],
        "mode": typing.get_args(kinds.Mode),
        "category": typing.get_args(kinds.Category),
        "reason": typing.get_args(Reason),
        "variable": re.findall(r'"(MEMGRAPH_[A-Z]+)"', source),
        "on_conflict": typing.get_args(kinds.OnConflict),
    }
    yield from (f"{what} {name}" for what, names in named.items() for name in names)


def commands(command=None, name="memgraph"):
    command = command or typer.main.get_command(app)
    yield name, command
    for word, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{name} {word}")


def cli():
    shared = {p.name: p for p in dict(commands())["memgraph users"].params}
    for name, command in commands():
        yield name
        for place, p in enumerate(command.params, 1):
            whose = "memgraph *" if p.name in shared else name
            if p.param_type_name == "argument":
                yield f"{name} #{place} {p.name}"
                continue
            default = "" if p.default in (None, False) else f"={p.default!r}"
            yield from (f"{whose} {flag}{default}" for flag in p.opts + p.secondary_opts)
            yield from [f"{whose} ${p.envvar}"] if p.envvar else ()
            yield from [f"{whose} {p.opts[0]} required"] if p.required else ()


def arguments(name, schema):
    yield name
    for field, about in schema.get("properties", {}).items():
        yield f"{name} {field}" + (f"={about['default']!r}" if "default" in about else "")
    yield from (f"{name} {field} required" for field in schema.get("required", ()))


def routes(memory):
    """For each route: its method, the schema of all its arguments, and what it returns."""
    options = Options("default", None, (), 1, 1)
    document = web.create_app(Access(memory, options)).openapi()
    schemas = document["components"]["schemas"]
    for path, methods in document["paths"].items():
        for method, route in methods.items():
            body = re.search(r"schemas/(\w+)", str(route.get("requestBody")))
            body = schemas[body[1]] if body else {"properties": {}}
            query = route.get("parameters", ())
            schema = {
                "properties": body["properties"] | {p["name"]: p["schema"] for p in query},
                "required": body.get("required", []) + [p["name"] for p in query if p["required"]],
            }
            reply = route["responses"]["200"]["content"]["application/json"]["schema"]
            model = re.search(r"schemas/(\w+)", str(reply))
            returns = f"{reply.get('type', 'object')} {model[1] if model else ''}".strip()
            yield method.upper(), path, schema, returns


def http(memory):
    for method, path, schema, returns in routes(memory):
        yield from arguments(f"{method} {path}", schema)
        yield f"{method} {path} returns {returns}"
    for model in (Page, Fault):
        yield from (f"{model.__name__}.{field}" for field in model.model_fields)


def tools(memory):
    server = mcp.build(Caller(memory))
    for tool in asyncio.run(server.list_tools()):
        yield from arguments(f"mcp {tool.name}", tool.input_schema)
    yield from (f"mcp {t.uri_template}" for t in asyncio.run(server.list_resource_templates()))
    pinned = mcp.build(Caller(memory, "ana"))
    yield from (f"mcp {resource.uri}" for resource in asyncio.run(pinned.list_resources()))
    for model in (mcp.Matches, mcp.Match):
        yield from (f"mcp {model.__name__}.{field}" for field in model.model_fields)
    for tool in memory_tools(memory):
        yield from arguments(f"langchain {tool.name}", tool.tool_call_schema.model_json_schema())


def surface():
    with Memory(":memory:", background=False) as memory:
        parts = {
            "python": python(memory),
            "cli": cli(),
            "http": http(memory),
            "tool": tools(memory),
        }
        return {f"{part}: {line}" for part, lines in parts.items() for line in lines}


def promised():
    return set(SNAPSHOT.read_text(encoding="utf-8").splitlines())


if __name__ == "__main__":
    SNAPSHOT.write_text("\n".join(sorted(promised() | surface())) + "\n", encoding="utf-8")
