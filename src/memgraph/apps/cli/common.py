"""What every command has: the setup that opens the store, and the ways to print."""

import inspect
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option

from memgraph.core.errors import MemgraphError, StoreError, needs_extra
from memgraph.core.text.safety import one_line, printable

if TYPE_CHECKING:
    from memgraph import Memory, Record


def _shared(name: str, help: str) -> Any:
    return Option(
        f"--{name}", envvar=f"MEMGRAPH_{name.upper()}", help=help, rich_help_panel="Setup"
    )


_CONFIG = _shared("config", "A TOML file with any of the settings.")
_STORE = _shared("store", "The store's file, or a postgresql:// URL.")
_EMBEDDINGS = _shared("embeddings", "local, multilingual or provider:name.")
_REDACT = _shared("redact", "Any of secrets,email,phone,cpf; or none.")


@dataclass
class Setup:
    """The shared flags. After `configure`, the environment and the file stand in for the rest."""

    config: Annotated[Path | None, _CONFIG] = None
    store: Annotated[str, _STORE] = "memory.db"
    model: Annotated[str | None, _shared("model", "The chat model, as provider:name.")] = None
    embeddings: Annotated[str | None, _EMBEDDINGS] = None
    reranker: Annotated[str | None, _shared("reranker", "local or huggingface:NAME.")] = None
    tenant: Annotated[str, _shared("tenant", "The tenant.")] = "default"
    timezone: Annotated[str | None, _shared("timezone", "For users with no zone.")] = None
    redact: Annotated[str, _REDACT] = "secrets"
    guards: Annotated[str, _shared("guards", "auto, structural or strict.")] = "auto"
    json: Annotated[bool, _shared("json", "Print JSON.")] = False
    context: Context = field(init=False)
    typed: set[str] = field(init=False)  # the command's parameters that were given as flags
    _options: dict[str, Any] = field(init=False)  # the arguments for `Memory`

    def configure(self, context: Context) -> None:
        """Settle the options. Only flags that were typed outrank the file, and no default does."""
        from memgraph.memory import config

        self.context = context
        self.typed = {name for name in context.params if _was_typed(context, name)}
        flags: dict[str, Any] = self._flags()
        if "redact" in flags:
            flags["redact"] = config.listed(self.redact)
        self._options = config.options(self.config, flags)
        for name in self._options.keys() & config.ARGUMENTS:
            setattr(self, name, self._options[name])

    def _flags(self) -> dict[str, str]:
        """Those that were typed, and that are arguments of `Memory`."""
        arguments = inspect.signature(Setup).parameters.keys() - {"config", "json"}
        return {name: getattr(self, name) for name in self.typed & arguments}

    def existing_store(self) -> str:
        """A mistyped path must not look like a memory that is empty."""
        if "://" not in self.store and not Path(self.store).expanduser().exists():
            raise StoreError(
                f"There is no store at {self.store}. Name one with --store, or create it with "
                "`memgraph ingest` or `memgraph remember`."
            )
        return self.store

    def open(self, *, create: bool = False, background: bool | None = False) -> "Memory":
        """With `background=None` the settings decide, as they do for a command that keeps going."""
        from memgraph import Memory

        if not create:
            self.existing_store()
        options = self._options | {"store": self.store}
        if background is not None:
            options["background"] = background
        return Memory(**options)

    @cached_property
    def memory(self) -> "Memory":
        """The store that is there already. It stays open until the command ends."""
        return self.context.with_resource(self.open())

    def environment(self) -> dict[str, str]:
        """The same setup for another process, which may run in any folder."""
        from memgraph.memory import config

        return config.as_environment(self.config, self._flags())

    def show(self, data: object, lines: Iterable[str]) -> None:
        """Print `data` as JSON, or else the lines, as plain text that cannot steer a terminal."""
        if self.json:
            print(json.dumps(data, default=lambda model: model.model_dump(mode="json")), flush=True)
        else:
            for line in lines:
                print(printable(line))

    def show_records(self, found: "Record | list[Record]") -> None:
        self.show(found, map(summary, found if isinstance(found, list) else [found]))


def _was_typed(context: Context, name: str) -> bool:
    """It comes from the command line, and not from a variable or a default."""
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"


def complain(message: str) -> None:
    print(printable(message), file=sys.stderr)


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@contextmanager
def needing_extra(name: str) -> Iterator[None]:
    """Around imports: say which extra to install, in place of a traceback."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MemgraphError(f"{error}. {needs_extra(name)}") from None


def summary(record: "Record") -> str:
    """A record on one line."""
    from memgraph.core.records import closing_time

    who = record.speaker if record.kind == "message" else record.kind
    parts = [f"{record.id} {record.timestamp:%Y-%m-%d %H:%M} {who}: {record.text}"]
    if record.scope:
        parts.append(f"[in {record.scope}]")
    if record.pinned:
        parts.append("[pinned]")
    if record.valid_until and record.is_current():
        parts.append(f"[until {record.valid_until:%Y-%m-%d}]")
    elif record.valid_until:
        parts.append(f"[{record.reason} {closing_time(record):%Y-%m-%d}]")
    return one_line(" ".join(parts))
