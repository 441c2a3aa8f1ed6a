"""Time indexing and search on a generated knowledge base: `python benchmarks/knowledge.py [DOCUMENTS]`."""

import asyncio
import random
import statistics
import sys
import tempfile
import time
from itertools import accumulate
from pathlib import Path

import psutil

from bot.tools.knowledge import KnowledgeBase

chance = random.Random(1)
LATIN = ["".join(chance.choices("abcdefghijklmnoprstuvw", k=chance.randint(3, 9))) for _ in range(30_000)]
HAN = ["".join(chr(0x4E00 + chance.randrange(3000)) for _ in range(2)) for _ in LATIN]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(LATIN) + 1)))


def words(vocabulary: list[str], count: int) -> str:
    return ("" if vocabulary is HAN else " ").join(chance.choices(vocabulary, cum_weights=ZIPF, k=count))


async def measure(folder: Path, documents: int) -> None:
    for number in range(documents):
        vocabulary = HAN if number % 10 == 0 else LATIN
        sections = (f"## {words(vocabulary, 3)}\n\n{words(vocabulary, 140)}\n" for _ in range(5))
        (folder / f"{number}.md").write_text("\n".join(sections), encoding="utf-8")
    queries = {
        "3 words": [words(LATIN, 3) for _ in range(100)],
        "12 words": [words(LATIN, 12) for _ in range(100)],
        "Chinese, 8 characters": [words(HAN, 4) for _ in range(100)],
        "5 of the 10 commonest words": [" ".join(chance.sample(LATIN[:10], 5)) for _ in range(20)],
    }
    memory, started = psutil.Process().memory_info().rss, time.perf_counter()
    async with KnowledgeBase(folder) as knowledge:
        await knowledge.ready.wait()
        grown = (psutil.Process().memory_info().rss - memory) / 2**20
        print(f"{knowledge.status()} in {time.perf_counter() - started:.1f} s, {grown:.0f} MB of memory")
        search = knowledge.spec().tool
        for kind, batch in queries.items():
            wall, cpu = [], []
            for query in batch:
                before = time.perf_counter(), time.process_time()
                result = await search.ainvoke({"query": query})
                wall.append((time.perf_counter() - before[0]) * 1000)
                cpu.append((time.process_time() - before[1]) * 1000)
                assert "Source: " in result
            print(f"{kind}: wall {summary(wall)}; CPU {summary(cpu)}")


def summary(times: list[float]) -> str:
    p95 = statistics.quantiles(times, n=20, method="inclusive")[-1]
    return f"median {statistics.median(times):.0f}, p95 {p95:.0f}, max {max(times):.0f} ms"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(measure(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 5000))
