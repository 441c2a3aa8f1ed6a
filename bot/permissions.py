"""Who is an admin. Slack is asked at the moment of acting, and a failed look-up grants nothing."""

from bot.ports import SlackFailure, SlackReader
from bot.settings import Settings
from storage.tables import ledger, replies
from storage.tables.conversations import Thread
from storage.transaction import Tx


class Roles:
    def __init__(self, settings: Settings, directory: SlackReader) -> None:
        self._named = {admin.upper() for admin in settings.admins}
        self._settings = settings
        self._directory = directory

    async def is_workspace_admin(self, user: str) -> bool:
        """Raises SlackFailure if Slack does not say."""
        if user in self._named:
            return True
        person = await self._directory.person(user, fresh=True)
        if person is None:
            raise SlackFailure("role_unknown")
        return person.is_admin

    async def is_admitted(self, user: str) -> bool:
        """Whether the operator lets this person use the bot. Anyone may forget and export their own."""
        settings = self._settings
        if user in self._named or (settings.allow_guests and settings.allow_outsiders):
            return True
        person = await self._directory.person(user)
        if person is None:
            raise SlackFailure("role_unknown")
        if person.is_outsider:
            return settings.allow_outsiders
        return settings.allow_guests or not person.is_guest


def asker_of(tx: Tx, channel: str, ts: str) -> str | None:
    """Whose question one of the bot's replies answers."""
    reply = replies.find(tx, channel, ts)
    question = ledger.find(tx, channel, reply.question, "question") if reply else None
    return question.author if question else None


def askers_in(tx: Tx, thread: Thread) -> set[str]:
    return {entry.author for entry in ledger.in_thread(tx, thread) if entry.state != "erased"}
