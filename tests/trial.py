"""The real `wipeboard try`: as a child process, or much more cheaply in a thread of this one."""

import asyncio
import os
import re
import subprocess
import tempfile
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bot.settings import Settings
from handlers.cli.trial import open_trial
from tests.process import INHERITED, WIPEBOARD
from tests.world import CLOSED_PORT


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


@contextmanager
def trial_in_a_thread(*, port=0, tracker=False, **options):
    """For tests that cannot run an event loop themselves. The options are fields of Settings."""
    settings = Settings(_env_file=None, slack_api_url=CLOSED_PORT, **options)
    started, stop = Future(), Future()

    async def serve():
        try:
            async with open_trial(settings, port, tracker=tracker) as trial:
                started.set_result(trial)
                await asyncio.wrap_future(stop)
        finally:
            started.cancel()

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(asyncio.run, serve())
        try:
            yield started.result()
        finally:
            stop.set_result(None)
            running.result()
