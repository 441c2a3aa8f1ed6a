"""Who is an admin. Slack is asked at the moment of acting, and a failed look-up grants nothing."""

from bot.policy import is_dm
from bot.ports import Directory
from bot.settings import Settings


class Roles:
    def __init__(self, settings: Settings, directory: Directory) -> None:
        self._named = {admin.upper() for admin in settings.admins}
        self._directory = directory

    async def is_workspace_admin(self, user: str) -> bool:
        if user in self._named:
            return True
        person = await self._directory.person(user, fresh=True)
        return person is not None and person.is_admin

    async def is_admin(self, user: str, channel: str) -> bool:
        """For someone acting in the channel. Whoever acts in a DM with the bot is its one person."""
        return is_dm(channel) or await self.is_workspace_admin(user)
