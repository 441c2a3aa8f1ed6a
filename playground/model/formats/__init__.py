"""Each provider's format: what it refuses, and how it answers."""
