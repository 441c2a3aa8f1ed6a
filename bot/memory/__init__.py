"""What is remembered, what may be read, and how it leaves."""
