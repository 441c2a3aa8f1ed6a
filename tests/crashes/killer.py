"""For each line of input, runs `wipeboard ARGUMENTS` in a child, and kills that with SIGKILL on the way.

A line of `N` kills it before its Nth step: a commit that changes something, or an operation on a
file. The answer is a line that names the step, or `done`. Forking saves importing each time.
"""

import gc
import os
import signal
import sys

from sqlalchemy.engine.default import DefaultDialect

import handlers.cli.data_requests
import handlers.cli.forget
import handlers.cli.restoring  # noqa: F401
from handlers.cli.main import main

EVENTS = ("os.rename", "os.remove", "os.rmdir", "shutil.copyfile", "sqlite3.connect")


def run_until(last, answer):
    steps, changes, commit = 0, {}, DefaultDialect.do_commit

    def step(name):
        nonlocal steps
        steps += 1
        if steps == last:
            os.write(answer, f"{name}\n".encode())
            os.kill(os.getpid(), signal.SIGKILL)

    def watch(event, arguments):
        if event in EVENTS or (
            event == "open" and str(arguments[0]).endswith(".jsonl") and arguments[1] == "a"
        ):
            step(f"{event} {os.path.basename(str(arguments[0]))}")  # noqa: PTH119

    def counted_commit(dialect, connection):
        raw = connection.dbapi_connection
        if dialect.name == "sqlite":
            has_changed, changes[raw] = raw.total_changes != changes.get(raw, 0), raw.total_changes
        else:
            has_changed = raw.execute("SELECT txid_current_if_assigned()").fetchone() != (None,)
        if has_changed:
            step("before a commit")
        commit(dialect, connection)
        if has_changed:
            step("after a commit")

    sys.addaudithook(watch)
    DefaultDialect.do_commit = counted_commit
    main(sys.argv[1:], standalone_mode=False)


if __name__ == "__main__":
    answer = os.dup(1)
    os.dup2(2, 1)
    gc.freeze()  # or each child would copy all memory in its first collection
    for line in sys.stdin:
        if not os.fork():
            outcome = "done"
            try:
                run_until(int(line), answer)
            except BaseException as error:
                outcome = f"failed: {error!r}"
            os.write(answer, f"{outcome}\n".encode())
            os._exit(0)
        os.wait()
        os.write(answer, b"gone\n")
