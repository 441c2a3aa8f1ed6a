"""`schedules`, and its Remove buttons."""

from dataclasses import dataclass, replace

from slack_bolt.async_app import AsyncApp

from bot.channels.policy import is_dm
from bot.memory.history import paged
from bot.memory.reader import Reader
from bot.permissions import Permissions
from bot.ports.reading import SlackReader
from bot.schedules import ending, timing
from bot.schedules.making import MOST_FOR_A_PERSON, MOST_IN_A_CHANNEL
from handlers.listeners.commands.paging import PAGE_SIZE, page_buttons, show_page
from handlers.listeners.interaction import Interaction, Interactions, Refusal
from handlers.listeners.wording import counted
from handlers.slack import blocks
from handlers.slack.blocks import Block
from storage.store import Store
from storage.tables import schedules
from storage.tables.schedules import Schedule

NONE = "There are no schedules here, and you have none elsewhere. Ask me to “remind me tomorrow at 9 to …”."
LIMITS = (
    f"A person can have {MOST_FOR_A_PERSON} and a channel {MOST_IN_A_CHANNEL}. "
    f"Runs are at least {timing.SHORTEST_MINUTES} minutes apart."
)


@dataclass(frozen=True)
class ScheduleCommands:
    store: Store
    reader: Reader
    slack: SlackReader
    permissions: Permissions

    def register(self, app: AsyncApp, interactions: Interactions) -> None:
        interactions.on_press(app, "remove_schedule", self._remove)

    async def show(self, interaction: Interaction, _: str, *, opening: str = "") -> None:
        user, channel = interaction.user, interaction.channel
        may_read = await self.permissions.refusal_to("read_memory", user, channel) is None
        listed = await self.reader.schedules(user, channel, with_others=may_read)
        if not listed:
            await show_page(interaction, opening + (NONE if may_read else "You have no schedules."))
            return
        number, first, on_page = paged(listed, interaction.page or 0, PAGE_SIZE)
        whose = "(all in this channel, and yours elsewhere)" if may_read else "of yours"
        await show_page(
            interaction,
            f"{opening}*{counted(len(listed), 'schedule')}* {whose}",
            *(block for schedule in on_page for block in self._row(schedule, channel)),
            blocks.context(LIMITS),
            *page_buttons("schedules", number, has_older=first > 0),
        )

    def _row(self, schedule: Schedule, channel: str) -> list[Block]:
        facts = [
            f"<@{schedule.owner}>",
            blocks.escape(timing.in_words(schedule.cron, schedule.timezone)) or "Once",
            f"Next: {blocks.when(schedule.due)}" if schedule.due else "Due now",
            *(["*Its last run was skipped*"] if schedule.is_skipping else []),
            blocks.link(self.slack.link(schedule.channel, schedule.ts, schedule.root), "Open"),
        ]
        remove = blocks.button("Remove", "remove_schedule", schedule.id)
        if schedule.text:
            row = blocks.plain(schedule.text, remove)
        elif schedule.channel == channel:
            row = blocks.section("_Slack did not let me check its prompt for deletions just now._", remove)
        else:
            place = "your DM with me" if is_dm(schedule.channel) else f"<#{schedule.channel}>"
            row = blocks.section(f"_In {place}, where this command shows its prompt._", remove)
        return [row, blocks.context(" · ".join(facts))]

    async def _remove(self, interaction: Interaction, schedule_id: str) -> None:
        user, channel = interaction.user, interaction.channel
        schedule = await self.store.read(schedules.find, schedule_id)
        if schedule is None:
            raise Refusal("That schedule is already gone.")
        if not await self.permissions.may_remove_schedule(user, channel, schedule):
            raise Refusal("Only a schedule's owner or a workspace admin can remove it.")
        await self.store.write(ending.remove, schedule.id, user)
        await self.show(replace(interaction, page=0), "", opening="Removed. ")
