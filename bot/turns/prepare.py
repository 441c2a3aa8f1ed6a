"""Reads all that a question needs, before the model is asked."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from langchain_core.messages import BaseMessage

from bot.agent import messages
from bot.agent.messages import messages_in
from bot.agent.opened_files import OpenedFiles
from bot.agent.scene import Scene
from bot.channels.policy import is_dm
from bot.memory.turn_reader import TurnReader
from bot.ports.reading import Post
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
    timezone: str  # the asker's
    posts: Sequence[Post]  # of this conversation, as far as the prompt shows them
    links: frozenset[str]  # those that people posted or a search returned
    remarks: Sequence[Remark]


async def prepare(
    plan: Think | Resume,
    reader: TurnReader,
    *,
    remembers: bool,
    opened_files: OpenedFiles,
    tools: Collection[str],
    command: str,
) -> Prepared:
    """`remembers` is false if the conversation could not be checked against Slack."""
    turn = plan.turn
    stored = messages_in(turn.checkpoint)
    is_new = isinstance(plan, Think) and plan.is_new
    remembered = [m for m in stored if remembers or (messages.unit_of(m).ts == turn.job.ts and not is_new)]
    withheld = [] if remembers else [m for m in stored if is_new or messages.unit_of(m).ts != turn.job.ts]
    reader.files.note_memory(remembered, is_checked=remembers)
    question = OpenedQuestion()
    if is_new:
        question = await open_question(reader, sees_images=opened_files.sees_images, tools=tools)
    around = await context.gather(reader, plan)
    scene = Scene(
        turn.job.ts,
        asker=turn.address.asker,
        now=turn.now,
        turn_number=turn.key.number,
        is_dm=is_dm(turn.job.channel),
        is_full=len(turn.units if remembers else messages.by_unit(remembered)) >= turn.policy.keep,
        has_trimmed_turns=turn.has_trimmed_turns,
        command=command,
        tools=tools,
        default_prompt=turn.policy.default_prompt,
        channel_prompt=turn.policy.prompt,
        background=around.background,
        erased_answers=plan.erased_answers,
        paused_answers=plan.paused_answers,
        images=question.images,
        opened_files=opened_files,
        is_scheduled=turn.is_scheduled,
    )
    timezone = await reader.timezone_of(scene.asker)
    links = find_links(around.human_text).union(*map(_links_in, [*remembered, *question.messages]))
    remarks = {
        Remark.UNCHECKED: bool(withheld),
        Remark.CALL_NOT_REPEATED: isinstance(plan, Think) and plan.call_made,
        Remark.DAMAGED: turn.is_damaged,
        Remark.COPY_UNCONFIRMED: question.has_unconfirmed_copies,
    }
    applying = [remark for remark, applies in remarks.items() if applies]
    return Prepared(question, remembered, withheld, scene, timezone, around.posts, frozenset(links), applying)


def _links_in(message: BaseMessage) -> Collection[str]:
    if message.type == "tool":
        return getattr(message, "artifact", None) or ()
    if message.type != "human" or "://" not in str(message.content):
        return ()
    return find_links(message.text) if messages.attached(message)[:1] in ((), ("post",)) else ()
