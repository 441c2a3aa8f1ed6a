"""Two real processes on one database, and ways to choose which of them gets an event or a turn."""

import asyncio
from contextlib import asynccontextmanager, contextmanager

import psutil

from tests.process import bot_process

# A deletion's notice waits for further deletions.
UNFINISHED = "SELECT FROM inbox WHERE kind != 'notice' UNION ALL SELECT FROM procrastinate_jobs"


class Pair:
    """Each asks for a model of its own name, "a" or "b", so a request tells who runs the turn."""

    def __init__(self, world, a, b):
        self.world, self.a, self.b = world, a, b
        self.slack, self.model, self.database = world.slack, world.model, world.database

    async def start(self, *replicas):
        await asyncio.gather(*(replica.spawn() for replica in replicas))
        for replica in replicas:
            await replica.until(lambda replica=replica: self._sockets(replica.pid), timeout=90)

    async def idle(self, timeout=30):
        async with asyncio.timeout(timeout):
            while True:
                await self.slack.settled()
                if not await asyncio.to_thread(self.database.sql, UNFINISHED):
                    return await self.slack.settled()
                await asyncio.sleep(0.05)

    async def ask(self, *args, **more):
        question = await self.world.mention(*args, **more)
        await self.idle()
        return question

    @contextmanager
    def reaching(self, pid):
        """Slack sends every event to this process."""
        everyone, self.slack.connections = self.slack.connections, self._sockets(pid)
        try:
            yield
        finally:
            self.slack.connections = everyone

    @contextmanager
    def only(self, replica):
        """The other one is paused, so this one gets every turn as well."""
        other = self.b if replica is self.a else self.a
        other.pause()
        try:
            with self.reaching(replica.pid):
                yield
        finally:
            other.resume()

    def _sockets(self, pid):
        ends = {tuple(each.laddr) for each in psutil.Process(pid).net_connections()}
        return [each for each in self.slack.connections if each.transport.get_extra_info("peername") in ends]


def asker(request):
    return request.body["model"]


@asynccontextmanager
async def running_pair(world, **options):
    async with bot_process(world, model="a", **options) as a, bot_process(world, model="b", **options) as b:
        pair = Pair(world, a, b)
        await pair.start(a, b)
        yield pair
