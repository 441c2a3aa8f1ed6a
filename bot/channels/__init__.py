"""What admins have chosen for a channel, and its numbers."""
