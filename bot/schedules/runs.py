"""Takes a run from the inbox to a heading in Slack and a question in a conversation of its own.

From there on it is answered as any question is.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from bot.memory import gate, waiting
from bot.memory.places.schedules import tell_owner
from bot.memory.reconcile import Reconciler
from bot.permissions import Permissions, is_enabled_in
from bot.ports.failures import RateLimited, SlackFailure
from bot.ports.reading import Post, SlackReader
from bot.ports.schedules import Heading, News, ScheduleSlack
from bot.ports.writing import SlackWriter
from bot.schedules import timing
from bot.schedules.ending import after_departure, end_if_too_old
from bot.settings import Settings
from storage.errors import Replaced
from storage.sources import Thread
from storage.store import Store
from storage.tables import conversations, fence, gaps, inbox, ledger, reads, replies, schedules, threads
from storage.tables.replies import PostedReply
from storage.tables.runs import FIRST_TURN, drop_old
from storage.tables.schedules import Schedule
from storage.tables.threads import KnownThread
from storage.transaction import Tx

LATE_SECONDS = 120
KEPT_RUNS = 50  # of one schedule, the rows of so many runs outlive their text


class Runs:
    """Its jobs raise SlackFailure only while trying again may help."""

    def __init__(
        self,
        settings: Settings,
        store: Store,
        slack: SlackReader,
        writer: SlackWriter,
        posts: ScheduleSlack,
        reconciler: Reconciler,
        permissions: Permissions,
        is_offered_in: Callable[[str], bool],
    ) -> None:
        self._settings = settings
        self._store = store
        self._slack = slack
        self._writer = writer
        self._posts = posts
        self._reconciler = reconciler
        self._permissions = permissions
        self._is_offered_in = is_offered_in

    async def start(self, job_id: int) -> None:
        if not (job := await self._store.read(inbox.find, job_id)):  # its phase or channel may have changed
            return
        schedule = await self._store.read(schedules.find, job.details["schedule"])
        now = await self._store.read(gaps.slack_time)
        lateness = now - job.details["due"]
        is_stale = lateness > self._settings.stale_seconds
        try:
            if schedule and await self._may_run(job, schedule, now, is_stale=is_stale):
                await self._begin(job, is_late=lateness > LATE_SECONDS, is_stale=is_stale)
            elif job.begun and (heading := await self._posted(job)):
                await self._writer.withdraw(job.channel, [heading])
        except SlackFailure as failure:
            if not failure.lasting:
                raise
            await self._store.write(give_up, job)

    async def tell_owner(self, job: inbox.Job) -> None:
        link = self._slack.link(job.channel, job.ts, job.root)
        await self._posts.tell(job.details["owner"], job.details["news"], job.channel, link)

    async def _may_run(self, job: inbox.Job, schedule: Schedule, now: float, *, is_stale: bool) -> bool:
        channel, owner = schedule.channel, schedule.owner
        standing = await self._posts.standing(channel, owner)
        if standing == "hidden" and not is_stale:  # the event with its new id may be on its way
            raise SlackFailure("channel_not_found")
        if standing != "present":
            await self._store.write(after_departure, owner, channel, standing, now)
            return False
        refusal = await self._permissions.refusal_to_use(owner, schedule.owner_team)
        if refusal or not (is_enabled_in(channel, self._settings) and self._is_offered_in(channel)):
            await self._store.write(_skip, job, "not allowed")
            return False
        # What it came from may have been deleted during an outage. A skipped run shows nothing of it.
        if not (await self._reconciler.usable([schedule.conversation]) or is_stale):
            raise SlackFailure("unchecked")
        return True

    async def _begin(self, job: inbox.Job, *, is_late: bool, is_stale: bool) -> None:
        heading = await self._posted(job) if job.begun or is_late else None
        if heading and (not job.begun or job.details["is_stale"]):
            # All is said: before the store was restored from a backup, or by a try that then died.
            await self._store.write(_skip, job, None)
            return
        if heading and is_stale:
            await self._writer.withdraw(job.channel, [heading])
            heading = None
        heading = heading or await self._post(job, is_late=is_late, is_stale=is_stale)
        if heading and not is_stale:
            await self._ask_under(job, heading)
        else:
            await self._store.write(_skip, job, None)

    async def _posted(self, job: inbox.Job) -> str | None:
        """A heading that Slack has and the store does not know."""
        return await self._posts.find(job.channel, _key(job), since=job.details["due"] - LATE_SECONDS)

    async def _post(self, job: inbox.Job, *, is_late: bool, is_stale: bool) -> str | None:
        """None if the schedule has ended, as it may while a rate limit is waited out."""
        while schedule := await self._store.write(_about_to_post, job, self._settings, is_stale=is_stale):
            heading = Heading(
                _key(job),
                schedule.channel,
                schedule.owner,
                job.details["due"],
                repeats=timing.in_words(schedule.cron, schedule.timezone),
                asked_in=self._slack.link(schedule.channel, schedule.ts, schedule.root),
                prompt="" if is_stale else schedule.text,
                is_late=is_late,
            )
            try:
                return await self._posts.post(heading)
            except RateLimited as limited:
                await asyncio.sleep(limited.seconds)
        return None

    async def _ask_under(self, job: inbox.Job, heading: str) -> None:
        try:
            if not await self._store.write(_ask, job, heading, self._slack.team):
                await self._writer.withdraw(job.channel, [heading])
        except Replaced:  # the replica that took over has adopted this heading, or has posted its own
            with suppress(SlackFailure):
                if await self._store.write_regardless(_is_spare, job, heading):
                    await self._writer.withdraw(job.channel, [heading])
            raise


def give_up(tx: Tx, job: inbox.Job) -> None:
    """For a run that is still in the inbox after its last try."""
    _skip(tx, job, "cannot post")


def _key(job: inbox.Job) -> str:
    return f"{job.details['schedule']}:{job.details['due']:.0f}"


def _about_to_post(tx: Tx, job: inbox.Job, settings: Settings, *, is_stale: bool) -> Schedule | None:
    fence.wait(tx)
    inbox.change(tx, job.id, phase="delivering", details=job.details | {"is_stale": is_stale})
    end_if_too_old(tx, job.details["schedule"], settings)
    return schedules.find(tx, job.details["schedule"])


def _is_spare(tx: Tx, job: inbox.Job, heading: str) -> bool:
    return not (inbox.find(tx, job.id) or ledger.find(tx, job.channel, heading, "question"))


def _finish(tx: Tx, job: inbox.Job) -> Schedule | None:
    """Takes the job out of the inbox, and with a last run its schedule. None if that has ended meanwhile."""
    schedule = schedules.find(tx, job.details["schedule"]) if inbox.remove(tx, job.id) else None
    if schedule and schedule.due is None:
        schedules.remove(tx, schedule.id)
    return schedule


def _skip(tx: Tx, job: inbox.Job, news: News | None) -> None:
    """The owner hears of it once, and not at every run."""
    if (schedule := _finish(tx, job)) and news and not schedule.is_skipping:
        schedules.change(tx, schedule.id, is_skipping=True)
        tell_owner(tx, schedule, news)


def _ask(tx: Tx, job: inbox.Job, heading: str, team: str) -> bool:
    """The question takes the heading's ts, so deleting the heading forgets the run."""
    fence.wait(tx)
    if not (schedule := _finish(tx, job)):
        return False
    schedules.change(tx, schedule.id, is_skipping=False)
    channel, owner = schedule.channel, schedule.owner
    post = Post(channel, heading, heading, owner, schedule.text)
    if gate.refused(tx, [gate.source_of(post)]):
        return False
    conversation = _conversation_for(tx, schedule, Thread(channel, heading), team)
    reads.record(tx, conversation, FIRST_TURN, [schedule.answer])
    entry = ledger.Entry(channel, heading, "question", heading, conversation, owner, float(heading))
    ledger.add(tx, entry._replace(turn=FIRST_TURN, origin="schedule"))
    replies.add(tx, PostedReply(channel, heading, heading, heading, job.id))
    details = {"asker": owner, "asker_team": schedule.owner_team, "is_run": True, "schedule": schedule.id}
    columns = waiting.columns(tx, post)
    inbox.add(tx, "question", conversation, entry.thread, heading, details, at=entry.at, **columns)
    drop_old(tx, schedule.answer, KEPT_RUNS)
    return True


def _conversation_for(tx: Tx, schedule: Schedule, thread: Thread, team: str) -> str:
    """A new one, in a DM too, unless someone has replied to the heading already."""
    known = threads.find(tx, thread)
    if known and known.conversation:
        return known.conversation
    checked = conversations.get(tx, schedule.conversation).checked
    conversation = conversations.start(tx, team, thread, checked)
    if known:
        threads.change(tx, thread, conversation=conversation)
    else:
        threads.add(tx, KnownThread(*thread, tx.now, conversation, speaker=schedule.owner))
    return conversation
