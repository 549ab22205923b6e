"""XML parsing with XInclude 1.0, restricted to the files of one directory.

`ElementInclude` and libxml2 are not used: the first lacks `xpointer` and `fallback`, and the second opens any URL.
"""

import re
from copy import deepcopy
from html.entities import entitydefs
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from polyad.corpus.formats.streams import open_source
from polyad.errors import InputError

XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"
_INCLUDE_TAG = re.compile(r"\{http://www\.w3\.org/200[13]/XInclude\}include")
_ABSOLUTE_URL = re.compile(r"[a-zA-Z][\w+.-]*:|/")
_XPOINTER = re.compile(
    r"(?P<id>[\w.-]+)|element\((?P<start>[\w.-]*)(?P<steps>(?:/[1-9]\d*)*)\)"
    r"""|xpointer\(id\(['"](?P<function_id>[\w.-]+)['"]\)\)"""
)
# Nested includes can grow exponentially, so their size is limited to the larger of these.
_MAX_AMPLIFICATION = 50  # relative to the size of the distinct files
_MIN_SIZE_LIMIT = 4 << 20
_ELEMENT_SIZE = 40  # nominal size of an element, in characters

_Target = tuple[Path, str | None]  # file and xpointer


class _ResourceError(Exception):
    """The target of an include is unavailable, so its fallback applies."""


def may_have_includes(path: Path) -> bool:
    with open_source(path) as (content, _):
        return b"/XInclude" in content.read()


class XmlLoader:
    """Parses an XML file and expands its includes. Nothing outside `directory` is opened, and no DTD."""

    def __init__(self, directory: Path) -> None:
        self.included_paths: list[Path] = []  # resolved, in order of first use
        self.warnings: list[str] = []
        self._directory = directory.resolve()
        self._trees: dict[Path, tuple[Element, dict[str | None, Element]]] = {}  # root, and elements by id
        self._file_sizes: dict[Path, int] = {}
        self._distinct_size = self._included_size = 0

    def load(self, path: Path) -> Element:
        root = self._parse(path)
        try:
            self._expand(root, "", [(path, None)])
        except RecursionError as error:
            raise InputError(f"{path} nests its elements or includes too deeply to be read.") from error
        return root

    def _parse(self, path: Path) -> Element:
        parser = ElementTree.XMLParser()
        parser.entity.update(entitydefs)  # &mdash; and the like, which older editions leave to their DTD
        content = self._read(path)
        try:
            return ElementTree.fromstring(content, parser)
        except (ElementTree.ParseError, ValueError, LookupError) as error:
            raise InputError(f"{path} is not well-formed XML: {error}. Correct the file.") from error

    def _read(self, path: Path) -> bytes:
        with open_source(path) as (stream, _):
            content = stream.read()
        if path not in self._file_sizes:
            self._file_sizes[path] = len(content)
            self._distinct_size += len(content)
        return content

    def _expand(self, parent: Element, base: str, stack: list[_Target]) -> None:
        """Replace the includes below `parent` in place. `stack` holds the targets being expanded."""
        base = _join_base(base, parent.get(_XML_BASE, ""))
        children: list[Element] = []
        has_include = False
        for child in parent:
            if not _INCLUDE_TAG.fullmatch(child.tag):
                self._expand(child, base, stack)
                children.append(child)
                continue
            has_include = True
            content = self._include(child, _join_base(base, child.get(_XML_BASE, "")), stack)
            _append_text(parent, children, content.text)
            children += content
            _append_text(parent, children, child.tail)
        if has_include:
            parent[:] = children

    def _include(self, include: Element, base: str, stack: list[_Target]) -> Element:
        """Return a container whose text and children replace `include`."""
        path, href, xpointer = stack[-1][0], include.get("href", ""), include.get("xpointer")
        container = Element("container")
        try:
            target = self._resolve(path, _join_base(base, href)) if href else path
            if include.get("parse") == "text":
                container.text = self._read_text(target, include.get("encoding", "utf-8-sig"))
            elif (target, xpointer) in stack:
                raise InputError(f"{path}: the XInclude of {href!r} is circular. Remove it.")
            else:
                container.append(deepcopy(self._select(target, xpointer)))
                container[0].tail = None
        except _ResourceError as error:
            message = f"{path}: the XInclude of {href or xpointer!r} {error}."
            fallback = include.find("{*}fallback")
            if fallback is None:
                raise InputError(f"{message} Correct or remove it.") from None
            self.warnings.append(f"{message} Its fallback is used.")
            self._expand(fallback, base, stack)
            return fallback
        self._add_size(container, stack[0][0])
        self._expand(container, "", [*stack, (target, xpointer)])
        return container

    def _resolve(self, path: Path, href: str) -> Path:
        """Return the file that `href` names in the file `path`, after following symlinks."""
        # The test of the prefix also rejects UNC paths, which `resolve` would look up on the network.
        relative_path = unquote(href).replace("\\", "/")
        if _ABSOLUTE_URL.match(relative_path):
            raise _ResourceError("is a URL or an absolute path, and only relative paths are opened")
        try:
            target = (path.parent / relative_path).resolve()
            if not target.is_relative_to(self._directory):
                raise _ResourceError(f"is outside the corpus directory {self._directory}")
            if not target.is_file():
                raise _ResourceError("names no file")
        except (OSError, ValueError, RuntimeError) as error:
            raise _ResourceError(f"is not a valid path ({error})") from error
        if target not in self._file_sizes:
            self.included_paths.append(target)
        return target

    def _read_text(self, path: Path, encoding: str) -> str:
        try:
            return re.sub("[\x00-\x08\x0e-\x1f]", " ", self._read(path).decode(encoding))
        except (UnicodeError, LookupError) as error:
            raise _ResourceError(f"cannot be decoded as {encoding} ({error})") from error

    def _select(self, path: Path, xpointer: str | None) -> Element:
        """Return the element of `path` at `xpointer`, by default the root."""
        if path not in self._trees:
            root = self._parse(path)
            self._trees[path] = root, {node.get(XML_ID) or node.get("id"): node for node in root.iter()}
        root, elements_by_id = self._trees[path]
        if xpointer is None:
            return root
        if (match := _XPOINTER.fullmatch(xpointer)) is None:
            raise _ResourceError(f"has xpointer={xpointer!r}, but only an id or element() is supported")
        document = Element("document")
        document.append(root)
        try:
            start_id = match["id"] or match["start"] or match["function_id"]
            element = elements_by_id[start_id] if start_id else document
            for step in (match["steps"] or "").split("/")[1:]:
                element = element[int(step) - 1]
        except LookupError:
            raise _ResourceError(f"has no element at xpointer={xpointer!r}") from None
        return element

    def _add_size(self, content: Element, path: Path) -> None:
        sizes = (_ELEMENT_SIZE + len(node.text or "") + len(node.tail or "") for node in content.iter())
        self._included_size += sum(sizes)
        if self._included_size > max(_MIN_SIZE_LIMIT, _MAX_AMPLIFICATION * self._distinct_size):
            raise InputError(
                f"{path}: XIncludes expand to over {_MAX_AMPLIFICATION} times the size of the files."
            )


def _join_base(base: str, href: str) -> str:
    """Resolve `href` against the xml:base `base`. Unlike `urljoin`, this keeps a leading "../"."""
    if not base or not href or _ABSOLUTE_URL.match(href):
        return href or base
    return base[: base.rfind("/") + 1] + href


def _append_text(parent: Element, children: list[Element], text: str | None) -> None:
    if children:
        children[-1].tail = (children[-1].tail or "") + (text or "")
    else:
        parent.text = (parent.text or "") + (text or "")
