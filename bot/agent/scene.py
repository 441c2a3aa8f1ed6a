"""All that a prompt holds besides the conversation's own messages."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from bot.agent.opened_files import OpenedFiles
from bot.documents.content import Image
from bot.ports.reading import Channel


class Line(NamedTuple):
    """Something that was said outside the conversation's questions and answers."""

    ts: str
    author: str
    text: str  # begins with its speaker, as in "<@U1>: hello"


class OnScreen(NamedTuple):
    """What the asker in a DM has open beside it."""

    channel: str  # as in "#general"
    link: str  # to a message there, or empty


@dataclass(frozen=True)
class Background:
    """What a prompt reads unasked, oldest first. It is never copied into the checkpoint."""

    channel: Channel | None = None  # None in a DM, or if Slack does not say
    notes: Sequence[Line] = ()
    earlier_questions: Sequence[Line] = ()  # from other threads, by the person who began this one
    root: Line | None = None  # the post that began the thread, unless it is a question
    posts: Sequence[Line] = ()  # the others that are neither questions nor answers
    has_gap: bool = False  # some posts are missing
    about_asker: str = ""  # their `about me`
    on_screen: OnScreen | None = None

    @property
    def lines(self) -> list[Line]:
        return [*self.notes, *self.earlier_questions, *filter(None, [self.root]), *self.posts]


@dataclass(frozen=True)
class Scene:
    ts: str  # the question being answered
    asker: str
    now: float
    turn_number: int  # grows by one with each question
    is_dm: bool
    is_full: bool  # at its limit of messages, so each new turn pushes out the oldest
    has_trimmed_turns: bool  # memory itself no longer holds them
    command: str  # the slash command's name
    tools: Collection[str]  # the built-in ones on offer
    default_prompt: str
    channel_prompt: str
    background: Background
    erased_answers: Collection[str]
    paused_answers: Collection[str]  # their calls wait for approval
    images: Sequence[Image]
    opened_files: OpenedFiles = field(default_factory=OpenedFiles)
    is_scheduled: bool = False  # a schedule put the question
    names: Mapping[str, str] = field(default_factory=dict)  # of people and channels, by id
    timezones: Mapping[str, str] = field(default_factory=dict)  # by person
