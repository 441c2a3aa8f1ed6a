"""The LangGraph agent and what it is told."""
