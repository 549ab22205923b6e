"""Conversion of a TEI file to documents."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from polyad.corpus.formats.sources import Source
from polyad.corpus.formats.xinclude import XML_ID, XmlLoader
from polyad.corpus.preprocessing.paragraphs import Document
from polyad.corpus.preprocessing.tei.header import extract_metadata
from polyad.corpus.preprocessing.tei.text import extract_lines
from polyad.errors import InputError

_DOCUMENT_TAGS = {"TEI", "TEI.2", "teiCorpus", "teiCorpus.2"}


def read_tei(source: Source) -> Iterator[Document]:
    """Yield one document for a TEI file, or one per text of a teiCorpus."""
    root = XmlLoader(source.corpus_directory).load(source.path)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    try:
        texts = list(_iter_texts(root, {}))
        if not texts:
            raise InputError(f"{source.path} has no <text>.")
        for index, (tei, metadata) in enumerate(texts, 1):
            default_id = source.name if len(texts) == 1 else f"{source.name}#{index}"
            yield Document(tei.get(XML_ID) or tei.get("id") or default_id, metadata, extract_lines(tei))
    except RecursionError as error:
        raise InputError(f"{source.path} nests its elements too deeply to be read.") from error


def _iter_texts(element: Element, inherited: dict[str, str]) -> Iterator[tuple[Element, dict[str, str]]]:
    """Yield each element with a <text>, and its metadata. `inherited` comes from the enclosing headers."""
    metadata = extract_metadata(element, inherited) if element.tag in _DOCUMENT_TAGS else inherited
    if element.tag in _DOCUMENT_TAGS and element.find("text") is not None:
        yield element, metadata
    for child in element:
        if child.tag not in ("teiHeader", "text"):
            yield from _iter_texts(child, metadata)
