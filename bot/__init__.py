"""Decisions: the agent, its prompts and tools, forgetting and retention."""
