"""Makes one turn's tool calls. Whatever a tool does, the model gets a masked result of bounded size."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

from langchain_core.messages import ToolCall, ToolMessage
from langgraph.prebuilt.tool_node import ToolCallRequest

from bot import metrics
from bot.agent.graph import Execute
from bot.credentials.masking import mask, masked_up_to, off_the_loop
from bot.memory import gate
from bot.memory.gate import Evicted
from bot.ports.writing import Reply
from bot.tools.arguments import refusal_of_arguments, without_nulls
from bot.tools.cards import collecting_citations
from bot.tools.spec import ToolContext, ToolFailure, ToolSpec
from bot.tools.unstored import UnstoredResults, collecting_unstored
from bot.turns.approvals import start_call
from bot.turns.model_requests import OverBudget
from bot.turns.plans import Turn
from storage.errors import StorageFailure
from storage.store import Store

MAX_RESULT_CHARACTERS = 12_000
NOT_REPEATED = (
    "Not run: this call did not happen. An earlier answer to this message made an approved call, which may "
    "have been a different call. If the person wants another, they must ask in a new message."
)
WITH_A_REFUSED_CALL = "Not run, since a call that was made with it was refused. Make this one again."

log = logging.getLogger(__name__)


class ToolCalls:
    def __init__(
        self,
        store: Store,
        turn: Turn,
        reply: Reply,
        offered: Mapping[str, ToolSpec],
        timeout_seconds: float,
        *,
        may_request_approval: bool,
    ) -> None:
        self.offered = offered
        self.unstored = UnstoredResults()
        self.unfinished_approved: set[str] = set()  # the approved calls that have been started, by id
        self._store = store
        self._turn = turn
        self._reply = reply
        self._card_numbers = count(1)  # some servers use the same ids for the calls of every step
        self._timeout_seconds = timeout_seconds
        self._may_request_approval = may_request_approval
        self._refusals: dict[str | None, str] = {}  # of the newest step's calls, by id

    async def preview(self, calls: Sequence[ToolCall], context: ToolContext) -> dict[str, str]:
        """What a step's card says of its calls, by id. If one is refused, there is no card."""
        self._refusals, previews = {}, dict[str, str]()
        on_card = [call for call in calls if self.needs_approval(call)]
        for name in {call["name"] for call in on_card}:
            if preview := self.offered[name].preview:
                own = {str(call["id"]): call["args"] for call in on_card if call["name"] == name}
                try:
                    previews.update(zip(own, await preview(list(own.values()), context), strict=True))
                except ToolFailure as failure:
                    self._refusals = {
                        call["id"]: str(failure) if call["id"] in own else WITH_A_REFUSED_CALL
                        for call in on_card
                    }
                    return {}
        return previews

    def needs_approval(self, call: ToolCall) -> bool:
        spec = None if call["id"] in self._refusals else self.offered.get(call["name"])
        if spec is None or not (spec.needs_approval and self._may_request_approval):
            return False
        return not refusal_of_arguments(spec.tool, call["args"])

    async def make(self, request: ToolCallRequest, execute: Execute) -> ToolMessage:
        call = request.tool_call
        name, call_id = call["name"], str(call["id"])
        spec = self.offered.get(name)
        if spec is None:
            return _failed(
                call, f"There is no such tool here. The tools are: {', '.join(self.offered) or 'none'}."
            )
        if refusal := refusal_of_arguments(spec.tool, call["args"]) or self._refusals.get(call["id"]):
            return _failed(call, refusal)
        if spec.needs_approval and not self._may_request_approval:
            return _failed(call, NOT_REPEATED)
        if spec.needs_approval and not request.state["approved"]:
            return _failed(call, "Not run: the person denied this call. Do not try it again unless they ask.")
        if spec.needs_approval:
            self.unfinished_approved.add(call_id)
            await self._store.write(start_call, self._turn.key, self._turn.job.details["approval"])
        else:
            await self._store.read(gate.require_current, self._turn.key)
        call = {**call, "args": without_nulls(spec.tool, call["args"])}
        card, title = f"task-{next(self._card_numbers)}", spec.title_of(call["args"])
        self._reply.progress(card, title, "in_progress")
        with collecting_citations() as sources, collecting_unstored() as texts:
            result = await self._execute(spec, request.override(tool=spec.tool, tool_call=call), execute)
        self.unfinished_approved.discard(call_id)
        if result.status == "error":
            self._reply.progress(card, title, "error")
        else:
            self._reply.progress(card, title, "complete", sources)
            if texts:
                self.unstored.hold(result, await _for_the_model(texts[-1]))
        return result

    async def _execute(self, spec: ToolSpec, request: ToolCallRequest, execute: Execute) -> ToolMessage:
        call, seconds = request.tool_call, spec.timeout_seconds or self._timeout_seconds
        try:
            async with asyncio.timeout(seconds):
                result: Any = await execute(request)
            text = str(result.text)
        except (Evicted, StorageFailure):
            raise
        except ToolFailure as failure:
            return ToolMessage(
                await _for_the_model(str(failure)), tool_call_id=call["id"], name=call["name"], status="error"
            )
        except OverBudget:
            return _failed(call, "This channel has used its budget for today.")
        except TimeoutError:
            unknown = (
                " It is unknown whether it took effect; tell the person so." if spec.needs_approval else ""
            )
            return _failed(call, f"The tool did not finish within {seconds:g} seconds.{unknown}")
        except Exception as error:
            metrics.ERRORS.labels("tool").inc()
            log.exception("a tool failed", extra={"tool": spec.tool.name})
            return _failed(call, f"The tool failed ({type(error).__name__}).")
        links = result.artifact if spec.tool.name == "web_search" else None
        return ToolMessage(
            await _for_the_model(text),
            tool_call_id=call["id"],
            name=call["name"],
            status=result.status,
            artifact=links and [link for link in links if mask(link) == link],
        )


async def _for_the_model(text: str) -> str:
    """All that a tool says passes through here."""
    shown = await off_the_loop([len(text)], lambda: masked_up_to(text, MAX_RESULT_CHARACTERS).text)
    return _capped(shown, len(text) if len(text) > MAX_RESULT_CHARACTERS else len(shown))


def _capped(text: str, length: int) -> str:
    if length <= MAX_RESULT_CHARACTERS:
        return text or "(The tool returned nothing.)"
    return f"{text[:MAX_RESULT_CHARACTERS]}\n[Cut after {MAX_RESULT_CHARACTERS:,} of {length:,} characters.]"


def _failed(call: ToolCall, why: str) -> ToolMessage:
    return ToolMessage(_capped(why, len(why)), tool_call_id=call["id"], name=call["name"], status="error")
