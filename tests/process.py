"""The real `wipeboard run` as a child process, connected to a world's local Slack and model."""

import asyncio
import json
import os
import signal
import sys
import tempfile
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from pydantic import SecretStr

from tests.encryption import ciphertexts
from tests.fork_server import INHERITED, fork

WIPEBOARD = Path(sys.executable).with_name("wipeboard")
FORKED = object()  # in place of WIPEBOARD, for a start that skips the imports
RUN = (WIPEBOARD, "run")
FORKED_RUN = (FORKED, "run")


def environment(settings):
    """The variables that give a child these settings, and none of the developer's own."""
    variables = {name: os.environ[name] for name in INHERITED if name in os.environ}
    for name, field in type(settings).model_fields.items():
        value = getattr(settings, name)
        if isinstance(value, SecretStr):
            value = value.get_secret_value()
        if isinstance(value, tuple):
            value = ",".join(value) + ("," if name in settings.model_fields_set else "")  # "" means unset
        if value is not None:
            alias = field.validation_alias
            variables[alias if isinstance(alias, str) else f"WIPEBOARD_{name.upper()}"] = str(value)
    return variables | ciphertexts.for_child()


class BotProcess:
    """May be started again after it has ended. `output` holds what every start wrote."""

    def __init__(self, world, cwd, options, command=FORKED_RUN):
        self.world, self.cwd, self.options, self.command = world, cwd, options, command
        self.output = ""
        self._child = self._reader = None
        self._connections = []

    @property
    def pid(self):
        return self._child.pid

    @property
    def running(self):
        return self._child is not None and self._child.returncode is None

    @property
    def logs(self):
        """The JSON log lines, parsed."""
        return [json.loads(line) for line in self.output.split("\n")[:-1] if line.startswith("{")]

    async def spawn(self, **options):
        """Starts without waiting. The options are fields of Settings, and hold across restarts."""
        assert not self.running
        self.options |= options
        env = environment(self.world.settings(**self.options)) | {"HOME": self.cwd}
        if self.command[0] is FORKED:
            self._child = await fork(self.command[1:], self.cwd, env)
        else:
            self._child = await asyncio.create_subprocess_exec(
                *self.command,
                cwd=self.cwd,
                env=env,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.STDOUT,
                start_new_session=True,
            )
        self._reader = asyncio.create_task(self._read(self._child.stdout))

    async def start(self, **options):
        """Returns once Slack can reach it. In HTTP mode that is read from the log, at level info."""
        slack, written = self.world.slack, len(self.output)
        others = list(slack.connections)
        await self.spawn(**options)

        def reachable():
            self._connections = [each for each in slack.connections if each not in others]
            if self.world.settings(**self.options).slack_app_token:
                return self._connections
            return "Wipeboard is running" in self.output[written:]

        await self.until(reachable, timeout=90)

    async def until(self, condition, timeout=30):
        """Polls for the condition. Fails with the child's output if it ends or time runs out."""
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while not condition() and not self._reader.done():
                    await asyncio.sleep(0.02)
        assert condition(), f"exit code {self._child.returncode}, output:\n{self.output[-4000:]}"

    async def kill(self):
        """kill -9. Its own children, such as MCP servers, are not signalled."""
        self._child.kill()
        await self.ended()

    async def terminate(self):
        """SIGTERM. Returns the exit code."""
        self.signal(signal.SIGTERM)
        return await self.ended()

    def pause(self):
        self.signal(signal.SIGSTOP)

    def resume(self):
        self.signal(signal.SIGCONT)

    def signal(self, number):
        self._child.send_signal(number)

    async def ended(self, timeout=60):
        """Waits until the process is gone and Slack has noticed. Returns the exit code."""
        slack = self.world.slack
        async with asyncio.timeout(timeout):
            while self.running:  # wait() would also wait for orphans that hold the pipe
                await asyncio.sleep(0.01)
        await asyncio.wait([self._reader], timeout=0.5)
        await slack.until(lambda: not any(each in slack.connections for each in self._connections))
        return self._child.returncode

    async def close(self):
        if self.running:
            await self.kill()

    async def _read(self, pipe):
        while chunk := await pipe.read(2**16):
            self.output += chunk.decode(errors="replace")


@asynccontextmanager
async def bot_process(world, command=FORKED_RUN, **options):
    """A process that is not yet started, and is killed on leaving the block.

    Open two for replicas, and start them one after the other: `bot_process(world, database_url=url)`.
    """
    with tempfile.TemporaryDirectory() as cwd:
        process = BotProcess(world, cwd, options, command)
        try:
            yield process
        finally:
            await process.close()
