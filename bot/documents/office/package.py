"""The zip of XML parts that Word, Excel and PowerPoint files are. Parts are found by their relationships."""

import posixpath
from collections.abc import Iterator
from io import BytesIO
from urllib.parse import unquote
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

from defusedxml import ElementTree as defused

from bot.documents.content import ENCRYPTED, MAX_UNZIPPED_BYTES, MEGABYTE, UNSUPPORTED
from bot.ports.failures import FileRefused

ZIP = (b"PK\x03\x04", b"PK\x05\x06")


class Package:
    """Raises FileRefused for a zip that is encrypted, too large or no Office file."""

    def __init__(self, data: bytes) -> None:
        self._archive = ZipFile(BytesIO(data))
        members = self._archive.infolist()
        if any(member.flag_bits & 1 for member in members):
            raise FileRefused(ENCRYPTED)
        # zipfile never yields more than a member declares, so the declared sizes can be trusted.
        if sum(member.file_size for member in members) > MAX_UNZIPPED_BYTES:
            raise FileRefused(f"it is larger than {MAX_UNZIPPED_BYTES // MEGABYTE} MB when unzipped")
        self._members = {_key(member.filename): member for member in members}
        self.main = next(iter(self.related("", "officeDocument")), "")
        if not self.main or self.main.endswith(".bin"):
            raise FileRefused(UNSUPPORTED)
        self.kind = _local(self._root(self.main).tag)  # "document", "workbook" or "presentation"

    def read(self, part: str) -> bytes:
        return self._archive.read(self._members[_key(part)])

    def load(self, part: str) -> Element:
        return tree(self.read(part))

    def optional(self, part: str, kind: str) -> Element:
        """The related part of that kind, or an empty element."""
        return next(map(self.load, self.related(part, kind)), Element(kind))

    def stream(self, part: str, tag: str) -> Iterator[Element]:
        """Each element with that name, in little memory. For speed, they keep their namespaces."""
        wanted = self._root(part).tag.rpartition("}")[0] + "}" + tag
        with self._archive.open(self._members[_key(part)]) as source:
            for _, element in iterparse(source):
                if element.tag == wanted:
                    yield element
                    element.clear()

    def related(self, part: str, kind: str) -> list[str]:
        links = (link for link in self._links(part) if link.attrib["Type"].endswith(f"/{kind}"))
        paths = (_resolved(part, link) for link in links)
        return [path for path in paths if _key(path) in self._members]

    def parts(self, part: str) -> dict[str, str]:
        """The parts that this one refers to, by `r:id`."""
        return {link.attrib["Id"]: _resolved(part, link) for link in self._links(part)}

    def addresses(self, part: str) -> dict[str, str]:
        """Where its hyperlinks lead, by `r:id`."""
        links = (link for link in self._links(part) if link.attrib["Type"].endswith("/hyperlink"))
        return {link.attrib["Id"]: link.get("Target", "") for link in links}

    def _links(self, part: str) -> list[Element]:
        folder, name = posixpath.split(part)
        path = posixpath.join(folder, "_rels", f"{name}.rels")
        return list(self.load(path)) if _key(path) in self._members else []

    def _root(self, part: str) -> Element:
        """Entities are declared before the root, so this also refuses them for the faster parser."""
        with self._archive.open(self._members[_key(part)]) as source:
            root: Element = next(defused.iterparse(source, ("start",)))[1]
        return root


def tree(xml: bytes) -> Element:
    return without_namespaces(defused.fromstring(xml))


def without_namespaces(root: Element) -> Element:
    """They differ between the ordinary and the strict formats. `r:id` stays apart from `id`."""
    for element in root.iter():
        element.tag = _local(element.tag)
        element.attrib = {
            ("r:" if "/relationships}" in key else "") + _local(key): text for key, text in element.items()
        }
    return root


def value(element: Element | None, path: str) -> str | None:
    found = None if element is None else element.find(path)
    return None if found is None else found.get("val")


def is_true(text: str | None) -> bool:
    return text in ("1", "true", "on")


def is_on(element: Element, path: str) -> bool:
    """A switch such as <strike/> is on unless it says otherwise."""
    found = element.find(path)
    return found is not None and is_true(found.get("val", "1"))


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _key(part: str) -> str:
    """Part names ignore case, and some Windows programs write them with backslashes."""
    return unquote(part).replace("\\", "/").lower()


def _resolved(part: str, link: Element) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(part), link.get("Target", ""))).lstrip("/")
