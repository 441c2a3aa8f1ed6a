"""What is remembered and where, and the one reader through which it and Slack are read."""
