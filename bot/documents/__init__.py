"""Turning files into text or images for the model. The parsers are imported only by the child process."""

from bot.documents.content import MAX_BYTES, Document, Image
from bot.documents.parsing import read_file, read_page, read_shared

__all__ = ["MAX_BYTES", "Document", "Image", "read_file", "read_page", "read_shared"]
