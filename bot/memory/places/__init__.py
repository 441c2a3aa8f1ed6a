"""The one list of where text lives. Forget, edit, reconcile, export, trim and the counts all loop over it."""

from bot.memory.places.about_me import AboutMe
from bot.memory.places.conversations import Conversations
from bot.memory.places.notes import Notes
from bot.memory.places.place import Counts, Edit, Exported, Forgotten, Limits, Place
from bot.memory.places.schedules import Schedules
from bot.memory.places.settings import ChannelSettings
from bot.memory.places.waiting import WaitingQuestions

PLACES: tuple[Place, ...] = (
    Conversations(),
    WaitingQuestions(),
    Notes(),
    Schedules(),
    ChannelSettings(),
    AboutMe(),
)

__all__ = ["PLACES", "Counts", "Edit", "Exported", "Forgotten", "Limits", "Place"]
