"""One assumption about Slack, and how trying it becomes a line of the report."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from bot.ports.failures import FileRefused, RateLimited, SlackFailure
from handlers.cli.doctor.finding import Finding
from handlers.cli.doctor.live.probe import Probe, Unmet, Untried

CHECK_SECONDS = 120
WRITE = "chat:write"
HISTORY = "{}:history"  # for the channel's kind; listings and message events both need it

Trial = Callable[[Probe], Awaitable[str | None]]  # may return what it saw


@dataclass(frozen=True)
class Check:
    part: str
    assumption: str
    scopes: tuple[str, ...]
    trial: Trial

    async def run(self, probe: Probe) -> Finding:
        try:
            seen = await self._try(probe)
        except Untried as reason:
            return Finding("skip", self.part, f"{self.assumption} Not tried: {reason}")
        except Unmet as reason:
            return Finding("FAIL", self.part, f"{self.assumption} Instead: {reason}")
        return Finding("ok", self.part, f"{self.assumption} {seen or ''}".strip())

    async def _try(self, probe: Probe) -> str | None:
        needed = (scope.format(probe.place.family) for scope in self.scopes)
        if lacking := [scope for scope in needed if scope not in probe.scopes]:
            raise Untried(f"The app lacks {' and '.join(lacking)}.")
        try:
            async with asyncio.timeout(CHECK_SECONDS):
                return await self.trial(probe)
        except (Untried, Unmet):
            raise
        except RateLimited as limit:
            raise Unmet(
                f"{_culprit(probe, limit)} is rate limited for {limit.seconds:g} s. "
                "An app that is distributed to other workspaces gets one listing a minute."
            ) from None
        except SlackFailure as failure:
            if failure.code == "missing_scope":
                raise Untried(f"The app lacks {probe.record.lacking}.") from None
            raise Unmet(f"{_culprit(probe, failure)} failed with {failure.code}.") from None
        except FileRefused as refusal:
            raise Unmet(f'The bot would say "{refusal}".') from None
        except TimeoutError:
            raise Unmet(f"No result in {CHECK_SECONDS} s.") from None
        except Exception as error:  # its message may quote a response
            raise Unmet(f"Slack's answer has a shape that raised {type(error).__name__}.") from None


def assumes(part: str, assumption: str, *scopes: str) -> Callable[[Trial], Check]:
    return lambda trial: Check(part, assumption, scopes, trial)


def _culprit(probe: Probe, failure: SlackFailure) -> str:
    return next(
        (each.method for each in reversed(probe.record.calls) if each.error == failure.code), "A call"
    )
