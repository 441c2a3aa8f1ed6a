"""People who ask, edit, delete, schedule and approve, whether the bot is up or not."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable

from benchmarks.endurance import replies
from benchmarks.endurance.records import Kind, Question, Records
from benchmarks.markers import Markers
from playground.slack import Envelope, Message
from tests.world import BEN, CY, GENERAL, RANDOM, World

PATIENCE_SECONDS = 60  # then a person moves on, and the checks say what is missing
QUARTER_HOUR = 900
LATE_SECONDS = 5
WITHIN_REACH = 6  # of their own questions, people edit and delete the newest so many


class Traffic:
    def __init__(self, world: World, records: Records, markers: Markers, chance: random.Random) -> None:
        self._world, self._slack, self._records, self._markers = world, world.slack, records, markers
        self._chance = chance
        self._newest: dict[str, Question] = {}  # by channel
        self.is_over = False

    async def run(self) -> None:
        """Returns when everyone has finished what they had begun before `is_over` was set."""
        slack = self._slack
        dee, eve, fay, gus = (
            slack.add_user(f"U{name.upper()}", name) for name in ("Dee", "Eve", "Fay", "Gus")
        )
        await asyncio.gather(
            self._talk(BEN, GENERAL),
            self._talk(CY, GENERAL),
            self._talk(dee, slack.dm(dee)),
            self._approve(eve, ["deploy"]),
            self._approve(fay, ["remind", "remind", "deploy"]),
            self._move_clock(gus),
        )

    async def _talk(self, user: str, channel: str) -> None:
        """Follows up in anyone's thread, and often without waiting for the answer."""
        chance, mine = random.Random(self._chance.random()), list[Question]()
        while not self.is_over:
            newest = self._newest.get(channel)
            follows_up = newest and not newest.message.deleted and chance.random() < 0.6
            question = await self.ask(user, channel, "plain", newest.message if follows_up else None)
            self._newest[channel] = question
            mine.append(question)
            if chance.random() < 0.7:
                await self.wait_for_reply(question)
            await asyncio.sleep(chance.uniform(0, 1))
            await self._think_again(mine, chance)

    async def _approve(self, user: str, kinds: list[Kind]) -> None:
        chance, mine = random.Random(self._chance.random()), list[Question]()
        while not self.is_over:
            channel = chance.choice([RANDOM, self._slack.dm(user)])
            question = await self.ask(user, channel, chance.choice(kinds))
            mine.append(question)
            # Half of the time while the request or its call is under way.
            wait = chance.uniform(0, 1.5) if chance.random() < 0.5 else None
            deciding = asyncio.create_task(self._decide(question, chance))
            await asyncio.wait([deciding], timeout=wait)
            await self._think_again(mine, chance, edits=False)
            await deciding
            await asyncio.sleep(chance.uniform(0, 1))
            # An erasure can cancel a card, which looks like the end, and then the bot asks anew.
            for earlier in mine:
                if any(map(replies.is_open_card, self._slack.replies(earlier.message))):
                    await self._decide(earlier, chance)

    async def _decide(self, question: Question, chance: random.Random, denies: float = 0.1) -> None:
        """Presses for as long as a card shows, since Slack repeats no click. Some press twice."""
        button, user = "deny" if chance.random() < denies else "approve", question.message.user
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            cards = [each for each in self._slack.replies(question.message) if replies.is_open_card(each)]
            if not cards and (question.message.deleted or self._has_reply(question)):
                return
            for card in cards * chance.choice([1, 1, 2]) if self._slack.connections else ():
                question.is_approved |= button == "approve"
                self._records.note(f"{button} {question.id} on {card.ts}")
                await self._slack.click(user, card, button, wait=False)
            await asyncio.sleep(chance.uniform(0.1, 0.5))

    async def _move_clock(self, user: str) -> None:
        """Keeps one repeating schedule, and every few seconds moves Slack's clock on to its next run."""
        chance, slack = random.Random(self._chance.random()), self._slack
        channel = slack.add_channel("CREPEATS", "repeats", [user])
        question = None
        while not (self.is_over or (question and question.is_scheduled)):
            question = await self.ask(user, channel, "repeat")
            await self._decide(question, chance, denies=0)
        while question and not self.is_over:
            due = int(slack.now() // QUARTER_HOUR + 1) * QUARTER_HOUR
            slack.clock_offset += due + 5 - slack.now()
            self._records.repeats_due.append((question, due))
            self._records.note(f"Slack's clock moved to {due}")
            await slack.post(user, channel, "time passes", wait=False)  # the bot learns it from any event
            await self._until(lambda due=due: self._has_run(channel, due))
            await asyncio.sleep(chance.uniform(3, 8))

    def _has_run(self, channel: str, due: int) -> bool:
        return any(replies.run_of(m.text) and float(m.ts) > due for m in self._slack.messages(channel)[-5:])

    async def _think_again(self, mine: list[Question], chance: random.Random, *, edits: bool = True) -> None:
        del mine[:-WITHIN_REACH]
        luck, at = chance.random(), chance.choice([-1, chance.randrange(len(mine))])
        if luck < 0.25:
            await self.delete(mine.pop(at))
        elif luck < 0.45 and edits:
            await self._edit(mine[at])

    async def ask(self, user: str, channel: str, kind: Kind, thread: Message | None = None) -> Question:
        records = self._records
        question = Question(f"#{len(records.questions)}", kind, self._marker(), self._detail())
        records.questions[question.id] = question
        records.counts["Traffic", "questions in DMs" if channel[0] == "D" else "questions in channels"] += 1

        async def post() -> None:
            question.message = await self._world.mention(question.text, user, channel, thread, deliver=False)

        def acked() -> None:
            question.acked_at = question.acked_at or time.time()

        await self._act(f"ask {question.id}", post(), acked)
        records.note(
            f"{user} asks in {channel}, {question.message.root}, {question.message.ts}: {question.text}"
        )
        return question

    async def delete(self, question: Question) -> None:
        self._records.counts["Traffic", "deletions"] += 1
        deleting = self._slack.delete(question.message, deliver=False)
        await self._act(
            f"delete {question.id}", deleting, lambda: self._gone(question.marker, question.detail)
        )

    async def _edit(self, question: Question) -> None:
        old, question.detail, question.is_edited = question.detail, self._detail(), True
        self._records.counts["Traffic", "edits"] += 1
        text = question.message.raw_text.replace(old, question.detail)
        editing = self._slack.edit(question.message, text, deliver=False)
        await self._act(f"edit {question.text}", editing, lambda: self._gone(old), "message")

    async def _act(
        self, what: str, action: Awaitable[object], acked: Callable[[], None], type: str = ""
    ) -> None:
        """Delivers the events that the action holds back. `acked` is for those of that type, or all."""

        def settled(envelope: Envelope) -> None:
            self._records.note(f"{what}: {'acked' if envelope.acked else 'given up'}")
            if envelope.acked:
                acked()
            else:
                self._records.counts["Traffic", "events that Slack gave up on"] += 1

        self._records.note(what)
        await action
        events, self._slack.held = self._slack.held, []
        is_late = not self._slack.connections and self._chance.random() < 0.5
        for envelope in events:
            if type in ("", envelope.event["type"]):
                envelope.on_settled = settled
            self._slack.in_background(self._deliver(envelope, is_late=is_late))

    async def _deliver(self, envelope: Envelope, *, is_late: bool) -> None:
        """Slack's retry of an event that the bot missed can come after newer events."""
        if is_late:
            self._records.counts["Traffic", "events that came late"] += 1
            envelope.retry_attempt, envelope.retry_reason = 1, "timeout"
            await asyncio.sleep(self._chance.uniform(0, LATE_SECONDS))
        self._slack.dispatch([envelope])

    def _gone(self, *markers: str) -> None:
        for marker in markers:
            self._records.gone_at.setdefault(marker, time.time())

    def _marker(self) -> str:
        self._markers.add(marker := f"zq{self._chance.getrandbits(88):022x}")
        return marker

    def _detail(self) -> str:
        self._records.details.add(detail := self._marker())
        return detail

    async def wait_for_reply(self, question: Question) -> None:
        await self._until(lambda: self._has_reply(question))

    def _has_reply(self, question: Question) -> bool:
        later = replies.joined(r for r in self._slack.replies(question.message) if r.ts > question.message.ts)
        return any(replies.answered(reply) == question.id or replies.sentence(reply) for reply in later)

    async def _until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition() and time.monotonic() < deadline:  # noqa: ASYNC110 - cheaper than each change
            await asyncio.sleep(0.1)
