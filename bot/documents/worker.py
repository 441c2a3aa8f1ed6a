"""The child process. It reads a JSON line and a file, then writes a length and that many bytes of JSON."""

import contextlib
import gc
import json
import sys
from typing import Any

from bot.credentials import masking
from bot.documents.content import DAMAGED, MEGABYTE, Extract
from bot.documents.formats import parse
from bot.ports.failures import FileRefused, NoText

MAX_MEMORY = 1536 * MEGABYTE


def _answer(request: dict[str, Any], data: bytes) -> dict[str, object]:
    try:
        if "tables" in request:
            from bot.documents.tables import jobs

            gc.disable()  # it would walk a million cells again and again, and this child ends after one job
            return jobs.answer(request, data)
        extract = Extract(request["limit"])
        parse(request["name"], request["mimetype"], data, extract)
    except FileRefused as refusal:
        return {"refused": str(refusal), "has_no_text": isinstance(refusal, NoText)}
    except MemoryError:
        return {"refused": "it needs too much memory to read; split it up"}
    except RecursionError:
        return {"refused": "its content is nested too deeply"}
    except Exception:  # on broken input the libraries raise errors of every type
        return {"refused": DAMAGED}
    return {
        "sections": extract.sections,
        "notices": extract.notices,
        "cut": extract.cut,
        "credentials": list(dict.fromkeys(extract.credentials)),
    }


def _confine(seconds: float) -> None:
    """Forbids core dumps, which would hold the file, and limits memory and time even if the bot dies."""
    if sys.platform != "win32":
        import resource
        import time

        for kind, most in (
            (resource.RLIMIT_CORE, 0),
            (resource.RLIMIT_DATA, MAX_MEMORY),  # not all addresses: the rule set reserves many, unused
            (resource.RLIMIT_CPU, int(time.process_time() + seconds) + 2),
        ):
            with contextlib.suppress(ValueError, OSError):  # the limit is already stricter, or unsupported
                resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))


def main() -> None:
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr  # openpyxl prints some errors, which would corrupt the reply
    while header := requests.readline():
        _confine(float(sys.argv[1]))
        request = json.loads(header)
        data = requests.read(request["size"])
        with masking.switched(on=request["masks"]):
            reply = json.dumps(_answer(request, data)).encode()
        replies.write(b"%d\n%b" % (len(reply), reply))
        replies.flush()


if __name__ == "__main__":
    main()
