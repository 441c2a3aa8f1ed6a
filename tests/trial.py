"""The real `wipeboard try` as a child process."""

import os
import re
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.process import INHERITED, WIPEBOARD


@dataclass
class TrialProcess:
    child: subprocess.Popen
    greeting: str
    url: str
    data_dir: Path
    log: Path


def command(folder, *arguments, **variables):
    """Popen's arguments for a trial that sees none of the developer's settings."""
    inherited = {name: os.environ[name] for name in INHERITED if name in os.environ}
    environment = inherited | {"HOME": str(folder)} | variables
    return {"args": [WIPEBOARD, "try", *arguments], "cwd": folder, "env": environment, "text": True}


@contextmanager
def trial_process(folder, arguments=("--no-browser",), **variables):
    with tempfile.NamedTemporaryFile(dir=folder, suffix=".log") as log:
        options = command(folder, *arguments, **variables)
        with subprocess.Popen(
            **options, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log
        ) as child:
            try:
                greeting = "".join(child.stdout.readline() for _ in range(4))
                found = re.search(r"(http://\S+).*Data: +([^\n]+)", greeting, re.S)
                assert found, greeting + Path(log.name).read_text()
                yield TrialProcess(child, greeting, found[1], Path(found[2]), Path(log.name))
            finally:
                child.terminate()
                try:
                    child.wait(30)
                finally:
                    child.kill()
