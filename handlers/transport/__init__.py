"""How Slack's requests arrive, by Socket Mode or HTTP, and whether they still do."""
