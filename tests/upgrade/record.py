"""Has a released commit write a store for each database: `python -m tests.upgrade.record COMMIT`.

The result goes to `stores/COMMIT/`, where the tests find it. Record a release once, and never edit its files.
"""

import os
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

HERE = Path(__file__).resolve().parent
LIBRARIES_WITH_TABLES = ("langgraph", "procrastinate")


def git(*arguments):
    return subprocess.run(["git", *arguments], cwd=HERE.parents[1], check=True, capture_output=True).stdout


def require_pinned_libraries(tree):
    for line in (tree / "constraints.txt").read_text().splitlines():
        name, _, pinned = line.partition("==")
        if name.startswith(LIBRARIES_WITH_TABLES) and version(name) != pinned:
            sys.exit(f"That release used {line}. Run this in an environment made from its constraints.txt.")


def record(commit):
    name = git("rev-parse", "--short=7", f"{commit}^{{commit}}").decode().strip()
    if (target := HERE / "stores" / name).exists():
        sys.exit(f"{target} exists already.")
    with tempfile.TemporaryDirectory() as tree:
        subprocess.run(["tar", "-x"], input=git("archive", name), cwd=tree, check=True)
        require_pinned_libraries(Path(tree))
        environment = {"PATH": os.environ["PATH"], "PYTHONPATH": tree}
        for kind in ("sqlite", "postgres"):
            command = [sys.executable, "-P", HERE / "scenario.py", kind, target / kind]
            subprocess.run(command, cwd=tree, env=environment, check=True)


if __name__ == "__main__":
    record(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
