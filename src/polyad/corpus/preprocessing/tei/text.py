"""Extraction of the edited text of a TEI document: the final state, in one reading."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from polyad.corpus.formats.xinclude import XML_ID

_EXCLUDED_TAGS = {
    *("front", "back", "note", "noteGrp", "fw", "speaker", "castList", "figure", "formula", "desc", "index"),
    *("interp", "surplus", "metamark", "wit", "witDetail", "listWit", "listApp", "linkGrp", "spanGrp", "fs"),
}
_BLOCK_TAGS = {
    *("p", "ab", "head", "div", "lg", "sp", "u", "item", "cell", "label", "body", "epigraph"),
    *("opener", "closer", "salute", "signed", "dateline", "byline", "trailer"),
}
_DIRECTION_TAGS = {"stage", "sound", "camera", "view", "caption", "tech"}
_LINE_BREAK_TAGS = {"lb", "pb", "cb", "gb"}
_WORD_BREAK_TAGS = {"l", "s", "gap", "space", "milestone", "pause", "vocal", "kinesic", "incident", "move"}
_ALTERNATIVE_TAGS = {"choice", "app", "rdgGrp"}
_EDITED_TAGS = {"corr", "reg", "expan", "ex", "supplied", "lem"}
_CERTAINTIES = {"high": 1, "low": -1}

# Sentinels, which are illegal in XML text.
_PARAGRAPH, _LINE, _IN_WORD = "\x01", "\x02", "\x03"  # _IN_WORD is a line break inside a word
_WORD_START, _WORD_END, _JOIN = "\x04", "\x05", "\x06"  # the edges of a <w>, and of a token with `join`
_DIRECTION_START, _DIRECTION_END = "\x07", "\x08"
_EDGES = f" {_WORD_START}{_WORD_END}"
_SPLIT_WORD = re.compile(
    rf"(?:[-¬\xad‐⸗][{_EDGES}{_LINE}]{{0,9}}|[{_EDGES}{_LINE}]{{0,9}}){_IN_WORD}[{_EDGES}{_LINE}{_IN_WORD}]*"
    rf"|[¬\xad] ?{_LINE}[ {_LINE}]*"
)
_JOINED_TOKENS = re.compile(rf"[{_EDGES}]{{0,9}}{_JOIN}[{_EDGES}{_JOIN}]*")
# The punctuation between two <w> that no whitespace separates.
_UNSPACED_GAP = re.compile(rf"{_WORD_END}([^\w\x00-\x20]*){_WORD_START}")
_BREAK_AFTER_HYPHEN = re.compile(rf"(?<=\w-) ?{_LINE}[ {_LINE}]*")
_DIRECTION = re.compile(rf"{_DIRECTION_START}([^{_DIRECTION_END}]*){_DIRECTION_END}")


def extract_lines(tei: Element) -> list[str]:
    """Return each paragraph of `tei`, then a blank line. Line-final hyphens are left for dehyphenation."""
    extractor = _TextExtractor(tei)
    content = " ".join(
        "".join(part for text in tei.findall("text") for part in extractor.iter_text(text)).split()
    )
    lines = []
    for block in content.split(_PARAGRAPH):
        # A stage direction follows the paragraph that it interrupts.
        for paragraph in map(_resolve_sentinels, [_DIRECTION.sub(" ", block), *_DIRECTION.findall(block)]):
            lines += [*paragraph.split("\n"), ""] if paragraph else []
    return lines


def _resolve_sentinels(paragraph: str) -> str:
    if _JOIN in paragraph:
        paragraph = _JOINED_TOKENS.sub("", paragraph)
    if _IN_WORD in paragraph or "¬" in paragraph or "\xad" in paragraph:
        paragraph = _SPLIT_WORD.sub("", paragraph)
    if _WORD_END in paragraph:
        paragraph = _separate_words(paragraph)
    paragraph = _BREAK_AFTER_HYPHEN.sub("\n", paragraph)
    return re.sub(rf"[ {_LINE}]+", " ", paragraph).strip()


def _separate_words(paragraph: str) -> str:
    """Insert a space between adjacent <w>: after closing punctuation, and before opening punctuation."""
    parts = _UNSPACED_GAP.split(paragraph)
    quote_count = 0
    for index in range(1, len(parts), 2):
        gap = parts[index]
        quote_count += parts[index - 1].count('"') + gap.count('"')
        if gap not in ("-", "‐", "'", "’", "/"):
            closing = gap.rstrip("([{“‘„¿¡$£" + '"' * (quote_count % 2))
            parts[index] = f"{closing} {gap[len(closing) :]}"
    return "".join(parts).replace(_WORD_START, "").replace(_WORD_END, "")


class _TextExtractor:
    """Serializes the elements of one TEI document, with sentinels for their structure."""

    def __init__(self, tei: Element) -> None:
        self._undone_ids = _list_targets(tei, "undo") - _list_targets(tei, "redo")
        self._has_standoff_variants = any(
            node.get("method") in ("location-referenced", "double-end-point")
            for node in tei.iterfind("teiHeader//variantEncoding")
        )
        self._in_word = self._in_direction = False
        if tei.find(".//delSpan") is not None:
            self._clear_deleted_spans(tei)

    def _clear_deleted_spans(self, tei: Element) -> None:
        """Clear the text from each <delSpan> to the end of its `spanTo` element, in place."""
        following_ids = {node.get(XML_ID) for node in tei.iter()}
        restored = {span for restore in tei.iter("restore") for span in restore.iter("delSpan")}
        end_ids: set[str | None] = set()

        def visit(element: Element) -> None:
            following_ids.discard(element.get(XML_ID))
            if element.tag == "delSpan" and element not in restored and not self._is_undone(element):
                end_ids.update({element.get("spanTo", "").lstrip("#")} & following_ids)
            if end_ids:
                element.text = None
            for child in element:
                visit(child)
            end_ids.discard(element.get(XML_ID))
            if end_ids:
                element.tail = None

        visit(tei)

    def _is_undone(self, element: Element) -> bool:
        return element.get(XML_ID) in self._undone_ids

    def iter_text(self, element: Element, deletion_depth: int = 0) -> Iterator[str]:
        """Yield the text of `element`. `deletion_depth` counts the enclosing <del>, less the <restore>."""
        tag = element.tag
        is_milestone = tag in _LINE_BREAK_TAGS or tag == "milestone"
        if is_milestone and (element.get("break") == "no" or element.get("type") == "inWord"):
            yield _IN_WORD if deletion_depth <= 0 else ""
        elif tag in _LINE_BREAK_TAGS:
            yield "" if deletion_depth > 0 else _IN_WORD if self._in_word else _LINE
        elif tag in _ALTERNATIVE_TAGS and len(element):
            if (alternative := _select_alternative(element)) is not None:
                yield from self.iter_text(alternative, deletion_depth)
        elif tag == "add" and (deletion_depth < 0 or self._is_undone(element)):
            return
        elif tag in _DIRECTION_TAGS and not self._in_direction:
            self._in_direction = True
            text = "".join(self._iter_content(element, deletion_depth)).replace(_PARAGRAPH, " ")
            self._in_direction = False
            yield _DIRECTION_START + text + _DIRECTION_END
        elif tag in ("w", "pc", "c") and not self._in_word:
            self._in_word = True
            text = "".join(self._iter_content(element, deletion_depth))
            self._in_word = False
            yield _format_token(element, text)
        elif tag not in _EXCLUDED_TAGS and not (tag == "div" and element.get("type") == "apparatus"):
            deletion_depth += (tag == "del" and not self._is_undone(element)) - (tag == "restore")
            separator = _get_separator(tag) if deletion_depth <= 0 else ""
            yield separator
            yield from self._iter_content(element, deletion_depth)
            yield separator

    def _iter_content(self, element: Element, deletion_depth: int) -> Iterator[str]:
        # Whitespace between the children of <subst> or of a word is indentation.
        is_element_only = element.tag == "subst" or (self._in_word and len(element) > 0)

        def filter_text(text: str | None) -> str:
            return "" if not text or deletion_depth > 0 or (is_element_only and text.isspace()) else text

        is_expanded = element.tag == "expan" or element.find("ex") is not None
        yield filter_text(element.text)
        for child in element:
            is_abbreviation_mark = child.tag == "am" and is_expanded
            if not is_abbreviation_mark and not (child.tag == "app" and self._is_standoff(child, element)):
                yield from self.iter_text(child, deletion_depth)
            yield filter_text(child.tail)

    def _is_standoff(self, app: Element, parent: Element) -> bool:
        """Return whether `app` annotates base text that is elsewhere, instead of replacing it."""
        if self._has_standoff_variants or "from" in app.attrib or "to" in app.attrib:
            return True
        if parent.tag.rstrip("1234567") in ("div", "body", "lg"):  # these have no running text
            return not any(node.tag in _BLOCK_TAGS or node.tag == "l" for node in app.iter())
        if "loc" not in app.attrib:
            return False
        is_in_running_text = (parent.text or "").strip() or (app.tail or "").strip()
        return app.find(".//lem") is None or not (is_in_running_text or parent.tag == "l")


def _list_targets(tei: Element, tag: str) -> set[str]:
    return {target.lstrip("#") for node in tei.iter(tag) for target in node.get("target", "").split()}


def _select_alternative(element: Element) -> Element | None:
    """Return the edited child of a choice or apparatus entry, or else its first reading."""

    def rank(child: Element) -> tuple[bool, bool, int]:
        return (
            child.tag in _EDITED_TAGS,
            _has_edited_reading(child),
            _CERTAINTIES.get(child.get("cert", ""), 0),
        )

    return max((child for child in element if child.tag not in _EXCLUDED_TAGS), key=rank, default=None)


def _has_edited_reading(element: Element) -> bool:
    is_group = element.tag in _ALTERNATIVE_TAGS
    return any(map(_has_edited_reading, element)) if is_group else element.tag in _EDITED_TAGS


def _format_token(token: Element, text: str) -> str:
    """Return the `text` of `token` between the sentinels for its left and right edges."""
    if not text.strip():
        return text
    join, part = token.get("join"), token.get("part")
    start, end = (_WORD_START, _WORD_END) if token.tag == "w" else ("", "")
    start = _JOIN if join in ("left", "both", "overlap") or part in ("M", "F") else start
    end = _JOIN if join in ("right", "both") or part in ("I", "M") else end
    return start + text + end


def _get_separator(tag: str) -> str:
    """Return the separator between an element with `tag` and the surrounding text."""
    if tag.rstrip("1234567") in _BLOCK_TAGS:  # div1 to div7 are equivalent to div
        return _PARAGRAPH
    return " " if tag in _WORD_BREAK_TAGS else ""
