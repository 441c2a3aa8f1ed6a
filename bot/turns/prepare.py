"""Reads all that a question needs, before the model is asked."""

from collections.abc import Sequence
from dataclasses import dataclass

from langchain_core.messages import BaseMessage, ToolMessage

from bot.agent import messages
from bot.agent.messages import messages_in
from bot.agent.prompt import Scene
from bot.memory.turn_reader import TurnReader
from bot.ports import Post
from bot.tools.links import find_links
from bot.turns import context
from bot.turns.attachments import OpenedQuestion, open_question
from bot.turns.plans import Remark, Resume, Think


@dataclass(frozen=True)
class Prepared:
    question: OpenedQuestion  # empty if the checkpoint holds it already
    remembered: Sequence[BaseMessage]  # the stored messages that the model and the tools may see
    withheld: Sequence[BaseMessage]  # the others, which could not be checked against Slack
    scene: Scene
    posts: Sequence[Post]  # of this thread, as far as the prompt shows them
    links: frozenset[str]  # those that people posted or a search returned
    remarks: Sequence[Remark]


async def prepare(
    plan: Think | Resume, reader: TurnReader, *, remembers: bool, sees_images: bool
) -> Prepared:
    """`remembers` is false if the conversation could not be checked against Slack."""
    turn = plan.turn
    stored = messages_in(turn.checkpoint)
    withheld = [] if remembers else [m for m in stored if messages.unit_of(m).ts != turn.job.ts]
    remembered = [m for m in stored if messages.unit_of(m).ts == turn.job.ts] if withheld else stored
    is_new = isinstance(plan, Think) and plan.is_new
    question = await open_question(reader, sees_images=sees_images) if is_new else OpenedQuestion()
    background = await context.gather(reader, plan)
    scene = Scene(
        turn.job.ts,
        timezone=await reader.timezone_of(turn.address.asker),
        channel_prompt=turn.policy.prompt,
        sections=background.sections,
        erased_answers=plan.erased_answers,
        paused_answers=plan.paused_answers,
        images=question.images,
    )
    links = find_links(background.human_text).union(*map(_links_in, [*remembered, *question.messages]))
    remarks = {
        Remark.UNCHECKED: bool(withheld),
        Remark.DAMAGED: turn.is_damaged,
        Remark.COPY_UNCONFIRMED: question.has_unconfirmed_copies,
    }
    applying = [remark for remark, applies in remarks.items() if applies]
    return Prepared(question, remembered, withheld, scene, background.posts, frozenset(links), applying)


def _links_in(message: BaseMessage) -> set[str]:
    if isinstance(message, ToolMessage):
        return set(message.artifact or ())
    is_posted = message.type == "human" and messages.attached(message)[:1] in ((), ("post",))
    return find_links(message.text) if is_posted and "://" in message.text else set()
