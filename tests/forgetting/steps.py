"""The steps of the state machine. Each acts on the real bot and on the reference model."""

import asyncio
import itertools
import shutil

from hypothesis import strategies as st

from handlers.stores import open_configured
from playground.model import Call
from storage.tables import audit, conversations, gaps
from tests.acting import command, confirmed, forget_by_shortcut
from tests.forgetting.leaks import assert_verified, stored_among, tokens_in
from tests.forgetting.machine import ARGUMENTS, CHANNELS, DM, SHARED_CHANNELS, Machine, pick, step
from tests.forgetting.reference import Thing, forms
from tests.world import ADA, BEN, CY

PICK = st.integers(0, 50)  # counts back from the newest, so that it suits any history
PEOPLE = st.sampled_from([BEN, CY])
TOOLS = st.sampled_from([None, None, "recall", "remember", "summarize thread", "summarize channel"])
READINGS = st.sampled_from(["read_slack", "link", "summarize"])
QUESTION = {"user": PEOPLE, "channel": CHANNELS, "thread": st.none() | PICK, "quotes": st.booleans()}
_ERASING = ["shortcut", "narrow_shortcut", "forget_in_bulk", "forget_tool_traffic", "delete", "delete_a_file"]
ERASURES = st.tuples(st.just("edit_a_stored_question"), st.fixed_dictionaries({"which": PICK})) | st.deferred(
    lambda: st.one_of(st.tuples(st.just(name), ARGUMENTS[name]) for name in _ERASING)
)


def admin_of(channel):
    return BEN if channel == DM else ADA


class Workspace(Machine):
    # Talking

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
        file = Thing("file", question.thread, question.author, [token], upload)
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
            for file in self.memory.files_of(original):
                question.enclosures[file] = {file.marker}
                self.known_in[question.channel] |= forms(file.marker)
        await self.begin(question, quotes)
        return await self.finish()

    def reading(self, question, how, which):
        """A call that reads where something stands. Only now may a public channel's text cross over."""
        others = [thing for thing in self.in_slack("question", "answer", "post") if thing is not question]
        source = pick([thing for thing in others if thing.channel != question.channel] or others, which)
        if source is None:
            return Call("read_slack")
        if source.channel != DM:
            self.known_in[question.channel] |= self.known_in[source.channel]
        if how == "link":
            return Call("read_slack", {"link": self.slack.permalink(source.message)})
        return Call(how, {"channel": source.channel})

    @step(4, **QUESTION, how=READINGS, which=PICK)
    async def ask_about_another_channel(self, user, channel, thread, quotes, how, which):
        question = await self.post("question", user, channel, thread)
        await self.begin(question, quotes, self.reading(question, how, which))
        await self.finish()

    @step(2, user=PEOPLE, channel=CHANNELS, thread=st.none() | PICK)
    async def chatter(self, user, channel, thread):
        await self.chat(user, channel, thread)

    @step(2)
    async def start_afresh(self):
        self.memory.main_box = None
        await command(self.world, "new", BEN, DM)

    # Second thoughts

    async def answer_again(self, question, quotes, tool):
        """For an edit or a press that is still on its way."""
        old = question.answer
        self.memory.replace_answer(question)
        await self.begin(question, quotes, tool)
        await self.finish()
        assert old.message.deleted

    def newest_questions(self):
        return [thing for thing in self.editable() if self.memory.is_newest(thing)]

    @step(2, which=PICK, quotes=st.booleans(), tool=TOOLS)
    async def edit_the_newest_question(self, which, quotes, tool):
        if not (question := pick(self.newest_questions(), which)):
            return False
        await self.reword(question, deliver=False)
        return await self.answer_again(question, quotes, tool)

    @step(2, which=PICK, quotes=st.booleans(), tool=TOOLS)
    async def regenerate(self, which, quotes, tool):
        if not (
            question := pick([q for q in self.newest_questions() if not q.answer.message.deleted], which)
        ):
            return False
        await self.slack.click(question.author, question.answer.message, "regenerate", deliver=False)
        return await self.answer_again(question, quotes, tool)

    @step(which=PICK, quotes=st.booleans())
    async def edit_in_a_mention(self, which, quotes):
        if not (post := pick([t for t in self.editable() if f"<@{ADA}>" in t.message.raw_text], which)):
            return False
        post.kind = "question"
        await self.reword(post, deliver=False)
        await self.begin(post, quotes)
        return await self.finish()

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

    @step(2, which=PICK)
    async def delete_a_file(self, which):
        file = pick(self.memory.of("file", forgotten=False), which)
        return bool(file) and await self.remove(file)

    @step(2, which=PICK)
    async def edit(self, which):
        thing = pick([thing for thing in self.editable() if not self.memory.is_newest(thing)], which)
        return bool(thing) and await self.reword(thing)

    @step(2, which=PICK, withdraw=st.booleans())
    async def shortcut(self, which, withdraw):
        if not (thing := pick(self.in_slack("question", "answer", "post"), which)):
            return False
        self.memory.forget([thing])
        await forget_by_shortcut(self.world, thing.message, admin_of(thing.channel), withdraw=withdraw)
        return self.check_files()  # at the receipt, not merely once all is quiet

    @step(2, which=PICK)
    async def narrow_shortcut(self, which):
        plain = [thing for thing in self.editable() if not (thing.message.files or thing.message.attachments)]
        if not (thing := pick(plain, which)):
            return False
        self.memory.forget_narrowly(thing)
        return await forget_by_shortcut(self.world, thing.message, admin_of(thing.channel), rule="narrow")

    @step(which=PICK, scope=st.sampled_from(["thread", "me", "all"]))
    async def forget_in_bulk(self, which, scope):
        if not (chosen := pick(self.in_slack("question"), which)):
            return False
        name = {"thread": "thread", "me": "author", "all": "channel"}[scope]
        named = self.memory.of("question", "post", **{name: getattr(chosen, name)})
        if scope == "all":
            self.memory.forget_channel(chosen.channel, named)
        else:
            self.memory.forget(named)
        if scope == "thread":
            return await forget_by_shortcut(
                self.world, chosen.message, admin_of(chosen.channel), shortcut="forget_thread"
            )
        user = chosen.author if scope == "me" else admin_of(chosen.channel)
        return await confirmed(self.world, f"forget {scope}", user, chosen.channel)

    @step(channel=CHANNELS)
    async def forget_tool_traffic(self, channel):
        self.memory.strip_tools(channel, lambda answer: tokens_in(answer.message.text))
        await confirmed(self.world, "forget type:tool", admin_of(channel), channel)

    @step()
    async def trim(self):
        self.memory.trim_channels()
        await self.world.trim()

    @step()
    async def verify(self):
        await assert_verified(self.world.bot.store, newest=8)

    # Races

    async def half_answer(self, question, quotes, tool=None):
        """Returns the event that lets the model go on."""
        release = self.hold = asyncio.Event()
        await self.begin(question, quotes, tool)
        await self.world.model.until(lambda: self.hold is None or self.faults)
        await self.slack.until(
            lambda: any(r.text and r.streaming for r in self.slack.replies(question.message))
        )
        return release

    @step(2, **QUESTION, tool=TOOLS.filter(lambda tool: tool != "remember"), which=PICK, edit=st.booleans())
    async def interrupt_an_answer(self, user, channel, thread, quotes, tool, which, edit):
        question = await self.post("question", user, channel, thread)
        release = await self.half_answer(question, quotes, tool)
        answered = set(self.newest_questions()) - {question} if edit else ()  # the model serves one at a time
        await (self.reword if edit else self.remove)(
            pick([t for t in self.editable() if t not in answered], which)
        )
        release.set()
        await self.finish()

    @step(**QUESTION, how=READINGS, which=PICK)
    async def delete_in_the_source_meanwhile(self, user, channel, thread, quotes, how, which):
        question = await self.post("question", user, channel, thread)
        release = await self.half_answer(question, quotes, self.reading(question, how, which))
        read = [t for t in self.memory.first_read[question.conversation] if t.channel != question.channel]
        if thing := pick([t for t in self.editable() if t in read], which):
            await self.remove(thing)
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

    @step(**QUESTION | {"channel": SHARED_CHANNELS}, late=st.booleans())
    async def lose_the_channel(self, user, channel, thread, quotes, late):
        """The bot is removed and invited back, and the event comes late or again after a new question."""
        before = self.memory.of("question", "post", channel=channel)
        await self.slack.remove_bot(channel, deliver=False)
        left = self.slack.held.pop()
        if not late:
            self.memory.forget_channel(channel, before)
            await self.slack.emit([left])
        await self.slack.invite_bot(channel)
        await self.converse(user, channel, thread, quotes)
        if not late:
            return await self.slack.redeliver(left)
        self.memory.forget_channel(channel, before)
        return await self.slack.emit([left])

    # Outages

    async def go_down(self):
        await self.trim()  # a start trims, at a moment that the reference could not know
        await self.world.stop()

    async def remove_unheard(self, thing):
        await self.remove(thing, deliver=False)
        self.slack.held.clear()

    def held_things(self):
        held = self.memory.held()
        files = self.memory.of("file", forgotten=False)
        return [
            thing for thing in (*files, *self.in_slack("question", "answer", "post")) if thing.marker in held
        ]

    async def sweep(self):
        while await self.world.bot.store.read(_anything_unchecked):
            await self.world.bot.reconciler.sweep()
        await self.world.idle()
        await self.trim()

    @step(which=st.none() | PICK)
    async def restart(self, which):
        await self.go_down()
        if which is not None and (thing := pick(self.held_things(), which)):
            await self.remove_unheard(thing)
        await self.world.start()
        await self.sweep()

    @step(2, **QUESTION, tool=TOOLS, which=PICK, forwards=st.booleans())
    async def ask_after_downtime(self, user, channel, thread, quotes, tool, which, forwards):
        """Something is deleted unheard, and the question races the sweep. It may carry a copy of that."""
        if not (
            thing := pick(
                self.in_slack("question", "answer", "post") if forwards else self.held_things(), which
            )
        ):
            return False
        await self.go_down()
        copies = [self.slack.copy_of(thing.message)] if forwards else []
        await self.remove_unheard(thing)
        await self.world.start()
        await self.world.trim()
        await self.begin(await self.post("question", user, channel, thread, attachments=copies), quotes, tool)
        await self.finish()
        return await self.sweep()

    @step(**QUESTION, later=st.integers(0, 2))
    async def restore(self, user, channel, thread, quotes, later):
        """The backup is taken in mid-answer, and more is asked in that thread before it is restored."""
        await self.trim()
        question = await self.post("question", user, channel, thread)
        release = await self.half_answer(question, quotes)
        backup, heard = self.world.back_up(), len(self.slack.envelopes)
        release.set()
        await self.world.idle()
        lost = [await self.converse_in_vain(question) for _ in range(later)]
        await self.world.stop()
        del self.slack.envelopes[heard:]  # Slack has had its acks, and repeats none of these
        self.world.restore(backup)
        self.replies_before += [answer.message for answer in lost]
        await self.world.start()
        await self.finish()
        assert not any(answer.message.deleted for answer in lost)
        await self.sweep()

    @step(3, erasures=st.lists(ERASURES, min_size=1, max_size=3), loses_the_disk=st.booleans())
    async def erase_and_restore(self, erasures, loses_the_disk):
        """The reference knows nothing of this restore, since it must change nothing."""
        await self.trim()
        backup = self.world.back_up()
        for name, arguments in erasures:
            await getattr(self, name)(**arguments)
            await self.world.idle()
        rows = await self.world.bot.store.read(_audited)
        await self.world.stop()
        if loses_the_disk:
            shutil.rmtree(self.world.folder)
            self.world.folder.mkdir()
        self.world.restore(backup)
        async with open_configured(self.world.settings(), owner=False) as store:
            assert rows <= await store.read(_audited)
            await assert_verified(store, newest=len(erasures))
        assert not stored_among(self.world, self.memory.dead)  # before Slack has been asked anything
        await self.world.start()
        await self.sweep()

    async def edit_a_stored_question(self, which):
        """After a restore, an edit of anything else costs more than it did at the time."""
        plain = [thing for thing in self.editable() if thing.stored and not thing.message.attachments]
        thing = pick([thing for thing in plain if not self.memory.is_newest(thing)], which)
        return bool(thing) and await self.reword(thing)

    async def converse_in_vain(self, earlier):
        """A turn that a restore will undo. Its question is then a mere post, and its answer is unreadable."""
        own, asked = self.new_marker(earlier.channel), self.new_marker(earlier.channel)
        self.world.model.queue(own)
        message = await self.world.ask(f"about {asked}", earlier.author, thread=earlier.message)
        reply = self.slack.replies(message)[-1]
        answer = Thing("answer", earlier.thread, earlier.author, [own], reply, forgotten=True, traced=True)
        self.memory.things += [Thing("post", earlier.thread, earlier.author, [asked], message), answer]
        self.memory.dead |= forms(own)
        return answer


def _audited(tx):
    return {row.key for row in audit.matching(tx)}


def _anything_unchecked(tx):
    return conversations.unchecked(tx, gaps.state(tx).last)
