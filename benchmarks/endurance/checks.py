"""Matches what Slack shows in the end, and what the tool server counted, with what people did."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import combinations

from benchmarks.endurance import replies
from benchmarks.endurance.records import Fault, Question, Records
from playground.slack import LocalSlack, Message

Tally = Counter[tuple[str, str]]


@dataclass
class _Asked:
    """A question, or the heading of a run."""

    id: str
    message: Message
    is_owed: bool  # it was acked and not deleted. Any other may have one reply or none.
    answers: list[Message] = field(default_factory=list)
    sentence: Message | None = None

    def __str__(self) -> str:
        return f"{self.id} at {self.message.channel} {self.message.ts}"


def check(slack: LocalSlack, records: Records) -> Tally:
    """Adds to the records' faults, and returns how the questions and runs ended."""
    tally = _check_replies(slack, records) + _check_runs(slack, records)
    for id, calls in records.calls.items():
        tally["Traffic", "approved calls at the tool server"] += 1
        if calls > 1:
            records.fault(Fault.CALL_TWICE, id)
        if not _shows_approval(slack, records.questions[id]):
            records.fault(Fault.CALL_UNAPPROVED, id)
    for thread, status in slack.statuses.items():
        if status != "active" and slack.thread(*thread):
            records.fault(Fault.STILL_BUSY, f"{thread} is {status}")
    return tally


def _shows_approval(slack: LocalSlack, question: Question) -> bool:
    """It was pressed, and its card still says so."""
    is_shown = any(reply.text.startswith("Approved by") for reply in slack.replies(question.message))
    return question.is_approved and (is_shown or question.message.deleted)


def _check_replies(slack: LocalSlack, records: Records) -> Tally:
    asked, said = defaultdict(list), defaultdict(list)  # by thread, oldest first
    tally, asides = Tally(), Counter[tuple[str, ...]]()
    for question in records.questions.values():
        message = question.message
        is_owed = question.acked_at is not None and not message.deleted
        asked[message.channel, message.root].append(_Asked(question.id, message, is_owed))
    for message in slack.live_messages():
        if message.user != slack.bot_user or replies.is_settled_card(message):
            continue
        if id := replies.run_of(message.text):
            is_owed = not records.has_lost_a_source(records.questions[id])
            asked[message.channel, message.ts].append(_Asked(id, message, is_owed))
        elif (aside := _aside(slack, records, message)) and not _is_repeated(message, asides):
            tally["Other messages", aside] += 1
        elif not replies.is_schedule_news(message):
            said[message.channel, message.root].append(message)
    for thread in asked.keys() | said.keys():
        whole = replies.joined(said[thread])
        tally["Other messages", "further parts of a long answer"] += len(said[thread]) - len(whole)
        _match(asked[thread], whole, records)
        _check_order(asked[thread], records)
        for each in asked[thread]:
            if not each.is_owed:
                tally["Questions and runs", "deleted or never acknowledged, so at most one reply"] += 1
            elif each.answers:
                tally["Questions and runs", "answered"] += 1
            elif each.sentence:
                tally["Questions and runs", f"a sentence: {replies.sentence(each.sentence)}"] += 1
            else:
                records.fault(Fault.UNANSWERED, str(each))
    return tally


def _aside(slack: LocalSlack, records: Records, message: Message) -> str | None:
    """What it is, if it is no reply and has a reason to be there."""
    if replies.is_deletion_notice(message):
        authors = {each.message.user for each in records.questions.values() if each.message.deleted}
        return "deletion notices by DM" if message.channel in map(slack.dm, authors) else None
    if replies.is_remark_alone(message):
        asked = (each for each in records.questions.values() if each.kind != "plain")
        is_for_card = any((q.message.channel, q.message.ts) == (message.channel, message.root) for q in asked)
        return "remarks before an approval's card" if is_for_card else None
    return None


def _is_repeated(message: Message, seen: Counter[tuple[str, ...]]) -> bool:
    """Also counts it. A notice is sent again if a kill comes just after it, but a remark is replaced."""
    seen[key := (message.channel, message.thread_ts or "", message.text)] += 1
    return seen[key] > (2 if replies.is_deletion_notice(message) else 1)


def _match(asked: list[_Asked], said: list[Message], records: Records) -> None:
    """An answer is the model's, word for word. A sentence stands for one earlier question that has none."""
    by_id = {each.id: each for each in asked}
    for reply in said:
        each = by_id.get(replies.answered(reply))
        if each and replies.models_words(reply) in records.questions[each.id].written:
            each.answers.append(reply)
            if len(each.answers) > 1:
                records.fault(Fault.ANSWERED_TWICE, str(each))
        elif not replies.sentence(reply):
            records.fault(Fault.HALF_WRITTEN, f"{reply.channel} {reply.ts}: {reply.text[:200]!r}")
    for reply in filter(replies.sentence, said):
        waiting = [a for a in asked if a.message.ts < reply.ts and not (a.answers or a.sentence)]
        if waiting:
            max(waiting, key=lambda each: each.is_owed).sentence = reply
        else:
            records.fault(Fault.ANSWERED_TWICE, f"a spare sentence at {reply.channel} {reply.ts}")


def _check_order(asked: list[_Asked], records: Records) -> None:
    """Events can overtake each other, so this binds only a question that was acked before the next."""
    answered = [(records.questions[each.id], each.answers[0]) for each in asked if each.answers]
    for (first, its_answer), (second, next_answer) in combinations(answered, 2):
        was_known = first.acked_at is not None and first.acked_at < second.asked_at
        if was_known and not first.is_edited and its_answer.ts > next_answer.ts:
            records.fault(Fault.OUT_OF_ORDER, f"{second.id} before {first.id}")


def _check_runs(slack: LocalSlack, records: Records) -> Tally:
    """Counts every heading that Slack took, so one that was deleted again counts too."""
    runs = Counter[tuple[str, int | None]]()
    for call in slack.calls_to("chat.postMessage"):
        if not call.error and (id := replies.run_of(call.args.get("text", ""))):
            due = int(call.args["blocks"][-1]["block_id"].partition(":")[2])
            runs[id, due if records.questions[id].kind == "repeat" else None] += 1
    for run, times in runs.items():
        if times > 1:
            records.fault(Fault.RUN_TWICE, str(run))
    owed = [(question.id, due) for question, due in records.repeats_due]
    once = (each for each in records.questions.values() if each.kind == "remind" and each.is_scheduled)
    owed += [(each.id, None) for each in once if not records.has_lost_a_source(each)]
    for run in owed:
        if not runs[run]:
            records.fault(Fault.RUN_MISSED, str(run))
    return Tally(("Traffic", f"runs of {'a repeating' if due else 'a one-off'} schedule") for _, due in runs)
