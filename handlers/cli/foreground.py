"""The bot as a process: logs, signals and the exit code."""

import asyncio
import gc
import logging
import signal
import sys
from contextlib import suppress

from bot.settings import Settings
from handlers.logs import configure_logging, report_crashes_without_text

SIGNALS = (signal.SIGINT, signal.SIGTERM)

log = logging.getLogger(__name__)


def run_until_stopped(settings: Settings) -> None:
    configure_logging(settings.log_level)
    report_crashes_without_text()
    asyncio.run(_serve(settings))


async def _serve(settings: Settings) -> None:
    gc.disable()  # the imports make many objects and no garbage
    # httpx, which LangGraph imports, can do without its own command line and the 3 MB of rich for it.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    from handlers.service import running_bot

    gc.freeze()
    # At the default, each turn's short-lived objects set off several collections. Full ones come early
    # instead, since LangGraph leaves a finished turn in a cycle, and they skip what is frozen.
    gc.set_threshold(10_000, 4, 1)
    gc.enable()
    loop, stop = asyncio.get_running_loop(), asyncio.Event()

    def stop_gently() -> None:
        stop.set()
        for number in SIGNALS:  # a second signal ends it at once, which loses nothing either
            loop.remove_signal_handler(number)
            signal.signal(number, signal.SIG_DFL)

    with suppress(NotImplementedError):  # Windows
        for number in SIGNALS:
            loop.add_signal_handler(number, stop_gently)
    async with running_bot(settings):
        gc.freeze()  # the models' libraries too, so that no collection walks them while an ack waits
        await stop.wait()
        log.info("stopping", extra={"drain_seconds": settings.drain_seconds})
    log.info("stopped")
