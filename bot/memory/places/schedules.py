"""Schedules' prompts. A run's copy of one is a question like any other, and lies where those do."""

from collections import Counter
from collections.abc import Collection

from bot.memory import checkpoint, waiting
from bot.memory.places.place import Counts, Edit, Exported, Forgotten, Limits, Place, Trimmed, iso_time
from bot.ports.reading import Post
from bot.ports.schedules import News
from storage.outcomes import Outcome
from storage.sources import Source, Thread
from storage.tables import approvals, conversations, inbox, ledger, runs, schedules
from storage.tables.bans import Ban
from storage.tables.schedules import Schedule
from storage.transaction import Tx


class Schedules(Place):
    columns = ("schedules.text",)

    def forget(self, tx: Tx, forgotten: Forgotten) -> Counts:
        """Those that the bans name. `Changeset` ends those whose answers came from something named."""
        named = {each for ban in forgotten.bans for each in schedules.under(tx, ban)}
        ended = [each for each in named if each.at <= forgotten.until]
        why: News = "bot left" if forgotten.lost_channel else "forgotten"
        return end(tx, ended, why, asked_by=forgotten.asked_by)

    def wordings(self, tx: Tx, post: Post) -> list[str]:
        return []  # the model words a prompt

    def edit(self, tx: Tx, edit: Edit) -> Counts:
        """It was approved for the old words, so any change to them ends it."""
        made = schedules.made_by(tx, [(edit.post.channel, edit.post.ts)])
        ended = [each for each in made if edit.outdates(each.text)]
        if ended:
            _allow_new_card(tx, ended[0])
        return end(tx, ended, "edited")

    def sources(self, tx: Tx, thread: Thread) -> set[Source]:
        return set()  # the ledger keeps naming its message, and all that its answer read

    def export(self, tx: Tx, whose: Ban) -> list[Exported]:
        return [
            Exported(
                "schedules",
                each.channel,
                each.conversation,
                {
                    "channel": each.channel,
                    "ts": each.ts,
                    "time": iso_time(each.at),
                    "owner": each.owner,
                    "cron": each.cron or None,
                    "timezone": each.timezone,
                    "next_run": each.due and iso_time(each.due),
                    "text": each.text,
                },
            )
            for each in schedules.under(tx, whose)
        ]

    def trim(self, tx: Tx, channel: str, limits: Limits) -> Trimmed:
        """Schedules outlive the limit on messages, and not that on age."""
        held = schedules.of(tx, channel=channel)
        old = [each for each in held if each.at < limits.oldest]
        end(tx, old, "aged")
        return Trimmed(Counter(schedules=len(old)), min((s.at for s in held if s not in old), default=None))

    def count(self, tx: Tx, channel: str | None, author: str | None) -> Counts:
        found = schedules.count(tx, channel=channel, owner=author)
        return Counts({(place, "schedules"): amount for place, amount in found.items()})


def end(tx: Tx, ended: Collection[Schedule], why: News | None, *, asked_by: str | None = None) -> Counts:
    """Each owner is told why, unless they asked for it. Runs lose the prompt, and one under way stops."""
    removed = [each for each in ended if schedules.remove(tx, each.id)]
    asked = runs.made_by(tx, [each.answer for each in removed])
    copies = [run for run in asked if run.state == "stored"]
    for run in (run for run in asked if run.state == "waiting"):
        for job in waiting.jobs_for(tx, run):
            if job.details.get("schedule") in {each.id for each in removed}:  # an answer can make several
                inbox.change(tx, job.id, text=None, outcome=Outcome.WITHDRAWN)
                copies.append(run)
    conversations.evict(tx, [run.conversation for run in copies])
    ledger.change(tx, copies, state="trimmed")
    for each in removed:
        if why and each.owner != asked_by:
            tell_owner(tx, each, why)
    return Counts((each.channel, "schedules") for each in removed)


def tell_owner(tx: Tx, schedule: Schedule, news: News) -> None:
    details = {"owner": schedule.owner, "news": news}
    inbox.add(tx, "schedule news", f"schedule news:{schedule.owner}", schedule.thread, schedule.ts, details)


def _allow_new_card(tx: Tx, schedule: Schedule) -> None:
    """The answer to the new words may schedule again, unless something else was approved with the old."""
    answer = ledger.find(tx, schedule.channel, schedule.ts, "answer")
    held = checkpoint.load(tx, [answer] if answer else [], erasing=True).values()
    if len({name for unit in held for m in unit for name in m.response_metadata.get("on_card", ())}) == 1:
        for approval in approvals.for_question(tx, schedule.conversation, schedule.ts):
            if approval.state == "ran":
                approvals.change(tx, approval.id, state="done")
