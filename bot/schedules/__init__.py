"""The way of a schedule: its times, its making, and each run up to the question that it puts."""
