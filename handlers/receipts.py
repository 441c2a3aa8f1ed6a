"""The private receipt that ends an erasure."""

from slack_sdk.web.async_client import AsyncWebClient

from bot.memory.eraser import Receipt
from handlers.slack.client import call


async def send_receipt(client: AsyncWebClient, receipt: Receipt) -> None:
    text = ", ".join(f"{count} {what}" for what, count in receipt.counts.items()) or "nothing"
    await call(
        client.chat_postEphemeral(
            channel=receipt.to["channel"], user=receipt.to["user"], text=f"Erased: {text}."
        )
    )
