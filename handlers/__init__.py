"""Every way in, and all that knows Slack."""
