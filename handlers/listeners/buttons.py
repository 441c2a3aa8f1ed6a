"""The buttons on the bot's messages in threads: Approve, Deny and feedback."""

from slack_bolt.async_app import AsyncAck, AsyncApp

from bot.turns.approvals import decide
from handlers.listeners.interaction import Json, Refusal, Visit, before_the_ack
from handlers.listeners.services import Desk
from storage.tables import approvals, usage

TOO_LATE = "This request is no longer open: it was already decided or cancelled, or it expired."


def register(app: AsyncApp, desk: Desk) -> None:
    async def decided(ack: AsyncAck, body: Json, action: Json) -> None:
        visit = Visit.of(desk, body)
        try:
            await _decide(visit, action["value"], approve=action["action_id"] == "approve")
        except Refusal as refusal:
            desk.after_ack(visit.tell(str(refusal)))
        await ack()

    async def voted(ack: AsyncAck, body: Json, action: Json) -> None:
        visit, ts = Visit.of(desk, body), body["container"]["message_ts"]
        await desk.store.write(usage.vote, visit.channel, ts, visit.user, up=action["value"] == "up")
        await ack()

    app.action("approve")(decided)
    app.action("deny")(decided)
    app.action("feedback")(voted)


async def _decide(visit: Visit, approval_id: str, *, approve: bool) -> None:
    store = visit.desk.store
    approval = await store.read(approvals.find, approval_id)
    # In a DM anyone is admin, so a card that was forwarded there must not count.
    if approval is None or approval.channel != visit.channel:
        raise Refusal(TOO_LATE)
    if visit.user != approval.asker:
        async with before_the_ack():
            await visit.require_admin(f"Only <@{approval.asker}> or a workspace admin can decide this.")
    tools = {
        name for name, spec in visit.desk.toolbox.for_channel(visit.channel).items() if spec.needs_approval
    }
    if not await store.write(decide, approval_id, visit.user, tools, approve=approve):
        raise Refusal(TOO_LATE)
