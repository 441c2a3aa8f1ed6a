"""A channel in numbers."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from bot.channels.policy import Policy, policy_of
from bot.settings import Settings
from storage.tables import channels, usage
from storage.transaction import Tx


@dataclass(frozen=True)
class Overview:
    channel: str
    held: Counter[str]  # questions, answers, notes
    policy: Policy
    today: usage.Usage


def of_channels(tx: Tx, held: dict[str, Counter[str]], settings: Settings) -> list[Overview]:
    return [of_channel(tx, channel, counts, settings) for channel, counts in held.items()]


def in_use(tx: Tx, held: defaultdict[str, Counter[str]]) -> dict[str, Counter[str]]:
    """What each channel holds, the fullest first, including those that only have settings or usage."""
    order = sorted({*held, *channels.known(tx)}, key=lambda channel: (-held[channel].total(), channel))
    return {channel: held[channel] for channel in order}


def of_channel(tx: Tx, channel: str, held: Counter[str], settings: Settings) -> Overview:
    return Overview(channel, held, policy_of(tx, channel, settings), usage.today(tx, channel))
