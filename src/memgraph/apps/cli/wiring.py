"""Turns plain functions into Typer's commands, with groups of flags that they can share."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from inspect import Parameter
from typing import Any

import typer
from typer.core import TyperGroup

from memgraph.apps.cli.common import Setup


class App(typer.Typer):
    """Lets a command take a dataclass of flags as one argument. Its first is always a `Setup`."""

    def __init__(self, **options: Any) -> None:
        super().__init__(cls=_Commands, **options)

    def add(self, command: Callable[..., None], panel: str | None = None) -> None:
        """Add the function as a command: `for_turn` as "for-turn", and `list_` as "list"."""
        _, *own = _parameters(command)
        groups = {p.name: p.annotation for p in own if is_dataclass(p.annotation)}

        @wraps(command)
        def run(context: typer.Context, **given: Any) -> None:
            setup = _gathered(Setup, given)
            setup.configure(context)
            gathered = {name: _gathered(group, given) for name, group in groups.items()}
            command(setup, **gathered, **given)

        # Typer reads a command's flags from its signature, so there each group is spread out.
        spread = [Parameter("context", Parameter.POSITIONAL_OR_KEYWORD, annotation=typer.Context)]
        for parameter in own:
            spread += _parameters(parameter.annotation) if parameter.name in groups else [parameter]
        spread += _parameters(Setup)
        run.__signature__ = inspect.Signature(spread)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in spread}

        name = command.__name__.rstrip("_").replace("_", "-")
        self.command(name, rich_help_panel=panel)(run)


def _parameters(of: Callable[..., Any]) -> list[Parameter]:
    return list(inspect.signature(of).parameters.values())


def _gathered(group: Any, given: dict[str, Any]) -> Any:
    """The group, made from its flags, which are taken out of `given`."""
    return group(**{flag.name: given.pop(flag.name) for flag in _parameters(group)})


class _Commands(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Take options before the command's name too: `memgraph --store x.db status`."""
        position = _past_leading_options(args)
        if position < len(args) and args[position] in self.commands:
            args = [args[position], *args[:position], *args[position + 1 :]]
        return super().parse_args(ctx, args)


def _past_leading_options(args: list[str]) -> int:
    position = 0
    while position < len(args):
        word = args[position]
        if not word.startswith("-") or word in ("--help", "--version"):
            break
        value_follows = word != "--json" and "=" not in word
        position += 2 if value_follows else 1
    return position
