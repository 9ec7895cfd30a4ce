"""Runs docs/tutorial.md in an empty folder, and prints the page with the output that it gave."""

import io
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import Any
from unittest.mock import patch

from evals.support.recording import NotRecordedError, Recorded

PAGE = Path(__file__).parents[2] / "docs" / "tutorial.md"
READERS_MODEL = '"openai:gpt-4.1-mini"'
RECORDED_ON = datetime(2026, 9, 14, 10, tzinfo=UTC)

# A block of code, and perhaps the block that shows its output.
STEP = re.compile(r"```(python|sh)\n(.*?)```\n(\n```text\n.*?```\n)?", re.DOTALL)


def followed(model: Recorded) -> str:
    """The page, with what each block really printed. `model` stands in for the reader's."""
    names: dict[str, Any] = {"recorded": model}

    def run(step: re.Match[str]) -> str:
        language, code, shown = step.groups()
        if language == "python":
            with redirect_stdout(io.StringIO()) as printed:
                exec(code.replace(READERS_MODEL, "recorded"), names)
            output = printed.getvalue()
            if model.unanswered:  # later requests depend on these replies
                raise NotRecordedError(f"The recording has no {', '.join(model.unanswered)}")
        elif shown:
            output = subprocess.check_output(
                [sys.executable, "-m", *shlex.split(code)], encoding="utf-8"
            )
        else:
            output = ""  # it installs, or never ends
        return f"```{language}\n{code}```\n" + (f"\n```text\n{output}```\n" if output else "")

    page = PAGE.read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as folder, chdir(folder), _on_the_recorded_day():
        try:
            return STEP.sub(run, page)
        finally:
            if "memory" in names:
                names["memory"].close()


@contextmanager
def _on_the_recorded_day() -> Iterator[None]:
    """An agent's messages are dated as they come, and the page shows that date."""
    shift = RECORDED_ON - datetime.now(UTC)

    class Shifted(datetime):
        @classmethod
        def now(cls, tz: tzinfo | None = None) -> Any:
            return datetime.now(tz) + shift

    with patch("memgraph.core.records.datetime", Shifted):
        yield


def main(model: Recorded) -> None:
    print(followed(model), end="")
