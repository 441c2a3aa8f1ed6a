"""The slash command. `table` lists its subcommands, and `router` finds the one that was typed."""
