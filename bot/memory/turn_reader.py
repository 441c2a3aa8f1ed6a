"""The reader as one turn and its tools hold it. Whatever it returns is recorded as read by that turn."""

import asyncio
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from bot.agent.lines import BOT_NAME, CHANNEL_ID, MENTION
from bot.agent.messages import shown_text
from bot.agent.scene import OnScreen
from bot.channel_access import ChannelAccess
from bot.channels.policy import is_dm
from bot.credentials.masking import mask, off_the_loop
from bot.memory import about_me, checkpoint, excerpts, gate, unfurls, waiting
from bot.memory.channel_reader import ChannelReader
from bot.memory.chatter import list_chatter
from bot.memory.excerpts import Excerpt
from bot.memory.gate import TurnKey
from bot.memory.reconcile import Reconciler
from bot.memory.screen import look_at_screen
from bot.memory.search import Hit, RecallIndex
from bot.memory.shown_files import ShownFiles
from bot.memory.slack_search import SearchReader
from bot.memory.trust import Compare, Trust, read_checked
from bot.ports.failures import FileRefused, SlackFailure
from bot.ports.reading import Channel, Post, SharedFile, SlackReader
from storage.sources import Source
from storage.store import Store
from storage.tables import edits, inbox, ledger, notes, reads, threads
from storage.tables.ledger import Entry
from storage.tables.notes import Note
from storage.transaction import Tx

MAX_CHANNEL_NAMES = 10  # looked up in one turn

Choose = Callable[[dict[Entry, str], Mapping[str, str]], dict[Entry, str]]


class Question(NamedTuple):
    post: Post  # without the copies and files that may not be read
    originals: Sequence[Source] = ()  # of its copies
    has_unconfirmed_copies: bool = False  # some were left out, since Slack did not show their originals


class Reread(NamedTuple):
    """A post that a turn has read, and how it reads in the newest revision that the turn knows of."""

    before: str
    after: str
    source: Source


class TurnReader:
    """Its methods raise Evicted once the turn is over. Those that list posts raise SlackFailure too."""

    def __init__(
        self,
        store: Store,
        slack: SlackReader,
        reconciler: Reconciler,
        index: RecallIndex,
        turn: TurnKey,
        job: inbox.Job,
        access: ChannelAccess,
    ) -> None:
        self.access = access
        self.channels = ChannelReader(store, slack, reconciler, turn, job, access, self._admit_theirs)
        self.search = SearchReader(store, slack, job, access, self.channels, lambda: self._in_view)
        self._store = store
        self._slack = slack
        self._reconciler = reconciler
        self._index = index
        self._turn = turn
        self._job = job
        self._names = {slack.bot_user: BOT_NAME}
        self._timezones: dict[str, str] = {}
        self._channels_named: set[str] = set()
        self._posts_read: dict[Source, str] = {}
        self._in_view: Collection[str] = {job.ts}
        self.files = ShownFiles(store, slack, turn, job, self.access)

    # For tools

    async def thread(self) -> Excerpt:
        """What people and other apps have posted in this thread."""
        return await self._admit_excerpt(await excerpts.of_thread(self._slack, self._job.thread))

    async def channel(self, hours: float) -> Excerpt:
        """The same for this channel, from so many hours before the question."""
        return await self.channels.recent(self._job.channel, hours)

    async def recall(self, query: str, limit: int, *, choose: Choose | None = None) -> dict[Entry, str]:
        """The best matches, best first, among what this channel remembers and the prompt does not show.

        `choose` gets them with their authors' names, and may drop some. Those then do not count as read.
        """
        hits = await self._index.search(self._job.channel, query, limit, except_turns=self._in_view)
        names = dict(await self.names(f"<@{hit.entry.author}>" for hit in hits))
        return await self._admit_entries(
            lambda tx: _texts_now(tx, hits), lambda texts: choose(texts, names) if choose else texts
        )

    async def notes(self) -> list[Note]:
        def read(tx: Tx, trust: Trust) -> list[Note]:
            held = notes.in_channel(tx, self._job.channel)
            usable = trust.among(tx, {note.conversation for note in held})
            admitted = gate.admit(tx, self._turn, [n.source for n in held if n.conversation in usable])
            return [note._replace(text=mask(note.text)) for note in held if note.source in admitted]

        return await read_checked(self._store.write, self._reconciler.usable, read)

    async def names(self, texts: Iterable[str] = ()) -> Mapping[str, str]:
        """By id, the names of the people and channels that these texts mention, and of those met before."""
        text = "\n".join(texts)
        people = set(MENTION.findall(text)) - self._names.keys()
        channels = [c for c in dict.fromkeys(CHANNEL_ID.findall(text)[::-1]) if c not in self._channels_named]
        del channels[max(MAX_CHANNEL_NAMES - len(self._channels_named), 0) :]
        self._channels_named.update(channels)
        await asyncio.gather(*map(self._name_person, people))
        await asyncio.gather(*map(self._name_channel, channels))
        return self._names

    def link(self, ts: str, thread: str) -> str:
        """To a message in this channel."""
        return self._slack.link(self._job.channel, ts, thread)

    # For the turn's own prompt

    async def look_ahead(self, *, is_checked: bool, limit: int, seconds: float) -> None:
        """Begins the calls to Slack that the prompt will wait for. They go on if this is cancelled.

        It reads no text. `limit` and `seconds` are those of `earlier_questions`.
        """

        async def compare_earlier_questions() -> None:
            if earlier := await self._store.read(self._asked_before, limit, seconds):
                await self._reconciler.usable_roots(earlier)

        # A conversation's comparison covers the questions that it has read.
        compare = (
            compare_earlier_questions() if is_checked else self._reconciler.usable([self._turn.conversation])
        )
        await asyncio.gather(self.this_channel(), compare)

    async def check_conversation(self) -> bool:
        """Whether the turn may use its conversation's memory. A deletion that this finds evicts the turn."""
        usable = await self._reconciler.usable([self._turn.conversation])
        await self._store.read(gate.require_current, self._turn)
        return bool(usable)

    def note_in_view(self, questions: Collection[str]) -> None:
        """The turns that the prompt shows, by their questions' ts. `recall` looks for everything else."""
        self._in_view = questions

    @property
    def timezones(self) -> Mapping[str, str]:
        """Of the people whose names have been looked up."""
        return self._timezones

    async def timezone_of(self, user: str) -> str:
        await self._name_person(user)
        return self._timezones.get(user, "")

    async def this_channel(self) -> Channel | None:
        """Its name and topic are settings and no messages, so no read is recorded."""
        return None if is_dm(self._job.channel) else await self._slack.channel(self._job.channel)

    async def on_screen(self) -> OnScreen | None:
        return await look_at_screen(self._store, self._slack, self._job, self.access)

    async def about_asker(self) -> str:
        return await self._store.write(about_me.admit, self._turn, self._job)

    async def question(self) -> Question:
        post = waiting.post_of(self._job) or await self._fetch_question()
        post = await unfurls.wait_for(self._store, self._slack, self._job, post)
        if not (post.copies or post.files):
            return Question(post)  # the ledger's row for a question stands for its own turn's read
        unconfirmed = await self._unconfirmed_copies([post])
        admitted = next(
            iter(await self._admit_posts([post], unconfirmed)), replace(post, copies=(), files=())
        )
        parts = await self._store.read(gate.parts_of, admitted)
        return Question(admitted, parts[: len(admitted.copies)], bool(unconfirmed))

    async def download(self, file: SharedFile, max_bytes: int) -> tuple[SharedFile, bytes]:
        """A canvas that the conversation has read, to see if it has changed. Raises FileRefused."""
        if not await self._has_read_canvas(file):
            raise FileRefused("the conversation has not read it")
        return await self._slack.download(file, max_bytes=max_bytes)

    async def chatter(self, *, oldest: str, may_have_missed_posts: bool) -> Excerpt:
        """What else was posted in the conversation before the question."""
        found = await list_chatter(
            self._store, self._slack, self._job, oldest=oldest, may_have_missed_posts=may_have_missed_posts
        )
        return await self._admit_excerpt(found)

    async def earlier_questions(self, *, limit: int, seconds: float) -> dict[Entry, str]:
        """If a question began this thread: what its author had just asked in other threads of the channel."""
        earlier: list[Entry] = []

        def find(tx: Tx) -> dict[Entry, str]:
            earlier[:] = self._asked_before(tx, limit, seconds)
            return _texts(tx, earlier)

        async def compare(unchecked: Collection[str]) -> Collection[str]:
            """A channel's conversation has one top-level question, so this admits no other text of it."""
            return unchecked if await self._reconciler.usable_roots(earlier) else ()

        return {} if is_dm(self._job.channel) else await self._admit_entries(find, compare=compare)

    async def has_read_edited_posts(self) -> bool:
        return bool(await self._outdated())

    async def reread(self) -> list[Reread]:
        """Every post that the turn has read from Slack. Those that were edited since are fetched again."""
        outdated = await self._outdated()
        return [
            await self._reread(source, text) if source in outdated else Reread(text, text, source)
            for source, text in self._posts_read.items()
        ]

    def _asked_before(self, tx: Tx, limit: int, seconds: float) -> list[Entry]:
        root = None if is_dm(self._job.channel) else ledger.find(tx, *self._job.thread, "question")
        return ledger.asked_before(tx, root, seconds=seconds, limit=limit) if root else []

    async def _has_read_canvas(self, file: SharedFile) -> bool:
        if file != SharedFile(file.id, kind="canvas"):
            return False
        found = await self._store.read(reads.of, [Source.file(file.id, "")])
        return any(read.conversation == self._turn.conversation for read in found)

    async def _name_person(self, user: str) -> None:
        person = await self._slack.person(user)
        self._names[user] = person.name if person else user
        if person:
            self._timezones[user] = person.timezone

    async def _name_channel(self, channel_id: str) -> None:
        channel = await self._slack.channel(channel_id)
        if channel and await self.access.may_name(channel_id, channel):
            self._names[channel_id] = channel.name

    async def _outdated(self) -> set[Source]:
        return await self._store.read(edits.outdated, list(self._posts_read)) if self._posts_read else set()

    async def _reread(self, source: Source, text: str) -> Reread:
        try:
            post = await self._slack.post(source.channel, source.id, source.root)
        except SlackFailure:
            post = None
        return Reread(text, post.text, gate.source_of(post)) if post else Reread(text, "", source)

    async def _fetch_question(self) -> Post:
        """For a question whose event was overtaken, so that the inbox lacks its text."""
        job = self._job
        if post := await self._slack.post(job.channel, job.ts, job.root):
            return post
        await self._reconciler.confirmed(
            [Source("post", job.channel, job.ts, job.root, job.details["asker"])]
        )
        await self._store.read(gate.require_current, self._turn)  # forgetting it has evicted the turn
        raise LookupError("Slack neither shows the question nor confirms that it is gone")

    async def _admit_entries(
        self,
        find: Callable[[Tx], dict[Entry, str]],
        choose: Callable[[dict[Entry, str]], dict[Entry, str]] = dict,
        compare: Compare | None = None,
    ) -> dict[Entry, str]:
        def read(tx: Tx, trust: Trust) -> dict[Entry, str]:
            found = find(tx)
            usable = trust.among(tx, {entry.conversation for entry in found})
            texts = choose({entry: text for entry, text in found.items() if entry.conversation in usable})
            admitted = gate.admit(tx, self._turn, [entry.source for entry in texts])
            return {entry: text for entry, text in texts.items() if entry.source in admitted}

        held = await read_checked(self._store.write, compare or self._reconciler.usable, read)
        # It may have been stored before masking began.
        return await off_the_loop(map(len, held.values()), lambda: {e: mask(t) for e, t in held.items()})

    async def _admit_excerpt(self, excerpt: Excerpt) -> Excerpt:
        theirs = [post for post in excerpt.posts if not post.ours and post.ts != self._job.ts]
        posts = await self._admit_theirs(theirs) if theirs else []
        return replace(excerpt, posts=posts, skipped=len(theirs) - len(posts))

    async def _admit_theirs(self, posts: Sequence[Post]) -> list[Post]:
        return await self._admit_posts(posts, await self._unconfirmed_copies(posts))

    async def _admit_posts(self, posts: Sequence[Post], unconfirmed: set[Source]) -> list[Post]:
        def admit(tx: Tx) -> tuple[list[Post], dict[Source, str]]:
            admitted = gate.admit_posts(tx, self._turn, posts, unconfirmed)
            copies = {gate.source_of_copy(tx, c, post): c.text for post in admitted for c in post.copies}
            return admitted, {gate.source_of(post): post.text for post in admitted} | copies

        admitted, texts = await self._store.write(admit)
        self._posts_read |= texts
        self.files.note(admitted)
        return admitted

    async def _unconfirmed_copies(self, posts: Sequence[Post]) -> set[Source]:
        """A copy outlives its original, whose deletion no event may have reported. So Slack is asked."""
        if not any(post.copies for post in posts):
            return set()

        def readable(tx: Tx) -> dict[Source, str | None]:
            copies = {gate.source_of_copy(tx, copy, post) for post in posts for copy in post.copies}
            return {c: threads.conversation_of(tx, c.thread) for c in copies - gate.refused(tx, copies)}

        copies = await self._store.read(readable)
        answers = {copy: found for copy, found in copies.items() if copy.kind == "answer" and found}
        confirmed, usable = await asyncio.gather(
            self._reconciler.confirmed([copy for copy in copies if copy.kind == "post"]),
            self._reconciler.usable(set(answers.values())),
        )
        return {copy for copy in copies if copy not in confirmed and answers.get(copy) not in usable}


def _texts_now(tx: Tx, hits: Sequence[Hit]) -> dict[Entry, str]:
    """Opening a conversation is slow, so that is done only for a hit that may have changed."""
    found = {
        now: hit for hit in hits if (now := ledger.find(tx, hit.entry.channel, hit.entry.ts, hit.entry.kind))
    }
    texts = {entry: hit.text for entry, hit in found.items() if hit.is_current(tx, entry)}
    texts |= _texts(tx, [entry for entry in found if entry not in texts])
    return {entry: texts[entry] for entry in found if entry in texts}


def _texts(tx: Tx, entries: Sequence[Entry]) -> dict[Entry, str]:
    """What people saw of each. A question that is still being answered lies in the inbox."""
    texts = {entry: shown_text(messages) for entry, messages in checkpoint.load(tx, entries).items()}
    for entry in entries:
        if (entry.kind, entry.state) == ("question", "waiting"):
            posts = map(waiting.post_of, waiting.jobs_for(tx, entry))
            texts[entry] = next((post.text for post in posts if post), "")
    return {entry: texts[entry] for entry in entries if texts.get(entry)}
