"""`schedule`: has a prompt run later, once or again and again."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from langchain_core.tools import tool
from langgraph.prebuilt import ToolRuntime
from pydantic import BaseModel, Field, ValidationError

from bot.schedules.making import Scheduling, Wish
from bot.schedules.timing import SHORTEST_MINUTES, Refused
from bot.tools.spec import ToolContext, ToolFailure, ToolSpec

_DESCRIPTION = (
    "Post a reminder or do a task here later, in the asker's time zone. They confirm it on a card, "
    "and only they are notified."
)


class _Arguments(BaseModel):
    prompt: str = Field(
        description="What you will be asked then, in the asker's voice and without the timing, such as "
        '"Remind me to call Ana". You will not see this conversation then, so include what you need, '
        "and name any channel or file"
    )
    at: str | None = Field(
        None, description="To run once: local time without offset, as 2027-03-01T09:00. 09:00 if none is said"
    )
    cron: str | None = Field(
        None, description=f"To repeat: five crontab fields, runs {SHORTEST_MINUTES} minutes or more apart"
    )


def spec() -> ToolSpec:
    @tool(description=_DESCRIPTION, args_schema=_Arguments)
    async def schedule(
        prompt: str, runtime: ToolRuntime[ToolContext], at: str | None = None, cron: str | None = None
    ) -> str:
        on_card = runtime.state["messages"][-1].response_metadata.get("timezone", runtime.context.timezone)
        with _scheduling(runtime.context) as scheduling:
            return await scheduling.add(Wish(prompt, on_card, at or "", cron or ""))

    return ToolSpec(schedule, needs_approval=True, title="Scheduling", preview=_preview, asker_approves=True)


async def _preview(calls: Sequence[Mapping[str, Any]], context: ToolContext) -> list[str]:
    try:
        given = [_Arguments.model_validate(call) for call in calls]
    except ValidationError:
        raise ToolFailure("Not scheduled. Give `prompt`, and `at` or `cron`, as strings.") from None
    with _scheduling(context) as scheduling:
        return await scheduling.check(
            [Wish(each.prompt, context.timezone, each.at or "", each.cron or "") for each in given]
        )


@contextmanager
def _scheduling(context: ToolContext) -> Iterator[Scheduling]:
    assert context.scheduling
    try:
        yield context.scheduling
    except Refused as refusal:
        raise ToolFailure(f"Not scheduled. {refusal}") from None
