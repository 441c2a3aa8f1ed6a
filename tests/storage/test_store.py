"""The order in which waiting transactions run."""

import asyncio

from storage.opening import open_store


async def order_of(folder, *, ordinary, urgent):
    """All are waiting before the first one runs, and the ordinary ones came first."""
    ran = []

    def record(_tx, kind, number):
        ran.append((kind, number))

    async with open_store(folder, None, owner=True) as store:
        await asyncio.gather(
            *(store.write(record, "ordinary", number) for number in range(ordinary)),
            *(store.write_urgently(record, "urgent", number) for number in range(urgent)),
        )
    return ran


async def test_what_an_ack_waits_for_passes_a_backlog(tmp_path):
    ran = await order_of(tmp_path, ordinary=300, urgent=1)
    assert ran.index(("urgent", 0)) < 15


async def test_a_flood_of_urgent_writes_keeps_its_order_and_lets_the_others_go_on(tmp_path):
    ran = await order_of(tmp_path, ordinary=300, urgent=600)
    assert [number for kind, number in ran if kind == "urgent"] == list(range(600))
    assert [number for kind, number in ran if kind == "ordinary"] == list(range(300))
    assert ran.index(("ordinary", 10)) < ran.index(("urgent", 599)) < ran.index(("ordinary", 100))
