"""Reads what a question needs and runs the graph on it."""

import asyncio
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langgraph.types import Command

from bot.agent import messages
from bot.agent.graph import graph_on
from bot.agent.prompt import BOT_NAME, Scene
from bot.forgetting.changeset import Cause
from bot.forgetting.forget import Target, forget
from bot.memory import checkpoint, gate
from bot.memory.reconcile import Reconciler
from bot.model import Models
from bot.ports import Person, Post, Reply, SlackReader
from bot.settings import Settings
from bot.tools.links import find_links
from bot.tools.toolbox import Toolbox
from bot.turns import approvals, context, notices
from bot.turns.agent_run import AgentRun
from bot.turns.attachments import Enclosures, open_enclosures
from bot.turns.cancellation import Watched
from bot.turns.state import Turn
from storage.store import Store
from storage.tables import checkpoints, conversations
from storage.tables.bans import Ban

STEPS_PER_ITERATION = 3  # agent, approval, tools


@dataclass(frozen=True)
class Thought:
    outcome: str  # answered, paused, stopped, refused, failed or over_budget
    wrote: bool = False  # the reply has text, so closing words need a new paragraph


@dataclass(frozen=True)
class Thinker:
    settings: Settings
    store: Store
    directory: SlackReader
    models: Models
    toolbox: Toolbox
    downtime: Reconciler

    async def think(self, turn: Turn, reply: Reply, watched: Watched) -> Thought:
        """Streams into the reply, and leaves the new checkpoint and any closing words on the turn."""
        run: AgentRun | None = None
        try:
            async with asyncio.timeout(None) as watched.thinking:
                person = await self.directory.person(turn.address.asker)
                if refusal := self._refusal(turn, person):
                    turn.closing = refusal
                    return Thought("refused")
                run, question = await self._prepare(turn, reply, person)
                return await self._run_graph(turn, run, question)
        except TimeoutError:
            if not (watched.thinking and watched.thinking.expired()):
                raise
        written = run.written if run else ""
        turn.closing = approvals.UNKNOWN if turn.decision == "approved" else notices.STOPPED
        keep_question(turn, written)
        return Thought("stopped", bool(written))

    def _refusal(self, turn: Turn, person: Person | None) -> str | None:
        settings = self.settings
        is_outsider = person.is_outsider if person else turn.address.asker_team != self.directory.team
        if is_outsider:
            return None if settings.allow_outsiders else notices.NO_OUTSIDERS
        if not settings.allow_guests and (person is None or person.is_guest):
            return notices.NO_GUESTS if person else notices.UNKNOWN_PERSON
        return None

    async def _prepare(
        self, turn: Turn, reply: Reply, person: Person | None
    ) -> tuple[AgentRun, list[BaseMessage]]:
        remembers = turn.is_checked or await self.check(turn)
        question: list[BaseMessage] = []
        opened = Enclosures()
        if turn.is_new:
            turn.post = turn.post or await self._fetch_question(turn)
            sees_images = bool(turn.post.files) and self.models.sees_images(turn.policy.model)
            opened = await open_enclosures(
                self.store, self.directory, turn.reader, turn.post, sees_images=sees_images
            )
            question = [messages.question(turn.post), *opened.messages]
        if not turn.decision:
            reply.write(messages.notices(question or turn.part("question")))
        around = await context.gather(self.store, self.directory, self.downtime, turn)
        scene = Scene(
            turn.job.ts,
            timezone=person.timezone if person else "",
            channel_prompt=turn.policy.prompt,
            sections=around.sections,
            erased_answers=turn.erased_answers,
            images=opened.images,
            names={self.directory.bot_user: BOT_NAME},
        )
        tools = self.toolbox.for_channel(turn.job.channel)
        run = AgentRun(
            self.settings, self.store, self.directory, self.models, turn, reply, tools, scene, around.posts,
            links=find_links(around.human_text), remembers=remembers,
        )  # fmt: skip
        for message in run.visible([*checkpoint.messages_in(turn.checkpoint), *question]):
            run.links |= _links_in(message)
        if not remembers and turn.units_before:
            run.remarks[notices.UNCHECKED] = None
        return run, question

    async def check(self, turn: Turn) -> bool:
        """If the check finds a deletion, that evicts this turn, and the next run has the cleaned memory."""
        await context.check_all(self.downtime, [turn.job.thread])
        conversation = await self.store.read(gate.require_current, turn.reader)
        turn.conversation = conversation
        return conversation.checked_at >= await self.store.read(conversations.last_gap)

    async def _fetch_question(self, turn: Turn) -> Post:
        job = turn.job
        listing = await self.directory.thread(*job.thread, oldest=job.ts)
        for post in listing.posts:
            if post.ts == job.ts:
                return post
        if listing.complete:
            gone = Target([Ban("message", job.channel, job.ts)])
            await self.store.write(forget, gone, Cause("slack", job.channel, "deleted"))
            raise gate.Evicted
        raise LookupError("the question is not in an incomplete listing")

    async def _run_graph(self, turn: Turn, run: AgentRun, question: list[BaseMessage]) -> Thought:
        thread_id = turn.conversation.thread_id
        start: Any = {
            "messages": question,
            "user": turn.address.asker,
            "conversation": thread_id,
            "iterations": 0,
        }
        config = checkpoints.config_for(thread_id)
        config["recursion_limit"] = STEPS_PER_ITERATION * (run.max_steps + 2)
        draft = checkpoints.RunSaver(turn.checkpoint)
        state = await graph_on(draft).ainvoke(
            Command(resume=turn.decision) if turn.decision else start, config, context=run, durability="exit"
        )
        turn.checkpoint = draft.newest
        turn.closing = " ".join(run.remarks)
        return Thought("paused" if "__interrupt__" in state else run.outcome, run.has_text)


def keep_question(turn: Turn, partial_answer: str = "") -> None:
    """For a turn that ends without the graph: people saw these words, so a follow-up may refer to them."""
    added: list[BaseMessage] = [messages.question(turn.post)] if turn.is_new and turn.post else []
    if turn.closing == approvals.UNKNOWN:  # or the model would take the calls for cancelled, and repeat them
        results = (ToolMessage(approvals.UNKNOWN_RESULT, tool_call_id=c["id"]) for c in turn.paused_calls)
        added += [messages.in_answer(result, turn.job.ts) for result in results]
    if partial_answer:
        added.append(messages.in_answer(AIMessage(partial_answer), turn.job.ts))
    turn.checkpoint = checkpoint.updated(turn.checkpoint, turn.conversation.thread_id, added)


def _links_in(message: BaseMessage) -> set[str]:
    if isinstance(message, ToolMessage):
        return set(message.artifact or ())
    is_posted = message.type == "human" and messages.enclosed(message)[:1] in ((), ("post",))
    return find_links(message.text) if is_posted and "://" in message.text else set()
