"""The scope of a working folder: the repository that it lies in."""

import os
from pathlib import Path

LONGEST = 256  # characters of a scope's name


def scope_of(folder: str | None) -> str | None:
    """The repository's path, or outside one the folder's own. The home folder is no project.

    A path is used, and not a remote's address, since a repository often gets its remote only
    after days of work. `MEMGRAPH_SCOPE` gives a project another name.
    """
    if named := os.environ.get("MEMGRAPH_SCOPE"):
        return named
    # The host's variable stays the same when the agent changes its folder within a session.
    if not (folder := os.environ.get("CLAUDE_PROJECT_DIR") or folder):
        return None
    start, home = Path(folder).resolve(), Path.home().resolve()
    if start == home:
        return None
    # A home folder that keeps its dotfiles in git is not the repository of all that it holds.
    roots = (own for own in (start, *start.parents) if own != home and (own / ".git").exists())
    root = _main_checkout(next(roots, start))
    if root.is_relative_to(home):
        root = "~" / root.relative_to(home)
    return root.as_posix()[-LONGEST:]


def _main_checkout(root: Path) -> Path:
    """The worktrees of one repository are one project."""
    try:
        # A worktree's `.git` is a file that names its own folder, which names the shared one.
        own = root / (root / ".git").read_text("utf-8").removeprefix("gitdir:").strip()
        shared = (own / (own / "commondir").read_text("utf-8").strip()).resolve()
    except (OSError, ValueError):  # an ordinary checkout, a submodule, or no repository at all
        return root
    return shared.parent if shared.name == ".git" else shared
