"""Assumptions about the workspace and about delivery. They post nothing."""

import time
from functools import partial

from handlers.cli.doctor.live.check import HISTORY, WRITE, assumes
from handlers.cli.doctor.live.probe import Probe, Unmet, Untried, expect, until
from handlers.slack.client import call, call_with_time, impatient

RETRY_SECONDS = 75.0  # the first retry is due at once, and the second after a minute
MEMBERS = 15  # how many are looked up
HISTORY_PAGES = 3
HIDDEN_AFTER_SECONDS = 91 * 86_400


@assumes("socket", "A new socket is told how many the app has.")
async def connections(probe: Probe) -> None:
    expect(await probe.listening().socket.count(), "No num_connections, so a second bot goes unnoticed.")


@assumes("clock", "Responses carry Slack's time.")
async def clock(probe: Probe) -> str:
    _, now = await call_with_time(probe.client.auth_test())
    if now is None:
        raise Unmet("No Date header.")
    probe.began_at = now - 5
    return f"It differs from this machine's by {int(abs(now + 0.5 - time.time()))} s."


@assumes("members", "Members can be looked up, and colleagues are not outsiders.", "users:read", "{}:read")
async def members(probe: Probe) -> str:
    page = await call(probe.client.conversations_members(channel=probe.channel, limit=MEMBERS))
    people, outsiders = [], 0
    for user in page["members"][:MEMBERS]:
        info = (await call(probe.client.users_info(user=user)))["user"]
        if info.get("is_bot") or info.get("deleted"):
            continue
        if (person := await probe.reader.person(user)) is None:
            raise Unmet("A member could not be looked up.")
        outsiders += person.is_outsider
        if not person.is_outsider:
            people.append(person)
    if people:
        probe.recipient = min(people, key=lambda person: (person.is_guest, not person.is_admin)).id
    expect(probe.place.is_shared or not outsiders, f"Outsiders in a channel that is not shared: {outsiders}.")
    if not people:
        raise Untried("No colleague is in the channel.")
    expect(await probe.reader.is_member(probe.channel, probe.recipient), "A member is not found again.")
    theirs = await probe.reader.channels_of(probe.recipient)
    expect(probe.channel in theirs, "users.conversations leaves this channel out for a member.")
    return f"Looked up: {len(people) + outsiders}."


@assumes("old posts", "What a free plan hides is not taken for deleted.", HISTORY)
async def hidden_history(probe: Probe) -> str:
    # Only a listing that runs into the plan's limit shows that there is something to hide.
    history, cursor = partial(impatient(probe.client).conversations_history, channel=probe.channel), None
    for _ in range(HISTORY_PAGES):
        page = await call(history(limit=999, cursor=cursor))
        if page.get("is_limited") or not (cursor := (page.get("response_metadata") or {}).get("next_cursor")):
            break
    if not page.get("is_limited"):
        raise Untried("It takes a free plan, and a quiet channel with posts older than 90 days.")
    long_ago = f"{time.time() - HIDDEN_AFTER_SECONDS:.6f}"
    beyond = await call(history(latest=long_ago, limit=1))
    expect(await probe.reader.hides(probe.channel, long_ago), "Some old posts are listed, as if all were.")
    return f"Wholly hidden history is {'' if beyond.get('is_limited') else 'not '}marked is_limited."


@assumes("retry", "An event that gets no ack is sent again, marked as a retry.", WRITE, HISTORY)
async def retry(probe: Probe) -> None:
    events = probe.listening()
    if not events.ours:
        raise Untried("No event has arrived at all.")
    expect(await until(lambda: events.was_retried, RETRY_SECONDS), f"Not in {RETRY_SECONDS:g} s.")
