"""Forgets a person or a channel in several commits, when one would hold up Slack's acks.

The confirming commit only queues a `plan`, which raises the fence: no turn, screen or export reads anything.
If a person was shown counts, `recount` holds the erasure to them. Then `steps` bans, narrows the fence to
the channels that the `tally` has found, and takes the ledger in `portions`.
"""
