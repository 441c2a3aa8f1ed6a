"""Who may ask, read, forget, change settings and approve.

Slack is asked at the moment of acting. A failed look-up grants nothing: it raises SlackFailure, or gives
the refusal "unknown". A `refusal_to_…` method returns None if the person may, and otherwise a code that
the caller puts into words.
"""

from typing import Literal

from bot.channels.policy import is_dm
from bot.ports.failures import SlackFailure
from bot.ports.reading import SlackReader, is_person
from bot.settings import Settings
from storage.sources import Thread
from storage.store import Store
from storage.tables import approvals, ledger, notes, replies
from storage.tables.schedules import Schedule
from storage.transaction import Tx

Action = Literal[
    "see_help",
    "start_afresh",
    "describe_self",
    "export_own",
    "forget_own",
    "see_own_schedules",
    "read_memory",
    "read_records",  # usage and the audit log
    "forget_any",
    "change_settings",  # trimming to the limits too
    "set_budget",
    "read_all_usage",
]
UseRefusal = Literal["guest", "outsider", "unknown"]
ActionRefusal = UseRefusal | Literal["not_member", "not_admin", "not_workspace_admin"]

# Even people whom the operator has shut out keep these.
_FOR_ANYONE: frozenset[Action] = frozenset(
    {"see_help", "start_afresh", "describe_self", "export_own", "forget_own", "see_own_schedules"}
)
_FOR_MEMBERS: frozenset[Action] = frozenset({"read_memory"})


def needs_admin(action: Action) -> bool:
    return action not in _FOR_ANYONE | _FOR_MEMBERS


def is_enabled_in(channel: str, settings: Settings) -> bool:
    """Whether the operator lets the bot answer there."""
    if is_dm(channel):
        return settings.allow_dms
    return not settings.channels or channel in map(str.upper, settings.channels)


class Permissions:
    def __init__(self, settings: Settings, slack: SlackReader, store: Store) -> None:
        self._named_admins = {admin.upper() for admin in settings.admins}
        self._allow_guests = settings.allow_guests
        self._allow_outsiders = settings.allow_outsiders
        self._slack = slack
        self._store = store

    async def refusal_to_use(self, user: str, team: str = "") -> UseRefusal | None:
        """The one rule for both asking and reading.

        `team` is the person's workspace according to the event. It is used only if the look-up fails.
        """
        if not is_person(user):  # only an app that the operator has listed gets this far
            return None
        if user in self._named_admins or (self._allow_guests and self._allow_outsiders):
            return None
        person = await self._slack.person(user)
        if person is None and not team:
            return "unknown"
        if person.is_outsider if person else team not in (self._slack.team, self._slack.enterprise):
            if self._allow_outsiders:
                return None
            # On Enterprise Grid the other team may be a sister workspace.
            return "unknown" if person is None and self._slack.enterprise else "outsider"
        if self._allow_guests:
            return None
        if person is None:
            return "unknown"
        return "guest" if person.is_guest else None

    async def refusal_to(self, action: Action, user: str, channel: str) -> ActionRefusal | None:
        if needs_admin(action) and not await self._is_admin(user, channel):
            return "not_admin"
        if action in ("set_budget", "read_all_usage") and not await self._is_workspace_admin(user):
            return "not_workspace_admin"  # or people could lift the budget of their own DM
        if action in ("read_memory", "read_records"):
            if refusal := await self.refusal_to_use(user):
                return refusal
            if not await self._slack.is_member(channel, user):
                return "not_member"
        return None

    async def may_see_every_channel(self, user: str) -> bool:
        """Whether they may see the counts and limits of all channels. That includes no text."""
        return await self._is_workspace_admin(user)

    async def may_forget_message(self, user: str, channel: str, ts: str, author: str) -> bool:
        """Its author may, and so may the person whom it answers, and an admin."""
        if user == author or user == await self._store.read(_asker_of, channel, ts):
            return True
        return await self._is_admin(user, channel)

    async def may_ask_again_for_app(self, user: str, team: str, channel: str, reply: str) -> bool:
        """An app cannot press Retry or Regenerate, so anyone who may use the bot can do it instead."""
        author = await self._store.read(_asker_of, channel, reply)
        if author is None or author == user:
            return False
        if is_person(author) and not ((member := await self._slack.person(author)) and member.is_bot):
            return False
        return await self.refusal_to_use(user, team) is None

    async def refusal_to_forget_thread(
        self, user: str, channel: str, root: str
    ) -> Literal["unreadable", "shared"] | None:
        """An admin may, and so may the only person who wrote in it."""
        if await self._is_admin(user, channel):
            return None
        try:
            listing = await self._slack.thread(channel, root)
        except SlackFailure as failure:
            if failure.lasting:
                return "unreadable"
            raise
        people = {post.author for post in listing.posts if not post.from_bot}
        people |= await self._store.read(_askers_in, Thread(channel, root))
        return None if listing.complete and people == {user} else "shared"

    async def refusal_to_remove_note(
        self, user: str, channel: str, note_id: int
    ) -> Literal["gone", "not_author"] | None:
        """Its author may, and so may an admin."""
        author = await self._store.read(_author_of_note, channel, note_id)
        if author is None:
            return "gone"
        return None if user == author or await self._is_admin(user, channel) else "not_author"

    async def may_remove_schedule(self, user: str, channel: str, schedule: Schedule) -> bool:
        """Its owner may, and so may an admin. `channel` is where the button was pressed."""
        # People are admins of their own DM, so another's schedule can be removed only where it posts.
        return user == schedule.owner or (schedule.channel == channel and await self._is_admin(user, channel))

    async def refusal_to_decide(
        self, user: str, channel: str, approval: approvals.Approval, *, uses_askers_rights: bool
    ) -> Literal["elsewhere", "not_asker", "askers_rights"] | None:
        """The asker may approve or deny. So may an admin, unless that runs a call with the asker's rights."""
        # People are admins of their own DM, so a card that was forwarded there must not count.
        if approval.channel != channel:
            return "elsewhere"
        if user == approval.asker:
            return None
        if not await self._is_admin(user, channel):
            return "not_asker"
        return "askers_rights" if uses_askers_rights else None

    async def _is_admin(self, user: str, channel: str) -> bool:
        # Commands and shortcuts also work in a DM between two people, and neither is its admin. Slack
        # does not list such a DM's members to us, so only a DM with the bot passes this check.
        if is_dm(channel) and await self._slack.is_member(channel, user):
            return True
        return await self._is_workspace_admin(user)

    async def _is_workspace_admin(self, user: str) -> bool:
        if user in self._named_admins:
            return True
        person = await self._slack.person(user, fresh=True)
        if person is None:
            raise SlackFailure("role_unknown")
        return person.is_admin


def _asker_of(tx: Tx, channel: str, ts: str) -> str | None:
    """If the message is one of the bot's replies, the author of the question that it answers."""
    reply = replies.find(tx, channel, ts)
    question = ledger.find(tx, channel, reply.question, "question") if reply else None
    return question.author if question else None


def _askers_in(tx: Tx, thread: Thread) -> set[str]:
    return {entry.author for entry in ledger.in_thread(tx, thread) if entry.state != "erased"}


def _author_of_note(tx: Tx, channel: str, note_id: int) -> str | None:
    return next((note.author for note in notes.in_channel(tx, channel) if note.id == note_id), None)
