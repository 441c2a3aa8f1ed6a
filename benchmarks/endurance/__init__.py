"""`kill -9` at random moments under traffic. docs/endurance.md has the method."""
