"""What the bot says in a thread when the model has not."""

CHANNEL_NOT_ALLOWED = "I am not enabled in this channel. Whoever runs Wipeboard can allow it."
NO_GUESTS = "I am not enabled for guests in this workspace."
NO_OUTSIDERS = "I am not enabled for people from other organizations."
UNKNOWN_PERSON = "Slack did not tell me whether you may use me. Please try again in a moment."
STALE = "I was offline when you asked this, and it may be out of date. Please ask again if you still need it."
GAVE_UP = "I failed several times on this question and gave up. Please rephrase it, or ask something else."
UNDELIVERED = (
    "Slack refused my answer, or part of it. Please ask again, perhaps for a shorter or plainer one."
)
LATE = "_I wrote this when you asked, but could not deliver it until now._"
WITHHELD = (
    "I was interrupted, and Slack did not let me check this thread for deletions since. Please ask again."
)
STALE_DECISION = "I was offline too long after this was decided, so nothing was run. Please ask again."
STOPPED = "_Stopped._"
ERASED = "My answer was erased before I could deliver it. Please ask again if you still need it."
UNCHECKED = "_Slack did not let me check this thread for deletions, so I answered without my memory of it._"
QUESTION_CUT = "_Your message and its files were too long for the model, so I read only the first part._"
ANSWER_CUT = "_The model reached its limit on length here._"
CALL_RAN = "The approved call was made, but I cannot tell you its result."
UNSHOWABLE = (
    "I wanted to use a tool that needs approval, but could not show you the request. Nothing was run."
)


def too_fast(limit: int) -> str:
    return f"I take at most {limit} questions a minute from one person. Please ask again in a minute."


def queue_full(limit: int) -> str:
    return f"I already have {limit:,} questions waiting and cannot take this one. Please ask again shortly."


def over_budget(budget: int) -> str:
    return f"This channel has used its budget of {budget:,} tokens for today. It resets at 00:00 UTC."


def who_sets_budget(admin: str | None) -> str:
    who = f"<@{admin}> set this budget, and can" if admin else "An admin can"  # the mention tells them
    return f"{who} change it with the `set budget` command."


def step_limit(steps: int) -> str:
    return f"I could not finish within my limit of {steps} steps. Please ask for one part at a time."
