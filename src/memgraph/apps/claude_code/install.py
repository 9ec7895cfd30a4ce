"""Adds the hooks and the MCP server to the user's Claude Code settings, or takes them out."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlencode

from memgraph.apps import local_key
from memgraph.apps.claude_code.hooks import EVENTS
from memgraph.apps.hosts.installing import Json, read_settings, write
from memgraph.core.errors import InputError

HOOK = "memgraph.claude_code"  # written into users' settings, so it must never move
TIMEOUT_SECONDS = 20  # the host's limit; the hook ends itself before that


def install(config: Json | None, server: Json | None) -> list[Path]:
    """Install, or with `None` uninstall. All other settings are kept.

    Args:
        config: What the hooks read: the user, and a store or a server.
        server: The MCP server's entry, from `stdio_server` or `http_server`.

    Returns:
        The files that were written.
    """
    settings_path, state_path = _paths()
    settings, state = (read_settings(path, json.loads) for path in (settings_path, state_path))
    folder = settings_path.parent / "memgraph"
    try:
        _set_hooks(settings.setdefault("hooks", {}), _hook(folder) if config else None)
        state.setdefault("mcpServers", {}).pop("memgraph", None)
    except (AttributeError, TypeError):
        raise InputError(
            f"The hooks or mcpServers in {settings_path.parent} are malformed. Fix them first."
        ) from None

    contents = {settings_path: settings, state_path: state}
    if config:
        state["mcpServers"]["memgraph"] = server
        contents = {folder / "config.json": config} | contents  # before any hook can look for it
    for path, content in contents.items():
        write(path, json.dumps(content, indent=2) + "\n")
    if not config:
        shutil.rmtree(folder, ignore_errors=True)
    return list(contents)


def stdio_server(user: str, environment: dict[str, str]) -> Json:
    command = _python("memgraph", "mcp", "--user", user, "--scope-from-folder")
    return {"type": "stdio", **command, "env": environment}


def http_server(url: str, user: str, key: str | None) -> Json:
    server = {"type": "http", "url": f"{url}/mcp?{urlencode({'user_id': user})}"}
    if key or not local_key.is_local(url):
        return server | {"headers": local_key.headers(url, key)}
    # Asked at each connection, since the server may not have started yet. It must be a shell line.
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return server | {"headersHelper": join([sys.executable, "-P", "-m", local_key.__name__, url])}


def _paths() -> tuple[Path, Path]:
    """The file with the hooks, and the one with the MCP servers."""
    custom = os.environ.get("CLAUDE_CONFIG_DIR")
    folder = Path(custom or "~/.claude").expanduser().absolute()
    state_folder = folder if custom else folder.parent
    return folder / "settings.json", state_folder / ".claude.json"


def _hook(folder: Path) -> Json:
    return {"type": "command", **_python(HOOK, str(folder)), "timeout": TIMEOUT_SECONDS}


def _set_hooks(hooks: Json, ours: Json | None) -> None:
    """For each event, take out our earlier hooks, and put this one after the user's own."""
    for event in EVENTS:
        groups = []
        for group in hooks.pop(event, []):
            if others := [hook for hook in group.get("hooks", []) if not _is_ours(hook)]:
                groups.append(group | {"hooks": others})
        if ours:
            groups.append({"hooks": [ours]})
        if groups:
            hooks[event] = groups


def _python(module: str, *arguments: str) -> Json:
    """A program and its arguments. No quoting of a shell line suits both sh and PowerShell."""
    # -P: a project's own files must not shadow any module.
    return {"command": sys.executable, "args": ["-P", "-m", module, *arguments]}


def _is_ours(hook: Json) -> bool:
    return HOOK in hook.get("args", [])
