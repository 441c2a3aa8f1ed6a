"""Every subcommand, with the permission that it needs and its line in `help`."""

from dataclasses import dataclass

from bot.permissions import Action


@dataclass(frozen=True)
class Command:
    name: str
    action: Action  # the person must be allowed this
    purpose: str
    arguments: str = ""  # as `help` shows them; empty if it takes none


# The first match wins, so `forget me` stands before `forget`.
COMMANDS = (
    Command("help", "see_help", "This list", "[anything]"),
    Command("new", "start_afresh", "In a DM with me: start a new conversation"),
    Command("status", "read_memory", "What I hold here, my limits, and where text is sent"),
    Command("history", "read_memory", "Read what I remember of this channel", "[filters]"),
    Command("notes", "read_memory", "See and remove what I was asked to remember here"),
    Command("about me", "describe_self", "Your preferences, for all your questions in any channel", "[TEXT]"),
    Command("schedules", "see_own_schedules", "See and remove reminders and recurring tasks"),
    Command("export me", "export_own", "Get what I hold of yours as a file"),
    Command("forget me", "forget_own", "Erase what I hold of yours, in every channel"),
    Command("forget all", "forget_any", "Erase this channel's memory"),
    Command("forget", "forget_any", "Erase the messages that match", "FILTERS"),
    Command("keep", "change_settings", "Keep only the newest N messages", "N"),
    Command("age", "change_settings", "Keep nothing older than this", "DAYS|off"),
    Command("trim", "change_settings", "Apply those two limits now"),
    Command("set prompt", "change_settings", "Give me standing instructions", "TEXT"),
    Command("set model", "change_settings", "Choose the model", "NAME"),
    Command("set answer", "change_settings", "Choose when I answer", "auto|mentions|top|all"),
    Command("set budget", "set_budget", "Limit a day's use (workspace admins only)", "$5|TOKENS|off"),
    Command("usage all", "read_all_usage", "The cost of every channel (workspace admins only)"),
    Command("usage", "read_records", "Cost, tokens and feedback here"),
    Command("audit", "read_records", "Who erased or changed something, and when"),
)
