"""The Bolt app: who we are in Slack, and what Slack is told when a listener fails."""

import logging
from dataclasses import dataclass

from slack_bolt.async_app import AsyncApp
from slack_bolt.authorization import AuthorizeResult
from slack_bolt.error import BoltUnhandledRequestError
from slack_bolt.response import BoltResponse
from slack_sdk.web.async_client import AsyncWebClient

from bot import metrics
from bot.ports.failures import SlackFailure
from bot.settings import Settings
from handlers.slack.client import call
from storage.errors import SetupError, StorageFailure

_REMEDIES = {
    "certificate": "If a proxy inspects TLS, set SSL_CERT_FILE to a PEM file that holds its authority.",
    "proxy": "Check HTTPS_PROXY or HTTP_PROXY, and that the proxy lets Slack through.",
}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Identity:
    team: str
    team_url: str
    bot_user: str
    bot_id: str
    enterprise: str = ""  # the organization's id on Enterprise Grid


async def identify(client: AsyncWebClient) -> Identity:
    try:
        me = await call(client.auth_test())
    except SlackFailure as failure:
        if failure.lasting:
            raise SetupError(
                f"Slack refused SLACK_BOT_TOKEN ({failure.code}). Copy the Bot User OAuth Token "
                "from the app's OAuth & Permissions page."
            ) from None
        remedy = _REMEDIES.get(failure.code, "Check the network and SLACK_API_URL.")
        raise SetupError(f"Cannot reach Slack ({failure.code}). {remedy}") from None
    if not me.get("bot_id"):
        raise SetupError("SLACK_BOT_TOKEN is not a bot's token. Use the one that starts with xoxb-.")
    return Identity(me["team_id"], me["url"], me["user_id"], me["bot_id"], me.get("enterprise_id") or "")


def build_app(settings: Settings, client: AsyncWebClient, me: Identity) -> AsyncApp:
    """An app that has no listeners yet."""
    secret = settings.slack_signing_secret
    authorized = AuthorizeResult(
        enterprise_id=me.enterprise or None,
        team_id=me.team,
        bot_user_id=me.bot_user,
        bot_id=me.bot_id,
        bot_token=client.token,
    )

    async def authorize() -> AuthorizeResult:
        return authorized

    app = AsyncApp(
        name="wipeboard",
        logger=logging.Logger("slack_bolt", logging.CRITICAL + 1),  # silenced, since Bolt logs people's text
        client=client,
        authorize=authorize,
        signing_secret=secret.get_secret_value() if secret else "",
        process_before_response=True,  # ack only after the listener has committed its work
        ignoring_self_events_enabled=False,  # or Bolt would drop the deletions of our own answers
        raise_error_for_unhandled_request=True,
    )
    app.error(_on_failure)
    return app


async def _on_failure(error: Exception) -> BoltResponse:
    if isinstance(error, BoltUnhandledRequestError):
        # Without an ack Slack would retry it, and in the end switch off all of the app's events.
        log.info("ignored a kind of request that Wipeboard does not use")
        return BoltResponse(status=200)
    metrics.ERRORS.labels("listener").inc()
    if isinstance(error, StorageFailure):
        log.error("could not store an event, so Slack got no ack and will retry", extra={"code": str(error)})
    elif isinstance(error, SlackFailure):
        log.warning("could not look up what an event means, so Slack will retry", extra={"code": error.code})
    else:
        log.error("a listener failed, so Slack got no ack", exc_info=error)
    return BoltResponse(status=500)
