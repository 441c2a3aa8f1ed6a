"""A local Slack workspace and a stand-in model, for trying and testing the bot."""
