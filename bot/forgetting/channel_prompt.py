"""A channel's prompt is stored text, so replacing it is an erasure."""

from bot.channels.choices import choose
from bot.forgetting.changeset import Cause, Changeset
from bot.forgetting.record import scope_of
from storage.tables import channels, conversations
from storage.transaction import Tx


def change_prompt(tx: Tx, actor: str, channel: str, text: str | None) -> bool:
    """Returns whether that has queued the erasure of an old prompt. The answers that it shaped stay."""
    if channels.choices(tx, channel).prompt in (None, text):
        choose(tx, actor, channel, "prompt", text)
        return False
    channels.choose(tx, channel, prompt=text)
    changes = Changeset(tx)
    changes.taken.prompt, changes.taken.scope = True, [scope_of("prompt", channel)]
    changes.evict([each.id for each in conversations.running(tx) if each.channel == channel])
    changes.queue(Cause(actor, channel, "set prompt" if text else "reset prompt"))
    return True
