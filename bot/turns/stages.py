"""Carries out a plan: take back earlier runs, think, settle and deliver, as far as the plan needs them."""

import time
from contextlib import AsyncExitStack
from dataclasses import replace

from bot.memory.reader import Reader
from bot.memory.turn_reader import TurnReader
from bot.ports.reading import SlackReader
from bot.ports.writing import SlackWriter
from bot.settings import Settings
from bot.tools.registry import ToolRegistry
from bot.turns import notices, state
from bot.turns.cancellation import RunningTurn
from bot.turns.deliver import Delivery
from bot.turns.half_written_replies import OldReplies, withdraw_earlier_runs
from bot.turns.model_requests import ModelRequests
from bot.turns.plans import Deliver, Plan, Remark, Result, Resume, Think, Withdraw
from bot.turns.retries import once_stored
from bot.turns.think import Thinker
from storage.outcomes import Outcome
from storage.store import Store
from storage.tables import approvals


class Stages:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        reader: Reader,
        slack: SlackReader,
        writer: SlackWriter,
        thinker: Thinker,
        tool_registry: ToolRegistry,
    ) -> None:
        self._settings = settings
        self._store = store
        self._reader = reader
        self._slack = slack
        self._writer = writer
        self._thinker = thinker
        self._tool_registry = tool_registry

    async def carry_out(
        self, plan: Plan, running: RunningTurn, model: ModelRequests, open_replies: AsyncExitStack
    ) -> Outcome:
        turn = plan.turn
        old = OldReplies(self._writer, turn.job.channel)
        open_replies.callback(old.abandon)
        if turn.job.begun:
            await withdraw_earlier_runs(self._store, self._slack, self._writer, old, plan, self._settings)
        refused = await old.withdraw(turn.job.details.get("replaces", ()))
        reader = self._reader.for_turn(turn.key, turn.job)
        delivery = Delivery(self._store, self._writer, turn, running.confirm, open_replies)
        running.on_stop = lambda: delivery.reply.halt()
        match plan:
            case Withdraw():
                await old.finish()
                return Outcome.WITHDRAWN
            case Deliver():
                settled = await self._review_stored(plan, reader)
            case Think() | Resume():
                thought = await self._thinker.think(
                    plan, reader, model, delivery.reply, delivery.extras, running
                )
                await delivery.extras.discard_unfinished()
                spent, seconds = model.spent, self._settings.approval_seconds
                settled = await once_stored(
                    lambda: self._store.write(state.settle, turn, thought, spent, seconds)
                )
                model.mark_stored()
        if refused:
            remarks = [*settled.result.remarks, Remark.OLD_REPLY_STAYS]
            settled = replace(settled, result=replace(settled.result, remarks=remarks))
        tools = self._tool_registry.for_channel(turn.job.channel)
        outcome = await delivery.finish(settled, tools, self._settings.command)
        if await old.finish() and not refused:
            await delivery.say(
                notices.closing(Result(Outcome.ANSWERED, [Remark.OLD_REPLY_STAYS])), again=None
            )
        return outcome

    async def _review_stored(self, plan: Deliver, reader: TurnReader) -> Deliver:
        """An answer that has waited may come from something deleted during an outage, or be hours old."""
        turn = plan.turn
        if (plan.stored_text or plan.card) and not (turn.is_checked or await reader.check_conversation()):
            await self._store.write(
                approvals.cancel, [plan.card.approval] if plan.card else [], Outcome.INTERRUPTED
            )
            return Deliver(turn, Result(Outcome.WITHHELD), plan.call_made)
        if plan.stored_text and time.time() - turn.job.received_at > self._settings.stale_seconds:
            return replace(plan, stored_text=f"{notices.LATE}\n\n{plan.stored_text}")
        return plan
