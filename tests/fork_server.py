"""Starts `wipeboard` commands by forking a process that has only imported them, which saves seconds each.

A child is a real process with its own session, environment and output, and ends as any Python program does.
"""

import asyncio
import atexit
import gc
import json
import os
import runpy
import signal
import socket
import subprocess
import sys
from functools import cache
from importlib import import_module

INHERITED = ("PATH", "LANG", "LC_ALL", "TMPDIR")
# None of these may start a thread, since a fork would lose it.
IMPORTED = (
    "alembic.command",
    "handlers.cli.doctor.live.run",
    "handlers.cli.main",
    "handlers.service",
    "httpcore2",
    "jsonschema",
    "langchain_openai",
    "mcp.client",
    "mcp.client.sse",
    "openai.resources.chat",
    "storage.postgres.database",
    "storage.postgres.lanes",
)


class ForkedProcess:
    """The part of asyncio's Process that tests use. Its stderr goes to its stdout."""

    def __init__(self, pid, stdout, status):
        self.pid, self.stdout, self.returncode = pid, stdout, None
        self._ending = asyncio.create_task(self._end(status))

    async def _end(self, status):
        self.returncode = int(await status.read())

    def send_signal(self, number):
        os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)


async def fork(arguments, cwd, env):
    output, status = os.pipe(), os.pipe()
    request = json.dumps({"arguments": arguments, "cwd": cwd, "env": env}).encode()
    socket.send_fds(_server(), [request], [output[1], status[1]])
    for _, end in (output, status):
        os.close(end)
    stdout, news = await _reader(output[0]), await _reader(status[0])
    return ForkedProcess(int(await news.readline()), stdout, news)


async def _reader(descriptor):
    reader, pipe = asyncio.StreamReader(), os.fdopen(descriptor, "rb")
    await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), pipe)
    return reader


@cache
def _server():
    """It ends with this process, which holds the other end of its stdin."""
    ours, theirs = socket.socketpair()
    env = {name: os.environ[name] for name in INHERITED if name in os.environ}
    with theirs:
        server = subprocess.Popen(
            [sys.executable, "-P", __file__], stdin=theirs, stdout=subprocess.DEVNULL, env=env
        )
    atexit.register(server.wait)
    atexit.register(ours.close)
    return ours


def _serve():
    """Returns only in a child, with its request and its output."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with socket.socket(fileno=os.dup(0)) as requests:
        while (received := socket.recv_fds(requests, 2**16, 2))[0]:
            request, (output, status), *_ = received
            if not os.fork():
                _report_on_a_child(output, status)
                return json.loads(request), output
            os.close(output)
            os.close(status)
    os._exit(0)


def _report_on_a_child(output, status):
    """Only a parent learns an exit code. Returns in the child."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if pid := os.fork():
        os.close(output)
        os.write(status, b"%d\n" % pid)
        os.write(status, b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        os._exit(0)
    os.close(status)


def _run(request, output):
    os.setsid()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(output, 1)
    os.dup2(output, 2)
    os.close(output)
    os.chdir(request["cwd"])
    os.environ.clear()
    os.environ.update(request["env"])
    if folder := os.environ.get("PYTHONPATH"):  # as a new interpreter would
        runpy.run_path(f"{folder}/sitecustomize.py")
    sys.argv = ["wipeboard", *request["arguments"]]
    import_module("handlers.cli.main").main(prog_name="wipeboard")


if __name__ == "__main__":
    gc.disable()
    for module in IMPORTED:
        import_module(module)
    gc.freeze()  # or each child would copy all memory in its first collection
    gc.enable()
    _run(*_serve())
