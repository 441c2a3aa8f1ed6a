"""Sending an answer into a thread while the model still writes it. Start reading at `reply.py`."""
