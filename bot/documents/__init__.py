"""Turning files into text or images for the model. The parsers are imported only by the child process."""
