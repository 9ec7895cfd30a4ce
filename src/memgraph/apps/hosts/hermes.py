"""Makes the plugin Hermes Agent's memory provider, or gives that place back."""

import io
import json
import os
import sys
from contextlib import suppress
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from memgraph.apps.hosts import installing
from memgraph.apps.hosts.installing import Json

NAME = "memgraph"


def install(server: Json) -> list[Path]:
    """Keep all other settings, with their comments, and return what was written."""
    path, folder = _paths()
    settings = installing.read_settings(path, _yaml().load, YAMLError)
    with installing.editing(path, "memory"):
        memory = settings["memory"] = settings.get("memory") or {}
        provider = memory.get("provider")
        memory["provider"] = NAME
    own = installing.read_settings(folder / "config.json", json.loads)
    if provider == NAME:  # installed before, so the note of what it replaced stays
        provider = installing.replaced(folder)
    installing.copy_plugin("hermes/memgraph", folder, replaced=provider)
    installing.write(folder / "config.json", json.dumps(own | server, indent=2) + "\n")
    return [folder, _save(path, settings)]


def remove() -> list[Path]:
    """Go back to the provider from before, and return what changed."""
    path, folder = _paths()
    settings = installing.read_settings(path, _yaml().load, YAMLError)
    with installing.editing(path, "memory"):
        memory = settings.get("memory") or {}
        if memory.get("provider") != NAME:
            return installing.delete_plugin(folder)
    memory["provider"] = installing.replaced(folder) or ""  # Hermes's word for none
    return [_save(path, settings), *installing.delete_plugin(folder)]


def _paths() -> tuple[Path, Path]:
    """The settings and the plugin's folder, where Hermes itself looks for them."""
    if sys.platform == "win32":
        usual = Path(os.environ.get("LOCALAPPDATA") or "~/AppData/Local") / "hermes"
    else:
        usual = Path("~/.hermes")
    home = Path(os.environ.get("HERMES_HOME") or usual).expanduser().absolute()
    with suppress(OSError):  # there is none until `hermes profile use` has run
        profile = (home / "active_profile").read_text("utf-8").strip()
        if profile not in ("", "default"):
            home = home / "profiles" / profile
    return home / "config.yaml", home / "plugins" / NAME


def _yaml() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes = True  # to Hermes, "off" is text and off is false
    yaml.width = sys.maxsize  # so that no long line is folded
    return yaml


def _save(path: Path, settings: Json) -> Path:
    text = io.StringIO()
    _yaml().dump(settings, text)
    installing.write(path, text.getvalue())
    return path
