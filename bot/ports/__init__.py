"""What the bot needs from Slack. `handlers/` implements it."""
