"""What the bot does about each of Slack's events, shortcuts, commands and buttons."""
