"""The way of a question, from the inbox to a finished reply."""
