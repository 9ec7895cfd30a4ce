"""Files and folders that appear whole or not at all, readable by their owner alone."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memgraph.core.errors import InputError


def shipped(name: str) -> Path:
    """A folder that the wheel carries. An editable install reads the checkout's."""
    package = Path(__file__).parents[1]
    return package / name if (package / name).is_dir() else package.parents[1] / name


@contextmanager
def creating(target: Path, *, folder: bool = False, replace: bool = False) -> Iterator[Path]:
    """A draft that takes the target's name if all goes well.

    Args:
        target: Where the result goes. An empty folder counts as vacant for a folder.
        folder: The draft is a folder, and not a file.
        replace: A file that is there already gives way.
    """
    target = target.expanduser().absolute()
    try:
        vacant = not target.exists() or (folder and target.is_dir() and not any(target.iterdir()))
        if not (vacant or replace):
            raise InputError(f"{target} exists already. Choose another name, or remove it first.")
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".memgraph-") as scratch:
            draft = Path(scratch) / "draft"
            if folder:
                draft.mkdir(mode=0o700)
            else:
                draft.touch(mode=0o600)
            yield draft
            draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}.") from None
