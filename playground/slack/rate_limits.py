"""Slack's published rate limits, for the methods that the local Slack serves."""

_TIERS = {
    10: "assistant.search.context",
    20: "chat.startStream chat.stopStream users.list",
    50: """agents.sessions.setStatus apps.connections.open chat.delete chat.update conversations.history
        conversations.info conversations.open conversations.replies files.delete users.conversations
        bots.info team.billing.info""",
    100: """assistant.threads.setSuggestedPrompts chat.appendStream chat.postEphemeral conversations.members
        files.completeUploadExternal files.getUploadURLExternal files.info users.info views.open
        views.publish views.update""",
}
CALLS_PER_MINUTE = {method: calls for calls, methods in _TIERS.items() for method in methods.split()}

# `chat.postMessage` takes about one message a second in each channel. Slack allows "short bursts" and
# gives no size for them.
POST_BURST = 5
POSTS_PER_MINUTE = 300  # in the whole workspace, for which Slack gives no exact figure either
