"""Turns a conversation and its surroundings into a request that is valid and fits a budget.

A request is the instructions, the background, and then all that was said in the order of its time. Nothing
before the newest turn depends on its question, so that is the beginning of the next request too.
"""

import base64
from bisect import bisect
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage

from bot.agent.file_parts import attachment_part
from bot.agent.fitting import Part, PromptTurn, fit_current, fit_history, tokens_in
from bot.agent.instructions import instructions
from bot.agent.lines import clip, local_time, speaker_and_words, with_names
from bot.agent.messages import all_text, attached, thread_of, unit_of
from bot.agent.scene import Line, Scene
from bot.documents.content import Image
from bot.model.provider_data import readable_reasoning, without_reasoning

# These are sent as user messages. Sent as its own words, a small model repeats them in place of an answer.
ERASED_TURN = "[An earlier question and its answer were erased.]"
ERASED_ANSWER = "[The answer to this was erased.]"
NO_RESULT = "No result: the call was cancelled or interrupted."
NOT_DECIDED = "No result yet: the call waits for a person to approve it. Do not make it again."
NO_CALLS_LEFT = "You have no tool calls left. Now tell the person the answer."
EARLIER_LEFT_OUT = "[Earlier messages of this conversation are left out.]"
BACKGROUND = "[Background, for reference only]"
ALSO_POSTED = "[Also posted here, and not answered by you]"
ABOUT_ASKER = "[About {name}, in their own words. Follow it when you answer them, without repeating it.]"
MISSING = "[Some messages are missing here.]"
SCHEDULED = (
    "[This is a scheduled run. The next message was scheduled earlier by its sender, and is due now. "
    "Do it now, and if it is a reminder, give the reminder. Do not schedule it again or ask questions back.]"
)

OLD_REASONING_TOKENS = 500  # it cannot be cut, and more would push whole turns out
LATE_SECONDS = 60  # from then on the question's own time no longer tells the model what time it is


@dataclass(frozen=True)
class Prompt:
    messages: list[BaseMessage]
    tokens: int
    cuts_question: bool
    cuts_history: bool  # earlier messages or files that people saw are left out, whole or in part
    turns_shown: Collection[str]  # by their questions' ts; those that are cut do not count


def build(messages: Sequence[BaseMessage], scene: Scene, budget: int, *, last_step: bool) -> Prompt:
    """The question has first claim on the budget, then the background, then the history."""
    timeline = _Timeline(messages, scene)
    system = instructions(scene, budget)
    room = budget - tokens_in(system) - tokens_in(EARLIER_LEFT_OUT)
    current = fit_current(timeline.current(), room * 4 // 5)
    room -= current.tokens
    about = PromptTurn("", _about_asker(scene, room // 2))
    room -= about.tokens
    opening = PromptTurn("", _opening(scene, min(budget // 4, room // 2)))
    room -= opening.tokens
    lead_in = PromptTurn(
        "", timeline.before_current(min(budget // 3, room // 2 if timeline.earlier else room))
    )
    room -= lead_in.tokens
    history = fit_history(
        timeline.newest_first(budget // 3), room, turn_number=scene.turn_number, is_full=scene.is_full
    )[::-1]
    is_partial = scene.has_trimmed_turns or len(history) < len(timeline.earlier)

    asked = _with_opened_images(_messages(current), scene.opened_files.images)
    if scene.images:
        asked[0] = _with_images(asked[0], scene.images)
    # A model that loses its tools without being told so writes its calls as text.
    if last_step and current.parts and current.parts[-1].kind == "result":
        asked.append(HumanMessage(NO_CALLS_LEFT))
    # Where one person asks, their preferences can be cached with the rest. Elsewhere they must stand last.
    has_one_asker = all(message.name == scene.asker for message in messages if message.type == "human")
    return Prompt(
        [
            SystemMessage(system),
            *_messages(opening),
            *(_messages(about) if has_one_asker else []),
            *([HumanMessage(EARLIER_LEFT_OUT)] if is_partial else []),
            *(message for turn in (*history, lead_in) for message in _messages(turn)),
            *([] if has_one_asker else _messages(about)),
            *asked,
        ],
        tokens=budget - room + sum(turn.tokens for turn in history),
        cuts_question=_is_cut(current, "question", "file"),
        cuts_history=is_partial or any(_is_cut(turn, "question", "file", "answer") for turn in history),
        turns_shown={scene.ts, *(turn.ts for turn in history if not _is_cut(turn, "question", "answer"))},
    )


class _Timeline:
    """The conversation's turns, each after whatever else was posted or erased since the one before."""

    def __init__(self, messages: Sequence[BaseMessage], scene: Scene) -> None:
        self._scene = scene
        self._turns: dict[str, list[BaseMessage]] = {}
        for message in messages:
            self._turns.setdefault(unit_of(message).ts, []).append(message)
        # Slack's events can overtake each other, so the order of storing is not that of asking.
        self.earlier = sorted(self._turns.keys() - {scene.ts}, key=float)
        times = [float(ts) for ts in self.earlier]
        self._posts: dict[int, list[Line]] = {}  # these two go by the place of the turn that follows
        for post in scene.background.posts:
            self._posts.setdefault(bisect(times, float(post.ts)), []).append(post)
        self._erased = {bisect(times, float(ts)) for ts in scene.erased_answers if ts not in self._turns}

    def current(self) -> PromptTurn:
        return PromptTurn(self._scene.ts, self._parts(self._scene.ts, len(self.earlier)))

    def before_current(self, room: int) -> list[Part]:
        scene, parts = self._scene, self._before(len(self.earlier), room)
        is_overtaken = bool(self.earlier) and float(self.earlier[-1]) > float(scene.ts)
        if is_overtaken or scene.now - float(scene.ts) > LATE_SECONDS:
            now = local_time(scene.now, scene.timezones.get(scene.asker, ""))
            parts.append(_aside(f"[It is now {now}. Answer the next message, which was sent earlier.]"))
        return [*parts, _aside(SCHEDULED)] if scene.is_scheduled else parts

    def newest_first(self, room_for_posts: int) -> Iterator[PromptTurn]:
        for place, ts in reversed(list(enumerate(self.earlier))):
            erased = [_aside(ERASED_ANSWER)] if ts in self._scene.erased_answers else []
            yield PromptTurn(ts, [*self._before(place, room_for_posts), *self._parts(ts, place), *erased])

    def _before(self, place: int, room: int) -> list[Part]:
        parts = [_aside(ERASED_TURN)] if place in self._erased else []
        posts = self._posts.get(place, [])
        if not posts and place < len(self.earlier):
            return parts
        lines = _newest_that_fit([_stamped(post, self._scene) for post in posts], room)
        is_first = place == min(self._posts, default=len(self.earlier))
        has_gap = len(lines) < len(posts) or (is_first and self._scene.background.has_gap)
        if lines or has_gap:
            parts.append(_aside("\n".join([ALSO_POSTED, *[MISSING] * has_gap, *lines])))
        return parts

    def _parts(self, ts: str, place: int) -> list[Part]:
        """Every tool call gets its result, and no result stands alone."""
        turn, names = self._turns[ts], self._scene.names
        parts = []
        for message in (message for message in turn if message.type == "human"):
            if attached(message):
                parts.append(attachment_part(message, self._scene))
            else:
                line = Line(ts, message.name or "", f"<@{message.name}>: {message.text}")
                speaker, said = speaker_and_words(line.text, names)
                sent = _time_of(line, self._scene) + self._where(message, place)
                # As headers, since a small model takes a line with a time in it for a log, and continues it.
                text = f"From: {speaker}\nSent: {sent}\n\n{said}"
                parts.append(Part("question", text, tokens_in(text), message))
        missing = NOT_DECIDED if ts in self._scene.paused_answers else NO_RESULT
        results = {m.tool_call_id: m for m in turn if isinstance(m, ToolMessage)}
        for answer in (message for message in turn if isinstance(message, AIMessage)):
            # The running turn needs its reasoning whatever the size, so that goes on top of the budget.
            reasoning = "" if ts == self._scene.ts else readable_reasoning(answer)
            if tokens_in(reasoning) > OLD_REASONING_TOKENS:
                answer, reasoning = without_reasoning(answer), ""
            text = answer.text
            tokens = tokens_in((all_text([answer]) if answer.tool_calls else text) + reasoning)
            parts.append(Part("answer", text, tokens, answer, tokens - tokens_in(text)))
            for call in answer.tool_calls:
                result = results.get(str(call["id"])) or ToolMessage(missing, tool_call_id=call["id"])
                parts.append(Part("result", result.text, tokens_in(result.text), result))
        return parts

    def _where(self, question: BaseMessage, place: int) -> str:
        """In a DM, a reply may go back to an earlier message, and "this" then means that one."""
        root = thread_of(question)
        before = self._turns[self.earlier[place - 1]][0] if place else None
        if root == unit_of(question).ts or before is None or thread_of(before) == root:
            return ""
        began = next((m for m in self._turns.get(root, ()) if m.type == "human"), None)
        words = " ".join(with_names(began.text, self._scene.names).split()) if began else ""
        return f', in the thread of "{clip(words, 60)}"' if words else ", in the thread of an earlier message"


def _opening(scene: Scene, room: int) -> list[Part]:
    """What seldom changes. Anyone can write it, so it stays out of the system message."""
    background, sections = scene.background, []
    if background.channel and background.channel.topic:
        sections.append(f"The channel's topic: {with_names(background.channel.topic, scene.names)}")
    if screen := background.on_screen:
        at = f", at {screen.link}" if screen.link else ""
        sections.append(
            f"{scene.names.get(scene.asker, scene.asker)} has {screen.channel} open beside this DM{at}. "
            'In their newest message, and for your tools, "this channel" means that one.'
        )
    if background.root:
        root = _aside(_stamped(background.root, scene)).within(room // 2)
        sections.append(f"This thread began with:\n{root.text}")
    room -= sum(map(tokens_in, sections))
    lists = {
        "Notes that people asked you to keep here:": background.notes,
        "Asked in other threads just before this one, and answered there:": background.earlier_questions,
    }
    for title, lines in lists.items():
        if fitting := _newest_that_fit([_stamped(line, scene) for line in lines], room):
            sections.append("\n".join([title, *[MISSING] * (len(fitting) < len(lines)), *fitting]))
            room -= tokens_in(sections[-1])
    return [_aside("\n\n".join([BACKGROUND, *sections]))] if sections else []


def _about_asker(scene: Scene, room: int) -> list[Part]:
    if not (text := scene.background.about_asker):
        return []
    heading = ABOUT_ASKER.format(name=scene.names.get(scene.asker, scene.asker))
    return [_aside(f"{heading}\n{with_names(text, scene.names)}").within(room)]


def _stamped(line: Line, scene: Scene) -> str:
    speaker, text = speaker_and_words(line.text, scene.names)
    return f"{speaker} ({_time_of(line, scene)}): {text}"


def _time_of(line: Line, scene: Scene) -> str:
    """In its author's zone: the asker's would change every line whenever someone else asks."""
    return local_time(float(line.ts), scene.timezones.get(line.author, ""))


def _newest_that_fit(lines: Sequence[str], room: int) -> Sequence[str]:
    first = len(lines)
    while first and (room := room - tokens_in(lines[first - 1])) >= 0:
        first -= 1
    return lines[first:]


def _aside(text: str) -> Part:
    return Part("background", text, tokens_in(text))


def _is_cut(turn: PromptTurn, *kinds: str) -> bool:
    return any(part.is_cut and part.kind in kinds for part in turn.parts)


def _messages(turn: PromptTurn) -> list[BaseMessage]:
    """A question and its files make one message."""
    asked = [part for part in turn.parts if part.kind in ("question", "file")]
    rendered: list[BaseMessage] = []
    for part in turn.parts:
        if part.message is None:
            rendered.append(HumanMessage(part.text))
        elif part.kind in ("answer", "result"):
            rendered.append(_shortened(part.message, part.text) if part.is_cut else part.message)
        elif part is asked[0]:
            rendered.append(HumanMessage("\n\n".join(each.text for each in asked)))
    return rendered


def _shortened(message: BaseMessage, text: str) -> BaseMessage:
    return without_reasoning(message).model_copy(update={"content": text})  # which holds the whole text too


def _with_opened_images(
    turn: Sequence[BaseMessage], images: Mapping[str, tuple[str, Image]]
) -> list[BaseMessage]:
    """Few providers take an image in a tool's result, so it follows the step's results as the user's."""
    shown: list[BaseMessage] = []
    for _, run in groupby(turn, lambda message: message.type):
        shown += (alike := list(run))
        opened = (images.get(m.tool_call_id) for m in alike if isinstance(m, ToolMessage))
        shown += [_with_images(HumanMessage(caption), [image]) for caption, image in filter(None, opened)]
    return shown


def _with_images(question: BaseMessage, images: Sequence[Image]) -> BaseMessage:
    content: list[Any] = [{"type": "text", "text": str(question.text)}]
    for image in images:
        url = f"data:{image.mimetype};base64,{base64.b64encode(image.data).decode()}"
        content.append({"type": "image_url", "image_url": {"url": url}})
    return question.model_copy(update={"content": content})
