"""`search_knowledge_base`: ranked search over the operator's folder, kept up to date in the background."""

import asyncio
import logging
import os
import time
from pathlib import Path
from typing import Self

from langchain_core.tools import tool

from bot.documents.content import MAX_BYTES, TOO_LARGE, Extract
from bot.documents.folder import WEB_PAGE_TYPE, WEB_PAGES, WITH_HEADINGS, Version, cannot_open, survey
from bot.documents.front_matter import take_url
from bot.documents.parsing import Parser
from bot.documents.passages import split_passages
from bot.ports.failures import FileRefused
from bot.tools.cards import brief, cite
from bot.tools.knowledge_links import link_under, own_link
from bot.tools.spec import ToolFailure, ToolSpec
from storage.errors import SetupError
from storage.knowledge import KnowledgeIndex, Passage

log = logging.getLogger(__name__)

RESULTS = 5
MAX_QUERY_CHARACTERS = 300
PARSE_SECONDS = 180


class KnowledgeBase:
    def __init__(self, folder: Path, base_url: str | None = None, *, poll_seconds: float = 5) -> None:
        self._folder = folder.expanduser()
        try:
            os.scandir(self._folder).close()
        except OSError as error:
            raise SetupError(
                f"WIPEBOARD_KNOWLEDGE_DIR: cannot open {folder} ({error.strerror}). Fix or unset it."
            ) from None
        self._base_url = base_url or ""
        self._poll_seconds = poll_seconds
        self._versions: dict[str, Version] = {}  # of each file that was tried, readable or not
        self._unreadable: dict[str, str] = {}
        self._skipped: dict[str, str] = {}
        self._waiting = 0
        self.ready = asyncio.Event()  # set when the first indexing is done

    async def __aenter__(self) -> Self:
        self._index = KnowledgeIndex()
        self._watcher = asyncio.create_task(self._watch(), name="knowledge-base")
        return self

    async def __aexit__(self, *_: object) -> None:
        self._watcher.cancel()
        await asyncio.wait([self._watcher])
        await asyncio.to_thread(self._index.close)

    def spec(self) -> ToolSpec:
        @tool
        async def search_knowledge_base(query: str) -> str:
            """Search the team's own documents, such as policies, guides and runbooks.

            Give a few keywords in the documents' language; if nothing fits, try synonyms.
            Returns the best passages, each under its source. Cite the sources that you use, with their links.
            """
            return await self.search(query)

        return ToolSpec(
            search_knowledge_base,
            title="Searching the knowledge base",
            describe=lambda call: f"Searching the knowledge base for “{brief(call['query'])}”",
        )

    def status(self) -> str:
        """One line of counts, without file names."""
        parts = [f"documents indexed: {len(self._versions) - len(self._unreadable):,}"]
        if refused := len(self._unreadable) + len(self._skipped):
            parts.append(f"unreadable and not searched: {refused:,} (the bot's log names them)")
        if self._waiting or not self.ready.is_set():
            parts.append("still indexing, so results may be incomplete")
        return "; ".join(parts)

    async def search(self, query: str) -> str:
        if len(query) > MAX_QUERY_CHARACTERS:
            raise ToolFailure(f"The query is over {MAX_QUERY_CHARACTERS} characters. Use a few keywords.")
        status = self.status()
        passages = await asyncio.to_thread(self._index.search, query, RESULTS)
        for passage in passages:
            cite(passage.path, passage.url)
        found = list(map(_quoted, passages))
        return "\n\n".join([f"Knowledge base: {status}.", *(found or ["No passage matches."])])

    async def _watch(self) -> None:
        # Polling, since change notifications do not cross network shares or many container mounts.
        while True:
            try:
                await self._refresh()
            except Exception as error:
                log.error("Knowledge base: refresh failed with %s; trying again", type(error).__name__)
            await asyncio.sleep(self._poll_seconds)

    async def _refresh(self) -> None:
        started = time.monotonic()
        found = await asyncio.to_thread(survey, self._folder)
        for path, reason in found.refused.items() - self._skipped.items():
            log.warning("Knowledge base: cannot read %r: %s", path, reason)
        self._skipped = found.refused
        for path in self._versions.keys() - found.files.keys():
            await asyncio.to_thread(self._index.replace, path, [])
            del self._versions[path]
            self._unreadable.pop(path, None)
        changed = [path for path, (_, version) in found.files.items() if self._versions.get(path) != version]
        self._waiting = len(changed)
        async with Parser(PARSE_SECONDS) as parser:
            for path in changed:
                location, version = found.files[path]
                await self._update(path, Path(location), parser)
                self._versions[path] = version
                self._waiting -= 1
        if not self.ready.is_set():
            self.ready.set()
            log.info("Knowledge base: ready after %.1f s; %s", time.monotonic() - started, self.status())

    async def _update(self, path: str, location: Path, parser: Parser) -> None:
        try:
            mimetype = WEB_PAGE_TYPE if path.lower().endswith(WEB_PAGES) else ""
            extract = await parser.parse(path, mimetype, await asyncio.to_thread(_load, location))
        except FileRefused as refusal:
            await asyncio.to_thread(self._index.replace, path, [])
            self._unreadable[path] = str(refusal)
            log.warning("Knowledge base: cannot read %r: %s", path, self._unreadable[path])
            return
        await asyncio.to_thread(self._store, path, extract)
        self._unreadable.pop(path, None)
        if extract.notices:
            log.info("Knowledge base: %r: %s", path, " ".join(extract.notices))

    def _store(self, path: str, extract: Extract) -> None:
        place, text = extract.sections[0]
        declared, text = take_url(text)
        extract.sections[0] = place, text
        url = own_link(declared, self._base_url)
        if declared and not url:
            extract.notices.append("Its own address was ignored: it must be http(s), without a password.")
        url = url or link_under(self._base_url, path)
        passages = split_passages(extract, markdown=path.lower().endswith(WITH_HEADINGS))
        self._index.replace(path, [Passage(path, place, text, url) for place, text in passages])


def _quoted(passage: Passage) -> str:
    source = ", ".join(filter(None, (passage.path, passage.place)))
    link = f"Link: {passage.url}\n" if passage.url else ""
    return f"Source: {source}\n{link}{passage.text}"


def _load(location: Path) -> bytes:
    try:
        if location.stat().st_size > MAX_BYTES:
            raise FileRefused(TOO_LARGE)
        return location.read_bytes()
    except OSError as error:
        raise FileRefused(cannot_open(error)) from None
