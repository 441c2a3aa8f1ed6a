"""Where people can open a document of the knowledge base."""

from urllib.parse import quote, urljoin

from yarl import URL


def own_link(declared: str, base: str) -> str:
    """The address that a document gives for itself, or "" if it is no web address that can be shown."""
    try:
        url = URL(urljoin(base, declared))
    except ValueError:
        return ""
    is_public = url.scheme in ("http", "https") and url.host and url.user is None and url.password is None
    return str(url) if declared and is_public else ""


def link_under(base: str, path: str) -> str:
    if not base:
        return ""
    return base + ("" if base.endswith(("/", "=")) else "/") + quote(path)
