"""Random histories against the reference model, with every promise checked after every step.

The markers in the files must be exactly those that the reference holds, so erasing too much fails too.
"""

import asyncio
import itertools
import tempfile
from collections import Counter
from contextlib import AsyncExitStack, ExitStack
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from playground.model import Call, Say
from storage.tables import conversations, gaps
from tests.acting import confirmed, forget_by_shortcut
from tests.forgetting.leaks import disguised, stored_among, tokens_in
from tests.forgetting.reference import Memory, Thing, forms
from tests.world import ADA, BEN, CY, GENERAL, RANDOM, marker, open_world

PICK = st.integers(0, 50)  # counts back from the newest, so that it suits any history
PEOPLE = st.sampled_from([BEN, CY])
CHANNELS = st.sampled_from([GENERAL, GENERAL, RANDOM])
TOOLS = st.sampled_from([None, None, "recall", "remember", "summarize thread", "summarize channel"])
QUESTION = {"user": PEOPLE, "channel": CHANNELS, "thread": st.none() | PICK, "quotes": st.booleans()}

ARGUMENTS = {}  # each step's strategies, by name
WEIGHTED = ["trim"]  # Hypothesis begins with a history of this one alone

taken = Counter()


def step(weight=1, **strategies):
    """Not a rule of its own: Hypothesis would switch most rules off in each of the few runs made here.

    A step returns False if the history has nothing for it to act on.
    """

    def register(action):
        ARGUMENTS[action.__name__] = st.fixed_dictionaries(strategies)
        WEIGHTED.extend([action.__name__] * weight)
        return action

    return register


STEPS = st.deferred(lambda: st.sampled_from(WEIGHTED).flatmap(lambda n: st.tuples(st.just(n), ARGUMENTS[n])))


def pick(things, place):
    return things[-1 - place % len(things)] if things else None


class Workspace(RuleBasedStateMachine):
    def __init__(self, server, transport):
        super().__init__()
        self.resources, self.running = ExitStack(), AsyncExitStack()
        self.loop = self.resources.enter_context(asyncio.Runner())
        folder = Path(self.resources.enter_context(tempfile.TemporaryDirectory()))
        database = server and self.resources.enter_context(server.database())
        self.world = self.loop.run(self.running.enter_async_context(open_world(folder, database, transport)))
        self.slack, self.world.model.script = self.world.slack, self.respond
        # Slack dates an edit to the second, and no person edits one message twice within one.
        self.slack.mark_edited = lambda m: setattr(m, "edited", {"user": m.user, "ts": self.slack.new_ts()})
        self.tokens, self.faults = set(), []
        self.question = self.tool = self.quotes = self.hold = self.answer = self.known_in = None

    def teardown(self):
        with self.resources:
            self.loop.run(self.running.aclose())

    @rule(step=STEPS)
    def take(self, step):
        name, arguments = step
        if self.loop.run(getattr(self, name)(**arguments)) is not False:
            taken[name] += 1
        self.loop.run(self.world.idle())

    # The model

    def respond(self, request):
        memory, question, seen = self.memory, self.question, tokens_in(request.text)
        if question is None:
            self.faults.append("a request that nobody asked for")
            return "?"
        if back := seen & memory.dead:
            self.faults.append(f"forgotten text in a request: {back}")
        if foreign := seen - self.known_in[question.channel]:
            self.faults.append(f"text from another channel in a request: {foreign}")
        memory.note_request(question, seen)
        if self.tool and request.tools and not request.tool_results:
            name, *scope = self.tool.split()
            arguments = {"recall": {"query": "about"}, "remember": {"quote": question.marker}}
            return Call(name, arguments.get(name) or {"scope": scope[0]})
        legible = [t.marker.upper() for t in memory.of("question", "post", "file") if t.marker in seen]
        words = {*map(disguised, seen), *(legible[:1] + legible[-1:] if self.quotes else ())}
        if not request.tools:
            return " ".join(sorted(words))
        own = self.new_marker(question.channel)
        traffic = tokens_in(" ".join(request.tool_results))
        self.answer = Thing(
            "answer",
            question.thread,
            question.author,
            [own],
            turn=question.turn,
            text={own} | words | traffic,
        )
        hold, self.hold = self.hold, None
        return Say(" ".join([own, "about", *sorted(words)]), hold=hold, hold_after=2)

    def new_marker(self, channel):
        token = marker()[:-1] + "a"  # so that neither half reads the same in capitals
        self.tokens |= forms(token)
        self.known_in[channel] |= forms(token)
        return token

    # Talking

    @initialize(keep=st.sampled_from([4, 2, 7, 1, 40]), channel=CHANNELS)
    def start(self, keep, channel):
        self.memory, self.known_in = Memory(keep), {GENERAL: set(), RANDOM: set()}
        self.loop.run(self.world.start(keep=keep, trim_seconds=3600))
        self.loop.run(self.chat(CY, channel, None))
        self.loop.run(self.converse(BEN, channel, 0, quotes=True))

    def place(self, channel, thread):
        standing = [t.message for t in self.memory.of("question", "post") if not t.message.deleted]
        parent = None if thread is None else pick(standing, thread)
        return (parent.channel, parent.root) if parent else (channel, None)

    async def post(self, kind, user, channel, thread, **more):
        channel, root = self.place(channel, thread)
        ts, token = self.slack.new_ts(), self.new_marker(channel)
        thing = Thing(kind, (channel, root or ts), user, [token])
        self.memory.things.append(thing)
        thing.message = await self.slack.post(
            user, channel, self.text_of(thing), root, ts=ts, deliver=False, **more
        )
        return thing

    def text_of(self, thing):
        return f"<@{self.slack.bot_user if thing.kind == 'question' else ADA}> about {thing.marker}"

    async def deliver(self):
        for envelope in list(self.slack.held):
            await self.slack.deliver(envelope)

    async def chat(self, user, channel, thread):
        await self.post("post", user, channel, thread)
        await self.deliver()

    async def begin(self, question, quotes, tool=None):
        earlier = self.memory.of("question", thread=question.thread)
        question.turn, question.stored = len(earlier), True
        self.question, self.tool, self.quotes = question, tool, quotes
        self.replies_before = self.slack.replies(question.message)
        await self.deliver()

    async def finish(self):
        await self.world.idle()
        question, answer, self.question = self.question, self.answer, None
        replies = [r for r in self.slack.replies(question.message) if r not in self.replies_before]
        if question.forgotten:
            assert replies == []
            return
        assert [(reply.text.split()[0], reply.streaming) for reply in replies] == [(answer.marker, False)]
        answer.message, answer.stored = replies[0], True
        if self.tool == "remember":
            self.memory.notes[question] = question.marker
        self.memory.add_answer(answer)

    async def converse(self, user, channel, thread, quotes, tool=None):
        await self.begin(await self.post("question", user, channel, thread), quotes, tool)
        await self.finish()

    @step(3, **QUESTION)
    async def ask(self, **question):
        await self.converse(**question)

    @step(4, **QUESTION, tool=TOOLS.filter(bool))
    async def ask_with_a_tool(self, **question):
        await self.converse(**question)

    @step(2, **QUESTION)
    async def ask_with_a_file(self, user, channel, thread, quotes):
        token = self.new_marker(self.place(channel, thread)[0])
        upload = await self.slack.upload(f"{token}.txt", token.encode())  # a summary reads only the name
        question = await self.post("question", user, channel, thread, files=[upload])
        file = Thing("file", question.thread, user, [token], upload)
        self.memory.things.append(file)
        question.enclosures[file] = {token}
        await self.begin(question, quotes)
        await self.finish()

    @step(2, **QUESTION, which=PICK)
    async def forward(self, user, channel, thread, quotes, which):
        if not (original := pick(self.in_slack("question", "answer", "post"), which)):
            return False
        copy = self.slack.copy_of(original.message)
        question = await self.post("question", user, channel, thread, attachments=[copy])
        if not original.forgotten:
            text = question.enclosures[original] = tokens_in(copy["text"])
            self.known_in[question.channel] |= {form for token in text for form in forms(token)}
            self.memory.dead -= text  # an edit cannot search a trimmed answer, whose reply still quotes
        await self.begin(question, quotes)
        return await self.finish()

    @step(2, user=PEOPLE, channel=CHANNELS, thread=st.none() | PICK)
    async def chatter(self, user, channel, thread):
        await self.chat(user, channel, thread)

    # Forgetting

    def in_slack(self, *kinds):
        return [thing for thing in self.memory.of(*kinds) if not thing.message.deleted]

    async def remove(self, thing, **sending):
        self.memory.forget([thing])
        if thing.kind == "file":
            await self.slack.delete_file(thing.message, **sending)
        else:
            await self.slack.delete(thing.message, **sending)

    async def reword(self, thing, **sending):
        self.memory.edit(thing, self.new_marker(thing.channel))
        await self.slack.edit(thing.message, self.text_of(thing), **sending)

    def editable(self):
        return [thing for thing in self.in_slack("question", "post") if not thing.forgotten]

    @step(2, which=PICK)
    async def delete(self, which):
        thing = pick(self.in_slack("question", "answer", "post"), which)
        return bool(thing) and await self.remove(thing)

    @step(which=PICK)
    async def delete_a_file(self, which):
        file = pick(self.memory.of("file", forgotten=False), which)
        return bool(file) and await self.remove(file)

    @step(2, which=PICK)
    async def edit(self, which):
        thing = pick(self.editable(), which)
        return bool(thing) and await self.reword(thing)

    @step(which=PICK, withdraw=st.booleans())
    async def shortcut(self, which, withdraw):
        if not (thing := pick(self.in_slack("question", "answer", "post"), which)):
            return False
        self.memory.forget([thing])
        await forget_by_shortcut(self.world, thing.message, ADA, withdraw=withdraw)
        return self.check_files()  # at the receipt, not merely once all is quiet

    @step(which=PICK)
    async def narrow_shortcut(self, which):
        plain = [thing for thing in self.editable() if not (thing.message.files or thing.message.attachments)]
        if not (thing := pick(plain, which)):
            return False
        self.memory.forget_narrowly(thing)
        return await forget_by_shortcut(self.world, thing.message, ADA, rule="narrow")

    @step(which=PICK, scope=st.sampled_from(["thread", "me", "all"]))
    async def forget_in_bulk(self, which, scope):
        if not (chosen := pick(self.in_slack("question"), which)):
            return False
        name = {"thread": "thread", "me": "author", "all": "channel"}[scope]
        self.memory.forget(self.memory.of("question", "post", **{name: getattr(chosen, name)}))
        if scope == "thread":
            return await forget_by_shortcut(self.world, chosen.message, ADA, shortcut="forget_thread")
        return await confirmed(
            self.world, f"forget {scope}", chosen.author if scope == "me" else ADA, chosen.channel
        )

    @step(channel=CHANNELS)
    async def forget_tool_traffic(self, channel):
        self.memory.strip_tools(channel, lambda answer: tokens_in(answer.message.text))
        await confirmed(self.world, "forget type:tool", ADA, channel)

    @step()
    async def trim(self):
        self.memory.trim_channels()
        await self.world.trim()

    # Races

    @step(2, **QUESTION, tool=TOOLS.filter(lambda tool: tool != "remember"), which=PICK, edit=st.booleans())
    async def interrupt_an_answer(self, user, channel, thread, quotes, tool, which, edit):
        release = self.hold = asyncio.Event()
        await self.begin(await self.post("question", user, channel, thread), quotes, tool)
        await self.world.model.until(lambda: self.hold is None or self.faults)
        await self.slack.until(
            lambda: any(r.text and r.streaming for r in self.slack.replies(self.question.message))
        )
        await (self.reword if edit else self.remove)(pick(self.editable(), which))
        release.set()
        await self.finish()

    @step(**QUESTION, overtaken_by=st.sampled_from(["deletion", "edit", "two edits"]))
    async def reorder(self, user, channel, thread, quotes, overtaken_by):
        question = await self.post("question", user, channel, thread)
        if overtaken_by == "deletion":
            await self.remove(question)
            return await self.deliver()
        if overtaken_by == "two edits":
            await self.reword(question, deliver=False)
        await self.reword(question)
        await self.begin(question, quotes)
        return await self.finish()

    @step(which=st.integers(0, 200))
    async def redeliver(self, which):
        events = [envelope for envelope in self.slack.envelopes if envelope.type == "events_api"]
        for envelope in itertools.islice(reversed(events), which % len(events), None, 7):
            await self.slack.redeliver(envelope)

    @step(which=st.none() | PICK)
    async def restart(self, which):
        await self.world.trim()
        self.memory.trim_channels()
        await self.world.stop()
        held = self.memory.held()
        known = [thing for thing in self.in_slack("question", "answer", "post") if thing.marker in held]
        if which is not None and (thing := pick(known, which)):
            await self.remove(thing, deliver=False)
            self.slack.held.clear()
        await self.world.start()
        while await self.world.bot.store.read(_anything_unchecked):
            await self.world.bot.downtime.sweep()

    # The promises

    def check_files(self):
        found, held = stored_among(self.world, self.tokens), self.memory.held()
        wrong = {
            "forgotten, but in the files": found & self.memory.dead,
            "in the files without cause": found - held - self.memory.trimmed,
            "erased without cause": held - found,
        }
        assert not any(wrong.values()), "\n".join([str(wrong), *map(str, self.memory.things)])

    @invariant()
    def promises_hold(self):
        assert self.faults == [] and self.world.model.rejected == []
        self.check_files()


def _anything_unchecked(tx):
    return conversations.unchecked(tx, gaps.state(tx).last)


@pytest.mark.timeout(1800)
def test_random_histories_keep_every_promise(request):
    """`--long` searches further, from a new seed or that of `--hypothesis-seed`."""
    option = request.config.getoption
    server = request.getfixturevalue("postgres_server") if option("--database") == "postgres" else None
    search = settings(
        max_examples=40 if option("--long") else 4,
        stateful_step_count=50 if option("--long") else 35,
        derandomize=not option("--long"),
        phases=[Phase.generate],  # shrinking would replay a whole bot hundreds of times
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Workspace(server, option("--transport")), settings=search)
    print(taken.total(), dict(taken))
    assert taken.keys() == ARGUMENTS.keys()
