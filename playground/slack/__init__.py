"""A Slack workspace on loopback, for real Bolt and slack_sdk clients to talk to."""

from playground.slack.delivery import Envelope
from playground.slack.faults import Fault, Hold
from playground.slack.records import Call, Channel, File, Message, Private, View
from playground.slack.server import LocalSlack
from playground.slack.text import elements_of, text_of

__all__ = [
    "Call",
    "Channel",
    "Envelope",
    "Fault",
    "File",
    "Hold",
    "LocalSlack",
    "Message",
    "Private",
    "View",
    "elements_of",
    "text_of",
]
