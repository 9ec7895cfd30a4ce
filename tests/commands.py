"""Two ways to run the `memgraph` command. Both give a `subprocess.CompletedProcess`."""

import io
import logging
import os
import re
import shlex
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from unittest.mock import patch

from memgraph.apps.cli import main


def in_this_process(arguments, input, environment):
    """Through the real entry point, without the seconds that a new process spends on imports."""
    command = ["memgraph", *map(str, arguments)]
    with (
        patch.dict(os.environ, environment),
        patch.object(sys, "argv", command),
        patch.object(sys, "stdin", io.StringIO(input)),
        patch.object(logging.root, "handlers", []),  # with pytest's there, it would add none
        redirect_stdout(io.StringIO()) as stdout,
        redirect_stderr(io.StringIO()) as stderr,
    ):
        try:
            main()
        except SystemExit as ending:
            status = ending.code or 0
    return subprocess.CompletedProcess(command, status, stdout.getvalue(), stderr.getvalue())


def in_a_new_process(arguments, input, environment):
    """For what lasts as long as a process: imports, loaded models, loggers and signals."""
    return subprocess.run(
        [sys.executable, "-m", "memgraph", *map(str, arguments)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        input=input,
        timeout=120,
    )


def shell_words(line):
    """The words that a shell would make of a documented command, which must be a plain one."""
    bare = re.sub(r"""'[^']*'|"[^"$`]*"|\s#.*""", "", line)
    assert not set(bare) & set('|&;<>()$`*?"\\'), f"Only a shell could run this: {line}"
    return [os.path.expanduser(word) for word in shlex.split(line, comments=True)]  # noqa: PTH111
