"""Puts the plugin in OpenClaw's memory slot, or gives the slot back."""

import json
import os
from pathlib import Path

import json5

from memgraph.apps.hosts import installing
from memgraph.apps.hosts.installing import Json, without_empty
from memgraph.core.errors import InputError

ID = "memgraph"
PER_SENDER = "per-channel-peer"
_SEPARATED = "separated-senders"  # this file says that `session.dmScope` is ours to take back


def install(server: Json) -> list[Path]:
    """Keep all other settings, and return what was written."""
    path, folder = _paths()
    settings = installing.read_settings(path, json5.loads)
    with installing.editing(path, "plugins"):
        plugins = settings.setdefault("plugins", {})
        _check(settings, path)
        slots = plugins.setdefault("slots", {})
        replaced = slots.get("memory")
        if replaced == ID:  # installed before, so the note of what it replaced stays
            replaced = installing.replaced(folder)
        slots["memory"] = ID
        _include(plugins.setdefault("load", {}).setdefault("paths", []), str(folder))
        if plugins.get("allow"):  # an empty list allows every plugin
            _include(plugins["allow"], ID)
        entry = plugins.setdefault("entries", {}).setdefault(ID, {})
        entry["enabled"] = True
        entry["hooks"] = entry.get("hooks", {}) | {"allowConversationAccess": True}
        entry["config"] = without_empty(entry.get("config", {}) | server)
        entry["config"]["folder"] = str(folder)
    with installing.editing(path, "session"):
        separated = _separate_senders(settings)
    installing.copy_plugin("openclaw/memory", folder, replaced)
    if separated:
        installing.write(folder / _SEPARATED, "")
    return [folder, *_save(path, settings)]


def remove() -> list[Path]:
    """Give the slot back to what had it, and return what changed."""
    path, folder = _paths()
    settings = installing.read_settings(path, json5.loads)
    with installing.editing(path, "plugins"):
        plugins = settings.get("plugins", {})
        before = json.dumps(plugins)
        if plugins.get("slots", {}).get("memory") == ID:
            plugins["slots"]["memory"] = installing.replaced(folder)
        plugins.get("entries", {}).pop(ID, None)
        _exclude(plugins.get("load", {}).get("paths", []), str(folder))
        if plugins.get("allow") != [ID]:  # emptying the list would allow every plugin
            _exclude(plugins.get("allow", []), ID)
        if json.dumps(plugins) == before:
            return installing.delete_plugin(folder)
        for section in ("slots", "load"):
            plugins[section] = without_empty(plugins.get(section, {}))
    settings["plugins"] = without_empty(plugins)
    if not settings["plugins"]:
        del settings["plugins"]
    with installing.editing(path, "session"):
        session = settings.get("session", {})
        if (folder / _SEPARATED).exists() and session.get("dmScope") == PER_SENDER:
            del session["dmScope"]
            if not session:
                del settings["session"]
    return [*_save(path, settings), *installing.delete_plugin(folder)]


def _paths() -> tuple[Path, Path]:
    """The settings and the plugin's folder, by the variables that OpenClaw itself reads."""
    home = Path(os.environ.get("OPENCLAW_HOME") or "~")
    profile = os.environ.get("OPENCLAW_PROFILE") or "default"
    usual = home / (".openclaw" if profile == "default" else f".openclaw-{profile}")
    state = Path(os.environ.get("OPENCLAW_STATE_DIR") or usual).expanduser().absolute()
    path = Path(os.environ.get("OPENCLAW_CONFIG_PATH") or state / "openclaw.json")
    return path.expanduser().absolute(), state / ID


def _check(settings: Json, path: Path) -> None:
    """Refuse settings under which the plugin would be installed, and never run."""
    plugins = settings["plugins"]
    if "$include" in plugins or ("$include" in settings and not plugins):
        fault = "may take its plugins from another file. Give it a 'plugins' section of its own"
    elif plugins.get("enabled") is False:
        fault = "switches all plugins off. Set plugins.enabled to true"
    elif ID in plugins.get("deny", ()):
        fault = f"has {ID} in plugins.deny. Take it out"
    else:
        return
    raise InputError(f"{path} {fault}, and run this again. Nothing was changed.")


def _separate_senders(settings: Json) -> bool:
    """By default all senders share one transcript, and so would see what each was told."""
    session = settings.get("session", {})
    if "$include" in settings or session.keys() & {"dmScope", "$include"}:
        return False
    settings["session"] = session | {"dmScope": PER_SENDER}
    return True


def _include(names: list[str], name: str) -> None:
    if name not in names:
        names.append(name)


def _exclude(names: list[str], name: str) -> None:
    if name in names:
        names.remove(name)


def _save(path: Path, settings: Json) -> list[Path]:
    """It is saved as JSON, as OpenClaw saves it. One with comments is first kept as it was."""
    written = [path]
    text = path.read_text("utf-8-sig") if path.exists() else ""
    if text.strip() and not _is_json(text):
        copy = path.with_name(f"{path.name}.before-memgraph")
        installing.write(copy, text)
        written.append(copy)
    # As escapes, since json5 reads an escaped emoji as two halves that UTF-8 cannot hold.
    installing.write(path, json.dumps(settings, indent=2) + "\n")
    return written


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True
