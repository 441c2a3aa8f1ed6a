"""One JSON object per line, without message text or tokens at any level.

Our own calls log fixed sentences and ids. Exceptions and other libraries' records may quote anything, so
only their type and place are written.
"""

import json
import logging
import sys
import threading
import traceback
from datetime import UTC, datetime
from pathlib import Path

OURS = ("bot", "handlers", "storage")
_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime"}

log = logging.getLogger(__name__)


class TextFreeFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
        }
        if record.name.partition(".")[0] in OURS:
            entry["event"] = record.getMessage()
            entry |= {key: value for key, value in vars(record).items() if key not in _STANDARD}
        else:
            entry["event"] = f"a library reported from {record.filename}:{record.lineno}"
        if record.exc_info and (error := record.exc_info[1]):
            entry["error"] = type(error).__name__
            frames = traceback.extract_tb(error.__traceback__)
            entry["stack"] = [f"{'/'.join(Path(f.filename).parts[-2:])}:{f.lineno}" for f in frames]
        return json.dumps(entry, default=str)


def configure_logging(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(TextFreeFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # logging would print a failed record's arguments
    for package in OURS:
        logging.getLogger(package).setLevel(level.upper())


def report_crashes_without_text() -> None:
    """Replaces Python's crash reports, which print the exception's message and so could quote a user."""

    def report(error: BaseException | None) -> None:
        log.critical("an exception was not handled", exc_info=error)

    sys.excepthook = lambda _type, error, _traceback: report(error)
    sys.unraisablehook = lambda failure: report(failure.exc_value)
    threading.excepthook = lambda failure: report(failure.exc_value)
